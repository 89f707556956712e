#include "rules/unary_cycles.hpp"

#include <algorithm>

#include "rules/components.hpp"

namespace randlang {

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
    const std::uint32_t path = paths.add(rule.head, rule.left, {rule.log_probability});
    direct_.resize(paths.entries.size());
    direct_[path].push_back({rule.log_probability, rule.log_best, s});
  }
  for (std::uint32_t s = 0; s < steps.size(); ++s) {
    const NormalRule& rule = steps[s].rule;
    if (contains_[rule.head] && !on_cycle_[s]) paths.add(rule.head, exit(), {rule.log_probability});
  }
  paths.run(kInfinity, [&](Symbol symbol) {
    LogNumber gap;
    for (const std::uint32_t path : paths.upper[symbol]) gap = gap + paths.entries[path].weight;
    return gap;
  });
  rank_paths();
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
  log_best_.resize(paths.entries.size());
  for (const std::uint32_t path : bottom_up_) {
    poll_interrupt();
    log_best_[path] = std::ranges::max(ways(path), {}, &Way::log_best).log_best;
  }
}

std::vector<UnaryCycles::Way> UnaryCycles::ways(std::uint32_t path) const {
  std::vector<Way> all = path < direct_.size() ? direct_[path] : std::vector<Way>();
  const Symbol to = paths.entries[path].to;
  for (const std::uint32_t first : paths.lower[paths.entries[path].from]) {
    const Symbol via = paths.entries[first].to;
    if (rank_[via] >= rank_[to]) break;
    if (const auto second = paths.find(via, to)) {
      const double weight = log_weight(first) - paths.gap[via].log + log_weight(second);
      all.push_back({weight, log_best_[first] + log_best_[*second], kNone, first, via, *second});
    }
  }
  return all;
}

}  // namespace randlang
