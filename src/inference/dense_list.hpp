#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "randlang/language/rule_language.hpp"

namespace randlang::inference {

/// A rule list seen as a dense grammar: which rule and symbol of its normal form stands at each place.
/// The list has the rules a → b c and a → word, and perhaps a start symbol that only chooses the root.
///
/// If every symbol keeps to one height of a balanced tree, each height has its own N symbols and its own
/// layer of rules. A height with fewer is filled with copies of its first, which no rule leads to.
struct DenseList {
  static constexpr std::uint32_t kAbsent = std::numeric_limits<std::uint32_t>::max();

  /// Empty for any other list, for one that the sparse chart serves better, and for one of balanced trees
  /// unless `balanced` allows it.
  static std::optional<DenseList> of(const RuleLanguage& language, bool balanced);

  RuleLanguage language;
  Symbol symbols = 0;
  std::size_t depth = 0;  ///< of the balanced trees; 0 if the trees vary
  /// For each height, or for all alike, the normal form's symbols.
  std::vector<std::vector<Symbol>> own_symbols = {};
  /// For each rule of the dense model, the normal form's rule or kAbsent.
  Buffer<std::uint32_t> own_rules = {};
  /// For each symbol, the start symbol's rule that chooses it, or kAbsent. Empty if the start is the root.
  std::vector<std::uint32_t> root_rules = {};

  /// The normal form's symbol for one over `words` words.
  Symbol own_symbol(Symbol symbol, std::size_t words) const;
  /// The counts of the normal form's rules, from those of the dense rules and of the roots.
  Buffer<double> own_counts(std::span<const double> rules, std::span<const double> roots) const;
};

}  // namespace randlang::inference
