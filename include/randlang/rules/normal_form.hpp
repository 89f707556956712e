#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "randlang/numeric/memory.hpp"
#include "randlang/numeric/random.hpp"
#include "randlang/rules/rule_list.hpp"

namespace randlang {

/// head → left right (binary), head → left (unary), or head → the word `left` (lexical).
struct NormalRule {
  Symbol head, left, right;
  double log_probability;  ///< finite; sums over all the pieces of derivation that this rule stands for
  double log_best;         ///< finite; the likeliest such piece, in the rule list's own probabilities
};

/// A symbol of a normal form over one span of a sentence.
struct NormalNode {
  Symbol symbol;
  double log_inside;   ///< up to a constant that the span's nodes share
  double probability;  ///< its posterior
};

/// A rule list as binary, unary and lexical rules, with every sentence's probability unchanged:
///
///     log P(sentence) = log_nonempty() + log inside(root(), sentence),    log P(no words) = log_empty().
///
/// No symbol derives the empty sentence. Unary rules stay, since removing them can square the size of a
/// grammar, but they form no cycle. The rules of each head sum to 1 and all derivations end, even if those of
/// the list do not. Two rules may have the same symbols. The list's symbols keep their numbers, and new ones
/// follow them; a useless symbol is in no rule. Any thread may use a normal form, and copies share their
/// data.
class NormalForm {
 public:
  explicit NormalForm(const RuleList& list);

  Symbol symbols() const { return static_cast<Symbol>(symbol_names().size()); }
  const std::vector<std::string>& symbol_names() const;
  Symbol root() const;

  /// binary(), then unary(), then lexical(). A rule's number is its place here.
  std::span<const NormalRule> rules() const;
  std::span<const NormalRule> binary() const;
  /// By increasing height of the head: one pass forward closes a chart cell, and one backward its adjoint.
  std::span<const NormalRule> unary() const;
  std::span<const NormalRule> lexical() const;
  /// For each symbol, the length of the longest chain of unary rules below it.
  std::span<const std::uint32_t> heights() const;

  double log_empty() const;
  /// The log probability that a derivation ends and has words. At −∞ there are no rules.
  double log_nonempty() const;
  /// For each symbol of the list that the start can reach, the log probability that its derivation ends.
  std::span<const double> log_endings() const;

  // The way back to the list. `tree` has the numbers of normal rules in pre-order, from the root; for the
  // empty sentence it is empty.

  /// The likeliest derivation behind a tree. If the tree maximises the sum of `log_best` for a sentence, this
  /// is the sentence's best parse, and that sum is its log probability.
  Derivation best_derivation(std::span<const std::uint32_t> tree) const;
  /// A random derivation behind a tree. If the tree is drawn from a posterior, so is the result.
  Derivation draw_derivation(std::span<const std::uint32_t> tree, Stream& random) const;
  /// Without empty rules, each normal rule begins at most one rule of the list outside the unary cycles. Its
  /// number is here, or else 2^32 − 1. With empty rules this is empty.
  std::span<const std::uint32_t> plain_origins() const;
  bool has_cycles() const;
  /// Appends what draw_derivation would give. It needs `plain_origins`, and does not check the tree.
  void draw_plain_derivation(std::span<const std::uint32_t> tree, Stream& random,
                             Buffer<std::uint32_t>& out) const;
  /// Expected counts of the list's rules, from those of the normal rules and the number of empty sentences.
  std::vector<double> list_counts(std::span<const double> counts, double empty_sentences) const;
  /// From all the nodes over one span: each symbol of the list that can lie over it, in order, with the
  /// probability that it does at least once.
  std::vector<std::pair<Symbol, double>> list_nodes(std::span<const NormalNode> nodes) const;

  struct Data;

 private:
  std::shared_ptr<const Data> data_;
};

}  // namespace randlang
