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
    require(out_.size() + chain_.size() + tasks_.size() <= kMaxDerivation,
            "the parse has more than 2^26 unary and empty rules");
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
    for (const std::uint32_t step : chain_) push(Job::empty, data_.steps[step].after);
    if (number < data_.binary) push(Job::node, data_.rules[number].right);
    if (number < data_.binary + data_.unary) push(Job::node, data_.rules[number].left);
    for (const std::uint32_t step : chain_ | std::views::reverse) {
      push(Job::empty, data_.steps[step].before);
      push(Job::write, data_.steps[step].origin);
    }
    chain_.clear();
  }

  void find_chain(const Origin& origin) {
    const std::size_t floor = tasks_.size();
    push(Job::step, origin.step);
    push(Job::loops, origin.loops_below);
    push(Job::path, origin.path);
    push(Job::loops, origin.loops_above);
    while (tasks_.size() > floor) {
      const auto [job, id] = tasks_.back();
      tasks_.pop_back();
      count_work();
      if (job == Job::step) chain_.push_back(id);
      if (job == Job::loops && random_ && random_->uniform() < std::exp(data_.cycles.log_loop(id))) {
        push(Job::loops, id);
        push(Job::path, data_.cycles.paths.find(id, id).value_or(kNone));
      }
      if (job == Job::path) {
        const Way way = choose_way(id);
        push(Job::step, way.step);
        push(Job::path, way.second);
        push(Job::loops, way.via);
        push(Job::path, way.first);
      }
    }
  }

  Way choose_way(std::uint32_t path) {
    const std::vector<Way> ways = data_.cycles.ways(path);
    if (!random_) return std::ranges::max(ways, {}, &Way::log_best);
    const double total = data_.cycles.paths.entries[path].weight.log;
    return pick(ways, *random_, [&](const Way& way) { return std::exp(way.log_weight - total); });
  }

  const Data& data_;
  std::span<const std::uint32_t> tree_;
  Stream* random_;
  std::vector<Task> tasks_;
  std::vector<std::uint32_t> chain_;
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
  for (const std::uint32_t path : cycles.bottom_up() | std::views::reverse) {
    if (of_path[path] == 0) continue;
    poll_interrupt();
    for (const Way& way : cycles.ways(path)) {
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
