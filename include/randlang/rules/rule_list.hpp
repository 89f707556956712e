#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "randlang/weights/rows.hpp"

namespace randlang {

/// One place on the right of a rule: a symbol or a word. The two are numbered separately.
struct Item {
  Symbol id;
  bool is_word = false;
  auto operator<=>(const Item&) const = default;
};

/// head → body. The body has any length, 0 included.
struct Production {
  Symbol head;
  std::vector<Item> body;
  double log_weight = 0;  ///< −∞ keeps the rule in the list, with probability 0

  bool is_word_rule() const { return body.size() == 1 && body[0].is_word; }
};

/// The numbers of the rules of one tree, in pre-order: a leftmost derivation.
using Derivation = std::vector<std::uint32_t>;

/// A probabilistic context-free grammar as its author wrote it. It never changes.
class RuleList {
 public:
  /// Keeps the order of names and rules, and normalises the weights under each head.
  /// Names are UTF-8, not empty, and distinct within each list.
  RuleList(std::vector<std::string> symbol_names, std::vector<std::string> word_names,
           std::vector<Production> rules, Symbol start);

  const std::vector<std::string>& symbol_names() const { return symbol_names_; }
  const std::vector<std::string>& word_names() const { return word_names_; }
  /// Each `log_weight` is a log probability.
  const std::vector<Production>& rules() const { return rules_; }
  Symbol start() const { return start_; }
  /// Whether the start symbol only chooses the root: it is in no body, and each of its rules is S → A.
  bool chooses_root() const { return chooses_root_; }
  /// Whether every rule is A → B C or A → word, or chooses the root.
  bool binary() const { return binary_; }

  /// The same rules with probabilities in proportion to `weights`: the M step of EM.
  /// A head whose weights are all 0 keeps its probabilities.
  RuleList reweighted(std::span<const double> weights) const;
  RuleList with_start(std::string_view name) const;

  /// One line for each kind of useless symbol that occurs: undefined, unproductive, unreachable.
  std::vector<std::string> warnings() const;

  double log_probability(std::span<const std::uint32_t> derivation) const;
  /// The tree on one line, as in (S (NP owls) (VP hoot)). In names, round brackets become -LRB- and -RRB-,
  /// and white space becomes _. No derivation gives no text.
  std::string bracketed(std::span<const std::uint32_t> derivation) const;

 private:
  std::vector<std::string> symbol_names_, word_names_;
  std::vector<Production> rules_;
  Symbol start_;
  bool chooses_root_, binary_;
};

/// Collects rules by name. Symbols, words and rules are numbered as they first appear.
class RuleListBuilder {
 public:
  RuleListBuilder();
  ~RuleListBuilder();

  Item symbol(std::string_view name);
  Item word(std::string_view name);
  /// The weights of a rule that is added more than once are summed, so the default counts occurrences.
  void add(Item head, std::vector<Item> body, double log_weight = 0);

  RuleList build(Item start) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace randlang
