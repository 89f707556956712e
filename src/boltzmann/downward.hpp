#pragma once

// The passes from the root down, once the messages are known: one draws a derivation, the other averages.

#include "boltzmann/messages.hpp"
#include "numeric/alias.hpp"

namespace randlang::boltzmann {

/// A subtree with its symbol, and the places of its first rule and first word in the sentence.
struct OpenNode {
  std::uint32_t subtree;
  Symbol symbol;
  std::uint32_t rule, word;
};

/// The memory of one draw, for a tree of l leaves.
struct Workspace {
  Rule* rules;      ///< l − 1, in pre-order; null if they are not wanted
  Symbol* hidden;   ///< l
  OpenNode* queue;  ///< l + 1 of scratch
  double* scratch;  ///< MessageTables::scratch()
};

/// Draws the hidden symbols on `tree`. Unless it is empty, `pairs` holds the law of b × padded + c for each
/// tabulated branching and head, and the tree is tabulated.
RANDLANG_KERNEL(void, derive_kernel,
                (const ForestMessages& messages, std::uint32_t tree, std::span<const AliasTable> pairs,
                 Stream& random, const Workspace& out));

/// The weights of the pairs b × padded + c below symbol `a` on a tabulated branching.
RANDLANG_KERNEL(double, pairs_kernel,
                (const MessageTables& tables, Subtree subtree, std::size_t a, double* out));

/// Expected counts on some trees. What lies below a tabulated subtree is settled once, after the last tree.
struct TreeCounts {
  explicit TreeCounts(const MessageTables& tables)
      : rules(tables.rules.linear.size(), 0.0),
        as_left(tables.size() * tables.rules.width, 0.0),
        as_right(as_left),
        symbols(tables.size() * tables.padded, 0.0) {}

  Buffer<double> rules;     ///< (N, N, padded)
  Buffer<double> as_left;   ///< (tabulated, N, padded): heads and right children beside each left subtree
  Buffer<double> as_right;  ///< likewise, heads and left children
  Buffer<double> symbols;   ///< (subtrees, padded): the symbols on top of each subtree
};

/// Passes the symbols on top of the trees of a forest down to its tabulated subtrees.
RANDLANG_KERNEL(void, spread_kernel, (const ForestMessages& messages, TreeCounts& counts, double* scratch));

/// Turns what waits on tabulated subtrees into counts of rules, and of the symbols on leaves.
RANDLANG_KERNEL(void, settle_kernel, (const MessageTables& tables, TreeCounts& counts, double* scratch));

}  // namespace randlang::boltzmann
