// From the trees and counts of a normal form back to those of its rule list.
#include <algorithm>
#include <cmath>
#include <ranges>

#include "randlang/numeric/error.hpp"
#include "rules/normal_form_data.hpp"

namespace randlang {
namespace {

using Data = NormalForm::Data;
using Way = UnaryCycles::Way;

constexpr std::size_t kMaxDerivation = std::size_t{1} << 26;

// An option, in proportion to its share; the shares sum to 1 but for rounding.
template <class Option, class Share>
Option pick(const std::vector<Option>& options, Stream& random, const Share& share) {
  Extended left = random.uniform();
  for (const Option& option : options) {
    left -= share(option);
    if (left < 0) return option;
  }
  return std::ranges::max(options, {}, share);
}

// Spells out what a tree has summed over: at random, or without `random` in the likeliest way.
class Expander {
 public:
  Expander(const Data& data, std::span<const std::uint32_t> tree, Stream* random)
      : data_(data), tree_(tree), random_(random) {}

  Derivation run() {
    tasks_.reserve(32);
    out_.reserve(4 * tree_.size() + 8);
    const Symbol root = data_.grammar.start;
    require(!tree_.empty() || data_.endings.empty[root] > 0, "this grammar has no empty sentence");
    push(tree_.empty() ? Job::empty : Job::node, root);
    while (!tasks_.empty()) {
      const auto [job, id] = tasks_.back();
      tasks_.pop_back();
      count_work();
      if (job == Job::write) out_.push_back(id);
      if (job == Job::empty) expand_empty(id);
      if (job == Job::node) expand_node(id);
    }
    require(tree_.empty(), "the rules do not form a tree");
    return std::move(out_);
  }

  // Without empty rules nothing comes after a subtree, so each rule is spelled out where it stands.
  void run_plain(Buffer<std::uint32_t>& out) {
    for (const std::size_t first = out.size(); const std::uint32_t number : tree_) {
      const Origin& origin = data_.origins[number];
      if ((origin.loops_above & origin.path & origin.loops_below) != kNone) {
        find_chain(origin);
        for (const std::uint32_t step : chain_) out.push_back(data_.steps[step].origin);
        chain_.clear();
        require_room(out.size() - first);
      }
      if (data_.plain_origins[number] != kNone) out.push_back(data_.plain_origins[number]);
    }
  }

 private:
  enum class Job { write, empty, node, step, path, loops };
  struct Task {
    Job job;
    std::uint32_t id;
  };

  void push(Job job, std::uint32_t id) {
    if (id != kNone) tasks_.push_back({job, id});
  }

  void count_work() {
    if (++work_ % 4096 == 0) poll_interrupt();
    require_room(out_.size() + chain_.size() + tasks_.size());
  }

  static void require_room(std::size_t steps) {
    require(steps <= kMaxDerivation, "the parse has more than 2^26 unary and empty rules");
  }

  void expand_empty(Symbol symbol) {
    const auto share = [](const auto& option) { return option.second; };
    const ShortRule& rule =
        data_.grammar.rules[random_ ? pick(data_.empty_rules[symbol], *random_, share).first
                                    : data_.likeliest_empty.rule[symbol]];
    for (const Symbol child : rule.children() | std::views::reverse) push(Job::empty, child);
    push(Job::write, rule.origin);
  }

  // Goes down the left children for as long as each rule is a lone step with nothing before it.
  void expand_node(Symbol symbol) {
    for (;; count_work()) {
      require(!tree_.empty() && tree_[0] < data_.rules.size() && data_.rules[tree_[0]].head == symbol,
              "the rules do not form a tree");
      const std::uint32_t number = tree_[0];
      tree_ = tree_.subspan(1);
      const Origin& origin = data_.origins[number];
      const bool lone =
          (origin.loops_above & origin.path & origin.loops_below) == kNone && origin.step != kNone;
      if (!lone || data_.steps[origin.step].before != kNone) return expand_chain(number);
      const Step& step = data_.steps[origin.step];
      if (step.origin != kNone) out_.push_back(step.origin);
      push(Job::empty, step.after);
      if (number >= data_.binary + data_.unary) return;
      if (number < data_.binary) push(Job::node, data_.rules[number].right);
      symbol = data_.rules[number].left;
    }
  }

  // A normal rule is a chain of steps, whose empty children come before and after everything below it.
  void expand_chain(std::uint32_t number) {
    find_chain(data_.origins[number]);
    if (data_.origins[number].step != kNone) chain_.push_back(data_.origins[number].step);
    for (const std::uint32_t step : chain_) push(Job::empty, data_.steps[step].after);
    if (number < data_.binary) push(Job::node, data_.rules[number].right);
    if (number < data_.binary + data_.unary) push(Job::node, data_.rules[number].left);
    for (const std::uint32_t step : chain_ | std::views::reverse) {
      push(Job::empty, data_.steps[step].before);
      push(Job::write, data_.steps[step].origin);
    }
    chain_.clear();
  }

