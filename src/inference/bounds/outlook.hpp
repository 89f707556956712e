#pragma once

#include "inference/bounds/vector_sum.hpp"
#include "randlang/language/language.hpp"

namespace randlang::inference::bounds {

/// What prefixes need to know about the words that are yet to come, for the trees that it `serves`.
struct Outlook {
  /// Balanced trees, and Bernoulli trees with no limit on their length but that the root must branch.
  static bool serves(const TreeLaw& trees);

  Outlook(const SharedIndex& shared, const Language& language, int threads);

  Hop left_hop() const { return {marginals, marginals.lefts, left_sums}; }

  const SharedIndex& shared;
  const Index& index;
  const Marginals& marginals;
  /// A node's probability of branching, and 0 for balanced trees. Trees that never branch have depth 0.
  double branching = 0;
  int depth = 0;
  bool root_branches = false;  ///< whether Bernoulli trees of one word are ruled out
  Vector root;
  std::optional<Closure> down_left;  ///< for Bernoulli trees
  std::vector<double> left_sums;     ///< unless the trees are plain Bernoulli: bounds on the left column sums
};

/// What a window needs to know about the words before it.
struct Background {
  Background(const SharedIndex& shared, const Language& language, const Outlook& outlook, int threads);

  const Groups<Index::Rule>& by_right;
  double tokens;  ///< in a sentence, with its end, on average
  /// The expected number of nodes with each symbol in a sentence, and at least that of the right children
  /// that they would have if they all branched. Balanced trees have one for each height.
  std::vector<Vector> nodes, rights;
  std::optional<Closure> up_right;  ///< for Bernoulli trees
  Marginals::Links parents;         ///< for balanced trees: the right marginal, by child
};

}  // namespace randlang::inference::bounds
