#pragma once

#include <vector>

#include "randlang/theory/row.hpp"

// The statistics of tree shapes. `forced` makes the root branch, which conditions on two or more words.
namespace randlang::theory {

/// Bernoulli trees, whose nodes are leaves with probability p_emit > 1/2.
struct TreeStatistics {
  double p_emit = 0;
  bool forced = false;
  double mean_length = 0, length_variance = 0, mean_branchings = 0;
  double xi = 0;          ///< P(l) falls as l^(−3/2) e^(−l/xi)
  double root_share = 0;  ///< Of the branchings, those at a root

  /// log P(l), the Catalan law.
  double log_probability(double length) const;
};
TreeStatistics tree_statistics(double p_emit, bool forced = false);

/// The p_emit that gives this mean length.
double emission_probability(double mean_length, bool forced = false);

/// The mean number of nodes in a sentence at each depth. The last entries hold all deeper ones too.
struct DepthProfile {
  std::vector<double> branchings, leaves;
  double mean_branchings = 0;

  static DepthProfile bernoulli(double p_emit);
  static DepthProfile balanced(int depth);
  /// Uniform over the trees of `length` leaves.
  static DepthProfile fixed_length(double length);

  /// The words of a corpus that has n branchings, and the reverse.
  double words_for(double n) const;
  double branchings_for(double words) const;
};

}  // namespace randlang::theory
