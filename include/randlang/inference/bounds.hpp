#pragma once

#include <memory>

#include "randlang/inference/scorer.hpp"

namespace randlang::inference {

/// The most by which a log probability may be off, for each word.
inline constexpr double kPrecision = 1e-4;

/// For each sentence, lower ≤ its log probability ≤ upper.
struct Bounds {
  Buffer<double> lower, upper;
};

/// Scores whole sentences at any size: by bounds from an index of the grammar's heavy rules, or in the chart
/// of a Scorer. Either is made on first use, and languages on one grammar share the index.
/// Any thread may use it, copies share their data, and a sentence's result depends neither on the threads nor
/// on the other sentences. A Meter follows the work of any call.
class SentenceScorer {
 public:
  explicit SentenceScorer(const Language& language);
  explicit SentenceScorer(const RuleLanguage& language);

  /// Within kPrecision a word, by the faster way. NaN where the bounds stay apart and the chart does not fit.
  /// A grammar that is too hot for bounds and too large for the chart is refused.
  Buffer<double> log_prob(const Sentences& sentences, int threads = 0) const;
  /// For a Grammar under the local measure, they come from the index alone, and allow for all rounding.
  /// For other languages they are the chart's value ± kPrecision a word.
  Bounds log_prob_bounds(const Sentences& sentences, int threads = 0) const;
  /// In proportion to the time that log_prob is likely to take on sentences with these offsets.
  double work(std::span<const std::int64_t> offsets, int threads = 0) const;

  /// The language's Scorer, for all other inference. Refused where it does not fit.
  Scorer chart() const;

 private:
  class Ways;
  std::shared_ptr<const Ways> ways_;
};

}  // namespace randlang::inference
