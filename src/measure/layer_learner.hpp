#pragma once

#include <span>
#include <vector>

#include "randlang/measure/tally.hpp"
#include "randlang/numeric/random.hpp"
#include "randlang/theory/learner.hpp"

namespace randlang {

/// The best possible learner of all the heads of one layer, reading rules in the order of a corpus.
class LayerLearner {
 public:
  /// `bounds` and `expected` are as for a Tally.
  LayerLearner(const theory::Row& row, Rule bounds, double expected, std::uint64_t key);

  void read(std::span<const Rule> rules);
  /// Reads them too, and returns an unbiased estimate of the sum of what it expects just before each.
  theory::NextRule forecast(std::span<const Rule> rules);

 private:
  struct Head {
    std::vector<theory::Repeats> seen;
    std::uint64_t uses = 0;
    double entropy = 0;  // of its counts, not long ago
  };

  void identify(std::span<const Rule> rules);
  void learn(Tally::Id rule);

  theory::Learner learner_;
  Stream random_;
  Tally rule_ids_, head_ids_;
  Buffer<Tally::Id> ids_;         // of the rules in hand
  Buffer<Tally::Id> head_of_;     // by rule
  Buffer<std::uint64_t> counts_;  // by rule
  Buffer<Head> heads_;
};

}  // namespace randlang
