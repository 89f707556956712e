#pragma once

#include <array>
#include <boost/unordered/unordered_flat_set.hpp>
#include <limits>

#include "randlang/rules/closure.hpp"
#include "randlang/rules/rule_list.hpp"

namespace randlang {

/// No symbol, word or rule.
inline constexpr std::uint32_t kNone = std::numeric_limits<std::uint32_t>::max();

/// head → one word, or head → up to two symbols.
struct ShortRule {
  Symbol head;
  std::uint32_t origin;  ///< the rule of the list that it begins; kNone under a new symbol
  double log_probability = 0;
  Extended probability = 1;
  Symbol word = kNone;
  std::uint32_t size = 0;
  std::array<Symbol, 2> symbols{};

  std::span<const Symbol> children() const { return {symbols.data(), size}; }
};

/// A rule list with its long rules cut up, and without rules of probability 0. Derivations correspond one to
/// one: the origins of a tree's rules, in pre-order, are the list's derivation.
struct ShortRules {
  explicit ShortRules(const RuleList& list);

  Symbol symbols() const { return names.size(); }
  /// A new symbol, with `name` or, if that is taken, a name like it.
  Symbol add_symbol(std::string name);
  /// Whether the start symbol leads to each symbol.
  std::vector<bool> reached() const;

  Symbol start;
  std::vector<std::string> names;
  std::vector<ShortRule> rules;

 private:
  boost::unordered_flat_set<std::string> taken_;
};

/// Whether derivations may use words, or must yield the empty sentence.
enum class Yield { any, empty };

/// For each symbol, its likeliest derivation: the first rule and the log probability, or kNone and −∞.
struct Likeliest {
  Likeliest(const ShortRules& grammar, Yield yield);

  std::vector<std::uint32_t> rule;
  std::vector<double> log_probability;
};

}  // namespace randlang
