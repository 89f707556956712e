#pragma once

#include "randlang/language/language.hpp"
#include "randlang/measure/measure.hpp"

namespace randlang {

/// How often a language uses each rule, without sampling. It takes 8 (N³ + N T) bytes.
struct RuleShares {
  /// The mean over the language's tree law. Under the global measure, only for balanced trees.
  explicit RuleShares(const Language& language, int threads = 0);
  /// The mean over the derivations on the trees of a corpus, under either measure.
  RuleShares(const Language& language, const Corpus& forest, int threads = 0);

  struct Layer {
    Buffer<double> shares;       ///< of all uses in this layer; NaN if there are none
    std::vector<double> heads;   ///< the sums of the rows of `shares`
    double entropy = 0;          ///< of a rule, given its head
    double mean_log_weight = 0;  ///< Σ r X
  };

  Language language;
  double mean_length;
  Layer hidden;                 ///< (N, N, N)
  Layer surface;                ///< (N, words)
  Buffer<std::uint8_t> forest;  ///< the shapes that they are means over; empty for a whole tree law

 private:
  void average_over_law(int threads);
  void average_over_forest(std::span<const std::uint8_t> shapes, int threads);
};

/// The exact values of a selection's measurements, under the same names. Block entropies, the information
/// between words and the least loss are left out. Counts of rules and words follow the Poisson formulas for a
/// corpus of `tokens` words, or of selection.branchings, and are left out if neither is given.
Measurements exact(const RuleShares& shares, const Selection& selection = {},
                   std::optional<double> tokens = std::nullopt, int threads = 0);

}  // namespace randlang
