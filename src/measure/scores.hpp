#pragma once

#include "measure/sentence_errors.hpp"
#include "randlang/numeric/random.hpp"

namespace randlang {

/// Means over the rules of a corpus of X, of −log P, and of Σ P² in the rule's row. The mean of P itself
/// would do for the last, but in a long, warm row it hangs on rules too rare to be drawn. Each distinct rule
/// is looked up once, and each head normalised once.
class Scores {
 public:
  /// The last two are taken from a random `share` of the rules used: 1 for all, 0 for none.
  Scores(const Rows& rows, double share, const Setting& setting, std::uint64_t key);

  /// `ids` are the slice's rules in `tally`, and `ends` the ends of its sentences among them.
  void add(const Tally& tally, std::span<const std::size_t> ends, std::span<const Tally::Id> ids);

  Ratio log_weight, surprise, participation;

 private:
  struct Score {
    double log_weight, surprise, participation;
  };

  struct Row {
    double log_sum, participation;
  };

  void weigh_new(std::span<const Rule> rules);
  void normalise(std::span<const Rule> rules, std::span<const Tally::Id> chosen);
  void add_sample(const Tally& tally, std::span<const std::size_t> ends, std::span<const Tally::Id> ids);
  double gap();

  const Rows& rows_;
  double share_;
  int threads_;
  Stream random_;
  double next_;  // the position of the next rule of the sample, from the start of the slice
  Tally heads_;
  Buffer<Row> summaries_;  // by the id of the head
  Buffer<Score> scores_;   // by the id of the rule
};

}  // namespace randlang
