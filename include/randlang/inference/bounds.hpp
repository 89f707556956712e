#pragma once

#include <memory>

#include "randlang/inference/scorer.hpp"

namespace randlang::inference {

/// The most by which a log probability may be off, for each word.
inline constexpr double kPrecision = 1e-4;

/// lower ≤ a log probability ≤ upper.
struct Bounds {
  Buffer<double> lower, upper;
};

/// Log probabilities with their bounds. A value is NaN unless it is proven to the precision of its call.
/// One that comes from a chart is its own two bounds.
struct Scores {
  Buffer<double> value, lower, upper;

  /// The value or, failing that, the middle of the bounds.
  double guess(std::size_t i) const;
  double width(std::size_t i) const { return lower[i] == upper[i] ? 0 : upper[i] - lower[i]; }
};

/// Rows of `columns` probabilities, or of their logs. `tokens` names each entry, unless the rows are whole.
struct Laws {
  std::size_t columns;
  Buffer<double> values;
  Buffer<std::int64_t> tokens;
};

/// The `top` largest entries of each row, largest first. Of two equal ones the earlier comes first.
Laws top_tokens(std::span<const double> rows, std::size_t columns, std::size_t top, int threads = 0);

/// Trees, and whether each is proven to be within kPrecision a word of the best.
struct BestParses {
  Parses parses;
  Buffer<std::uint8_t> proven;
};

/// `fastest` picks between the index and the chart. `bounds` never uses the chart, and needs a Grammar under
/// the local measure.
enum class Route { fastest, bounds };

/// Scores sentences at any size: by bounds from an index of the grammar's heavy rules, or in the chart
/// of a Scorer. Either is made on first use, and languages on one grammar share the index.
/// What the bounds do not prove goes to the chart, unless that would take much of the machine's memory.
/// A grammar that is too hot for bounds and too large for the chart is refused.
/// Any thread may use it, copies share their data, and a sentence's result depends neither on the threads nor
/// on the other sentences. A Meter follows the work of any call.
class SentenceScorer {
 public:
  explicit SentenceScorer(const Language& language);
  explicit SentenceScorer(const RuleLanguage& language);

  /// Within kPrecision a word, or NaN.
  Buffer<double> log_prob(const Sentences& sentences, int threads = 0) const;
  /// For a Grammar under the local measure, they come from the index alone, and allow for all rounding.
  /// For other languages they are the chart's value ± kPrecision a word.
  Bounds log_prob_bounds(const Sentences& sentences, int threads = 0) const;
  /// What log_prob is likely to cost on sentences with these offsets, in the units of a Meter.
  /// A language that cannot be scored is refused.
  double work(std::span<const std::int64_t> offsets, int threads = 0) const;

  /// A sentence that is possible always gets a tree.
  BestParses best_parses(const Sentences& sentences, int threads = 0) const;

  /// The k-th token of a sentence is proven to within k · kPrecision, or within this if it is more.
  double token_precision() const;
  /// Laid out as Scorer::token_log_probs.
  Scores token_log_probs(const Sentences& sentences, int threads = 0, Route route = Route::fastest) const;
  /// Scorer::next_token, or the `top` entries of each row if that is not 0. A row from the index is within
  /// the precision of its token in total variation, or else NaN, with tokens of −1.
  Laws next_token(const Sentences& sentences, bool logs, std::size_t top, int threads = 0,
                  Route route = Route::fastest) const;

  /// Laid out as WindowScorer::log_probs, to the precision of a token or to 10 kPrecision.
  Scores window_log_probs(std::span<const std::int32_t> rows, std::size_t width, int threads = 0,
                          Route route = Route::fastest) const;
  /// For each row, the sum of those after its first token. They are meant for a mean: the bounds are only
  /// brought within about 10 kPrecision a token, and no value is NaN.
  Scores window_totals(std::span<const std::int32_t> rows, std::size_t width, int threads = 0,
                       Route route = Route::fastest) const;

  /// The language's Scorer, for all other inference. Refused where it does not fit.
  Scorer chart() const;

  class Ways;

 private:
  std::shared_ptr<const Ways> ways_;
};

}  // namespace randlang::inference