  // The steps on cycles, which come before the rule's own.
  void find_chain(const Origin& origin) {
    const std::size_t floor = tasks_.size();
    push(Job::loops, origin.loops_below);
    push(Job::path, origin.path);
    maybe_loop(origin.loops_above);
    while (tasks_.size() > floor) {
      const auto [job, id] = tasks_.back();
      tasks_.pop_back();
      count_work();
      if (job == Job::step) chain_.push_back(id);
      if (job == Job::loops) maybe_loop(id);
      if (job == Job::path) {
        const Way way = choose_way(id);
        push(Job::step, way.step);
        push(Job::path, way.second);
        push(Job::loops, way.via);
        push(Job::path, way.first);
      }
    }
  }

  void maybe_loop(Symbol symbol) {
    if (symbol == kNone || !random_ || random_->uniform() >= data_.cycles.loop(symbol)) return;
    push(Job::loops, symbol);
    push(Job::path, data_.cycles.paths.find(symbol, symbol).value_or(kNone));
  }

  Way choose_way(std::uint32_t path) {
    data_.cycles.find_ways(path, ways_);
    if (!random_) return std::ranges::max(ways_, {}, &Way::log_best);
    const double total = data_.cycles.paths.entries[path].weight.log;
    return pick(ways_, *random_,
                [&](const Way& way) { return ways_.size() == 1 ? 1 : std::exp(way.log_weight - total); });
  }

  const Data& data_;
  std::span<const std::uint32_t> tree_;
  Stream* random_;
  std::vector<Task> tasks_;
  std::vector<std::uint32_t> chain_;
  std::vector<Way> ways_;
  std::size_t work_ = 0;
  Derivation out_;
};

// Hands the counts of normal rules down through the paths to the steps.
std::vector<double> step_counts(const Data& data, std::span<const double> counts) {
  const UnaryCycles& cycles = data.cycles;
  std::vector<double> of_step(data.steps.size()), of_path(cycles.paths.entries.size());
  const auto add = [&](const Origin& origin, double count) {
    if (count == 0) return;
    if (origin.step != kNone) of_step[origin.step] += count;
    if (origin.path != kNone) of_path[origin.path] += count;
    for (const Symbol symbol : {origin.loops_above, origin.loops_below}) {
      if (const auto loop = cycles.paths.find(symbol, symbol)) {
        of_path[*loop] += count * std::exp(cycles.log_loop(symbol) - cycles.paths.gap[symbol].log);
      }
    }
  };
  for (std::size_t r = 0; r < counts.size(); ++r) add(data.origins[r], counts[r]);
  std::vector<Way> ways;
  for (const std::uint32_t path : cycles.bottom_up() | std::views::reverse) {
    if (of_path[path] == 0) continue;
    poll_interrupt();
    cycles.find_ways(path, ways);
    for (const Way& way : ways) {
      const double count = of_path[path] * std::exp(way.log_weight - cycles.paths.entries[path].weight.log);
      add({.path = way.first, .loops_below = way.via}, count);
      add({.path = way.second, .step = way.step}, count);
    }
  }
  return of_step;
}

// `visits` counts the tops of the subtrees without words. Adds the rules used inside them.
void add_empty_counts(const Data& data, std::vector<Extended>& visits, std::vector<double>& counts) {
  std::vector<Link> links;
  for (const auto& options : data.empty_rules) {
    for (const auto& [r, share] : options) {
      const ShortRule& rule = data.grammar.rules[r];
      for (const Symbol child : rule.children()) links.push_back({child, rule.head, share});
    }
  }
  if (!links.empty()) Closure(visits.size(), links).apply(visits);
  for (Symbol symbol = 0; symbol < visits.size(); ++symbol) {
    require(std::isfinite(visits[symbol]), "the expected number of empty ", data.grammar.names[symbol],
            " in a parse is infinite");
    for (const auto& [r, share] : data.empty_rules[symbol]) {
      const std::uint32_t origin = data.grammar.rules[r].origin;
      if (origin != kNone) counts[origin] += visits[symbol] * share;
    }
  }
}

}  // namespace

Derivation NormalForm::best_derivation(std::span<const std::uint32_t> tree) const {
  return Expander(*data_, tree, nullptr).run();
}

Derivation NormalForm::draw_derivation(std::span<const std::uint32_t> tree, Stream& random) const {
  return Expander(*data_, tree, &random).run();
}

void NormalForm::draw_plain_derivation(std::span<const std::uint32_t> tree, Stream& random,
                                       Buffer<std::uint32_t>& out) const {
  Expander(*data_, tree, &random).run_plain(out);
}

std::vector<double> NormalForm::list_counts(std::span<const double> counts, double empty_sentences) const {
  require(counts.size() == rules().size(), "there must be one count for each rule of the normal form");
  std::vector<double> out(data_->list_rules);
  std::vector<Extended> empties(data_->empty_rules.size());
  empties[root()] = empty_sentences;
  const std::vector<double> of_step = step_counts(*data_, counts);
  for (std::size_t s = 0; s < of_step.size(); ++s) {
    const Step& step = data_->steps[s];
    if (step.origin != kNone) out[step.origin] += of_step[s];
    if (const Symbol dropped = std::min(step.before, step.after); dropped != kNone)
      empties[dropped] += of_step[s];
  }
  add_empty_counts(*data_, empties, out);
  return out;
}

}  // namespace randlang
