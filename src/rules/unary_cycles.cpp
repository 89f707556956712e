#include "rules/unary_cycles.hpp"

#include <algorithm>
#include <ranges>

#include "randlang/numeric/error.hpp"
#include "randlang/rules/tangle_limit.hpp"
#include "rules/components.hpp"

namespace randlang {
namespace {

// The work that the elimination may take: about two seconds, and more for a long list of rules.
constexpr double kMostCycleProducts = 3e7, kProductsPerStep = 100;

}  // namespace

thread_local int TangleLimit::alive_ = 0;

UnaryCycles::UnaryCycles(Symbol symbols, std::span<const Step> steps)
    : paths(symbols), contains_(symbols), on_cycle_(steps.size()) {
  std::vector<Edge> edges;
  for (const Step& step : steps) {
    if (step.shape == StepKind::unary) edges.emplace_back(step.rule.head, step.rule.left);
  }
  const Components components(symbols, edges);
  for (std::uint32_t s = 0; s < steps.size(); ++s) {
    const NormalRule& rule = steps[s].rule;
    if (steps[s].shape != StepKind::unary || components.of[rule.head] != components.of[rule.left]) continue;
    on_cycle_[s] = contains_[rule.head] = true;
    const std::uint32_t path = paths.add(rule.head, rule.left, {rule.log_probability, rule.log_best});
    direct_.resize(paths.entries.size());
    direct_[path].push_back({rule.log_probability, rule.log_best, s});
  }
  for (std::uint32_t s = 0; s < steps.size(); ++s) {
    const NormalRule& rule = steps[s].rule;
    if (contains_[rule.head] && !on_cycle_[s]) paths.add(rule.head, exit(), {rule.log_probability});
  }
  const double budget =
      TangleLimit::applies() ? kMostCycleProducts + kProductsPerStep * steps.size() : kInfinity;
  const bool finished = paths.run(budget, [&](Symbol symbol) {
    LogNumber gap;
    for (const std::uint32_t path : paths.upper[symbol]) gap = gap + paths.entries[path].weight;
    return gap;
  });
  require(
      finished, "too many symbols can turn into one another by unary rules, or by rules whose other items ",
      "are empty (", std::ranges::count(contains_, true), " lie on such cycles), and the work grows as the ",
      "cube of their number: remove some of the empty or unary rules");
  rank_paths();
  loops_.resize(symbols);
  for (Symbol symbol = 0; symbol < symbols; ++symbol) {
    if (contains(symbol)) loops_[symbol] = std::exp(log_loop(symbol));
  }
}

void UnaryCycles::rank_paths() {
  rank_.resize(paths.order.size());
  for (std::uint32_t i = 0; i < rank_.size(); ++i) rank_[paths.order[i]] = i;
  for (std::uint32_t path = 0; path < paths.entries.size(); ++path) {
    if (paths.entries[path].to != exit()) bottom_up_.push_back(path);
  }
  std::ranges::stable_sort(bottom_up_, {}, [&](std::uint32_t path) {
    return std::min(rank_[paths.entries[path].from], rank_[paths.entries[path].to]);
  });
  from_earlier_.resize(exit() + 1);
  for (const Symbol symbol : paths.order) {
    for (const std::uint32_t path : paths.upper[symbol])
      from_earlier_[paths.entries[path].to].push_back(path);
  }
}

// Either end lists the symbols that may lie between. On a ring one list is long, so the shorter is searched.
void UnaryCycles::find_ways(std::uint32_t path, std::vector<Way>& all) const {
  all.clear();
  if (path < direct_.size()) all = direct_[path];
  const Symbol from = paths.entries[path].from, to = paths.entries[path].to;
  const bool forward = paths.lower[from].size() <= from_earlier_[to].size();
  for (const std::uint32_t known : forward ? paths.lower[from] : from_earlier_[to]) {
    const Symbol via = forward ? paths.entries[known].to : paths.entries[known].from;
    if (rank_[via] >= std::min(rank_[from], rank_[to])) break;
    if (const auto other = forward ? paths.find(via, to) : paths.find(from, via)) {
      const std::uint32_t first = forward ? known : *other, second = forward ? *other : known;
      const LogNumber weight = paths.entries[first].weight / paths.gap[via] * paths.entries[second].weight;
      all.push_back({weight.log, weight.best, kNone, first, via, second});
    }
  }
}

const std::vector<LogNumber>& UnaryCycles::stays() const {
  std::call_once(found_stays_, [&] { find_stays(); });
  return stays_;
}

// The diagonal of G = (I − M)⁻¹ needs G only where the elimination left an entry (Takahashi's equations):
// back[p] is the weight of all chains from the end of path p to its start.
void UnaryCycles::find_stays() const {
  std::vector<std::vector<std::uint32_t>> from_later(exit());
  for (const auto& row : paths.lower) {
    for (const std::uint32_t path : row) from_later[paths.entries[path].to].push_back(path);
  }
  std::vector<LogNumber> back(paths.entries.size());
  stays_.resize(exit());
  for (const Symbol via : paths.order | std::views::reverse) {
    if (!contains(via)) continue;
    poll_interrupt();
    LogNumber visits{0};
    for (const std::uint32_t out : paths.upper[via]) {
      const Symbol to = paths.entries[out].to;
      if (to == exit()) continue;
      for (const std::uint32_t in : from_later[via]) {
        const Symbol from = paths.entries[in].from;
        const LogNumber around =
            (from == to ? stays_[to] : back[paths.find(from, to).value_or(0)]) / paths.gap[via];
        back[in] = back[in] + paths.entries[out].weight * around;
        back[out] = back[out] + around * paths.entries[in].weight;
      }
      visits = visits + paths.entries[out].weight * back[out];
    }
    stays_[via] = visits / paths.gap[via];
  }
}

}  // namespace randlang
