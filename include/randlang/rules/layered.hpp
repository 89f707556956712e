#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "randlang/rules/rule_list.hpp"

namespace randlang {

/// The rules that expand the symbols of one depth into those of the next. Both count from 0.
struct RuleLayer {
  std::vector<std::uint32_t> firsts{0};   ///< head a has the rules firsts[a] .. firsts[a + 1] − 1
  std::vector<std::uint32_t> offsets{0};  ///< rule r has the body children[offsets[r] .. offsets[r + 1])
  std::vector<Symbol> children;
  std::vector<double> log_weights;  ///< of each rule; −∞ keeps it, with probability 0

  Symbol heads() const { return static_cast<Symbol>(firsts.size() - 1); }
  std::uint32_t rules() const { return firsts.back(); }
  std::span<const Symbol> body(std::uint32_t rule) const {
    return {children.data() + offsets[rule], children.data() + offsets[rule + 1]};
  }

  /// Appends a rule to the head that the next end_head() closes.
  void add_rule(std::span<const Symbol> body, double log_weight = 0);
  void end_head() { firsts.push_back(static_cast<std::uint32_t>(log_weights.size())); }
  /// The same law, with equal bodies of one head joined into the first of them.
  RuleLayer without_repeats() const;
};

/// The most words that a layered grammar's sentence may have, and the most children in all its rules.
inline constexpr double kMostLayered = 0x1p30;

/// A grammar with an alphabet for each depth from 0 (the root) to L (the words). It never changes.
/// Every symbol above the words has a rule, and every body has at least one child. Bodies may repeat.
class LayeredGrammar {
 public:
  /// Normalises the root's log weights, and those under each head. The names are optional; those of the
  /// symbols run through the depths 0 to L − 1.
  LayeredGrammar(std::vector<double> log_root, std::vector<RuleLayer> layers, Symbol words,
                 std::vector<std::string> symbol_names = {}, std::vector<std::string> word_names = {});

  /// L, the number of layers of rules: at least 1.
  std::size_t depth() const { return layers_.size(); }
  /// The size of the alphabet at a depth from 0 to L.
  Symbol symbols(std::size_t t) const { return t < depth() ? layers_[t].heads() : words_; }
  Symbol words() const { return words_; }
  const std::vector<double>& log_root() const { return log_root_; }
  /// Layer t expands depth t. Each of its `log_weights` is a log probability.
  const std::vector<RuleLayer>& layers() const { return layers_; }
  /// As given, so possibly empty.
  const std::vector<std::string>& symbol_names() const { return symbol_names_; }
  const std::vector<std::string>& word_names() const { return word_names_; }

  /// The length of every body of layer t, or 0 if they differ.
  std::size_t arity(std::size_t t) const { return arities_[t]; }
  /// Whether every layer has an arity, so that all sentences have the same tree.
  bool fixed() const { return fixed_; }
  /// The product of the longest bodies above a depth from 0 to L. No tree has more nodes there, and a fixed
  /// tree has just so many.
  std::size_t width(std::size_t t) const { return widths_[t]; }

  /// The same grammar as a list. Symbol a of depth t < L has the number first_symbol(t) + a, and rule r of
  /// layer t the number first_rule(t) + r. Then come the start symbol, first_symbol(L), and its rules:
  /// first_rule(L) + a chooses the root a. Unless named, symbols are called "D2_5" and words "5".
  RuleList rule_list() const;
  Symbol first_symbol(std::size_t t) const { return first_symbols_[t]; }
  std::uint32_t first_rule(std::size_t t) const { return first_rules_[t]; }
  /// The same rules with the probabilities of a list that is numbered like rule_list().
  LayeredGrammar with_weights_of(const RuleList& list) const;

  double mean_length() const;
  /// Of a whole derivation. It is that of a sentence if no sentence has two.
  double derivation_entropy() const;
  /// The derivations with a probability above 0, which bounds the sentences. Exact up to 2^53; it may be +∞.
  double derivation_count() const;

 private:
  std::vector<double> log_root_;
  std::vector<RuleLayer> layers_;
  Symbol words_;
  std::vector<std::string> symbol_names_, word_names_;
  std::vector<std::size_t> arities_, widths_;
  std::vector<Symbol> first_symbols_;
  std::vector<std::uint32_t> first_rules_;
  bool fixed_ = true;
};

}  // namespace randlang
