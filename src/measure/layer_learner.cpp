// A forecast costs as much as reading a few hundred rules, so only a sample of them is computed. Two things
// keep its noise small. The sample is stratified by how often the head has been used, on which the excess
// mostly depends. And the entropy of the head's counts, which is close to the loss, is summed over all rules,
// so that the sample only has to supply the difference.

#include "measure/layer_learner.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace randlang {
namespace {

/// The size of a sample: so many rules of each stratum, and in proportion so many more and a share of all.
constexpr double kOfEachStratum = 2, kMore = 16, kShare = 1.0 / 512;

/// Systematic sampling from a random start: each rule is taken with probability 1/gap.
struct Stratum {
  bool takes_next() {
    const bool taken = wait < 1;
    wait += taken ? gap - 1 : -1;
    return taken;
  }
  double size = 0, gap = 0, wait = 0;
};

/// One of the rules that had been used so many times is used again.
void use_again(std::vector<theory::Repeats>& seen, double uses) {
  const auto above = std::ranges::upper_bound(seen, uses, {}, &theory::Repeats::uses);
  const bool joins = above != seen.end() && above->uses == uses + 1;
  const bool empties = uses > 0 && --std::prev(above)->rules == 0;
  if (joins) ++above->rules;
  if (joins && empties) seen.erase(std::prev(above));
  if (!joins && empties) *std::prev(above) = {uses + 1, 1};
  if (!joins && !empties) seen.insert(above, {uses + 1, 1});
}

double entropy_of(std::span<const theory::Repeats> seen, double n) {
  double sum = 0;
  for (const auto& [uses, rules] : seen) sum += rules * uses * std::log(n / uses);
  return sum / n;
}

}  // namespace

LayerLearner::LayerLearner(const theory::Row& row, Rule bounds, double expected, std::uint64_t key)
    : learner_(row), random_(key), rule_ids_(bounds, expected), head_ids_({bounds.head, 1, 1}, expected) {}

void LayerLearner::identify(std::span<const Rule> rules) {
  const std::size_t known = rule_ids_.distinct();
  ids_.resize(rules.size());
  rule_ids_.add(rules, ids_.data());
  Buffer<Symbol> heads(rule_ids_.distinct() - known);
  std::ranges::transform(rule_ids_.items().subspan(known), heads.begin(), &Rule::head);
  head_of_.resize(rule_ids_.distinct());
  counts_.resize(rule_ids_.distinct(), 0);
  head_ids_.add(heads, head_of_.data() + known);
  heads_.resize(head_ids_.distinct(), Head{});
}

void LayerLearner::learn(Tally::Id rule) {
  Head& head = heads_[head_of_[rule]];
  use_again(head.seen, counts_[rule]++);
  // Four times in each doubling.
  if (const std::uint64_t n = ++head.uses; n >> std::countr_zero(n) < 8)
    head.entropy = entropy_of(head.seen, n);
}

void LayerLearner::read(std::span<const Rule> rules) {
  identify(rules);
  for (const Tally::Id rule : ids_) learn(rule);
}

theory::NextRule LayerLearner::forecast(std::span<const Rule> rules) {
  identify(rules);
  // A dry run finds the sizes of the strata.
  std::array<Stratum, 65> strata{};
  for (const Tally::Id rule : ids_) ++strata[std::bit_width(heads_[head_of_[rule]].uses++)].size;
  for (const Tally::Id rule : ids_) --heads_[head_of_[rule]].uses;
  for (Stratum& stratum : strata) {
    if (stratum.size == 0) continue;
    const double wanted = std::round(kOfEachStratum + stratum.size * (kMore / rules.size() + kShare));
    stratum.gap = std::max(1.0, stratum.size / wanted);
    stratum.wait = stratum.gap * random_.uniform();
  }

  theory::NextRule sum;
  for (const Tally::Id rule : ids_) {
    const Head& head = heads_[head_of_[rule]];
    sum.loss += head.entropy;
    if (Stratum& stratum = strata[std::bit_width(head.uses)]; stratum.takes_next()) {
      const theory::NextRule next = learner_.next_rule(head.seen);
      sum.loss += stratum.gap * (next.loss - head.entropy);
      sum.excess += stratum.gap * next.excess;
    }
    learn(rule);
  }
  return sum;
}

}  // namespace randlang
