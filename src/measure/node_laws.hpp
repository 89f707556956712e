#pragma once

#include <span>
#include <vector>

#include "randlang/language/trees.hpp"

namespace randlang {

/// The mean numbers of branchings and of leaves in a tree, by the symbol that they carry.
struct NodeCounts {
  std::vector<double> heads, leaves;
};

/// Adds to `children` the law of a child, left or right at random, given the (N, N) law of the `pair`.
void add_children(std::span<const double> pair, std::span<double> children);

/// `step` is (N, N): the chance that a child of a, left or right at random, is b. With `generations`, a node
/// counts by the symbol so far above it, up to a common factor; the lists are empty if no node is so deep.
NodeCounts count_nodes(const TreeLaw& law, std::vector<double> root, std::span<const double> step,
                       int generations = 0);

}  // namespace randlang
