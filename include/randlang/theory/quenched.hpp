#pragma once

#include <optional>
#include <span>
#include <vector>

#include "randlang/theory/row.hpp"
#include "randlang/theory/trees.hpp"

// Rule and word counts under the local measure, averaged over grammars. They are not in the papers.
//
// The frequencies of the heads are solved for: a symbol is used as often as the rules that write it. Three
// things are approximate. A head's row is taken to be independent of how often the head is used, which is
// exact as N grows; counts are Poisson; and logit P is normal, with the exact mean of P and of P log P.
namespace randlang::theory {

struct Setting {
  Row hidden;
  std::optional<Row> surface;  ///< Without it, the words are the hidden symbols
  DepthProfile trees;
  bool uniform_root = false;  ///< Otherwise every sentence starts from one symbol
};

inline constexpr int kMaxQuenchedCount = 500;

/// A count below 1e-8 n may come out as 0.
struct QuenchedCounts {
  double distinct = 0;               ///< p
  std::vector<double> counts;        ///< p_1 to p_largest
  double heads = 0;                  ///< Symbols that branch at least once
  double tokens = 0;                 ///< The words of the corpus, l
  std::optional<double> word_rules;  ///< q
  std::vector<double> word_counts;   ///< q_1 to q_largest; empty without a surface
  double words = 0;                  ///< Distinct words
  /// d log p / d log n, and the same for distinct words, over the last factor of ten, if there is one.
  std::optional<double> distinct_slope, words_slope;
};

/// For a corpus of n branchings.
QuenchedCounts quenched_counts(const Setting& setting, double n, int largest = 20);

/// The same totals for many corpus lengths, at the cost of one.
struct QuenchedGrowth {
  std::vector<double> distinct, tokens, word_rules, words;
};
QuenchedGrowth quenched_growth(const Setting& setting, std::span<const double> lengths);

/// The order parameter Q_2, from the exact participation ratio and the spread of the heads' frequencies.
double quenched_q2(const Setting& setting);

}  // namespace randlang::theory
