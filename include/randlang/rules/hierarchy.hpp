#pragma once

#include <cstdint>
#include <vector>

#include "randlang/rules/rule_list.hpp"

namespace randlang {

/// The Random Hierarchy Model of Cagnetta, Petrini, Tomasini, Favero and Wyart (arXiv 2307.02129): L layers
/// of rules, in which each of v symbols has m equally likely rules of s children, and no two rules have the
/// same children. The root is uniform, and the symbols at depth L are the words.
class Hierarchy {
 public:
  /// Needs v ≥ 2, s ≥ 2, L ≥ 1 and 1 ≤ m ≤ v^(s − 1).
  Hierarchy(std::int64_t v, std::int64_t m, std::int64_t s, std::int64_t L);

  /// The children of the rules at a depth, of shape (v, m, s). They are the same in every release, and for
  /// every L: tuples are drawn in turn from the layer's own stream, a child at a time, and repeats skipped.
  std::vector<Symbol> layer(std::uint64_t seed, std::int64_t depth) const;

  /// Symbol a at depth t has the number t v + a, and its rule k the number (t v + a) m + k. The start symbol,
  /// whose rules choose the root, comes last. Word a is called by its number.
  RuleList rules(std::uint64_t seed) const;

  // These hold for every instance.
  double length() const;            ///< s^L words
  double sentence_entropy() const;  ///< log v + log m for each of the (s^L − 1)/(s − 1) branchings
  double entropy_per_word() const;
  double hidden_entropy() const;  ///< of a rule given its head, per child
  double participation() const;

 private:
  std::int64_t v_, m_, s_, L_;
};

}  // namespace randlang
