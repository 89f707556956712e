#pragma once

#include <memory>
#include <optional>

#include "inference/bounds/layer.hpp"
#include "inference/containers.hpp"
#include "randlang/weights/grammar.hpp"

namespace randlang::inference::bounds {

/// A grammar's layers, and what their first rows tell. It takes milliseconds at any size.
struct Survey {
  explicit Survey(const Grammar& grammar);

  /// The probability of the rules, or of the word rules if that is more, that an average row leaves unlisted.
  double unlisted() const;

  Grammar grammar;
  Layer rules;
  std::optional<Layer> words;
};

/// The heavy rules of a grammar under the local measure. Every weight is an upper bound on a probability,
/// and every group has its heaviest first.
struct Index {
  struct Rule {
    Symbol right, head;
    float weight;
  };
  struct Head {
    Symbol head;
    float weight;
  };
  /// The marginals are listed down to this.
  static constexpr double kMarginalCut = 1e-7;

  /// Refused before any work if it would not fit in memory.
  Index(const Survey& survey, int threads);

  Survey survey;
  std::vector<Norm> rule_norms, word_norms;  ///< by head
  Groups<Rule> rules;                        ///< by left child
  Groups<Head> words;                        ///< by word
  Groups<Head> with_left, with_right;        ///< by one child: the listed rules, summed over the other
  double unlisted = 0;                       ///< the most that any head's unlisted branching rules sum to
};

/// The survey and index of one grammar, each made on first use.
class SharedIndex {
 public:
  /// The same object for all copies of a grammar, as long as anyone holds it.
  static std::shared_ptr<const SharedIndex> of(const Grammar& grammar);
  explicit SharedIndex(Grammar grammar) : grammar_(std::move(grammar)) {}

  const Survey& survey() const;
  const Index& index(int threads) const;

 private:
  Grammar grammar_;
  Lazy<Survey> survey_;
  Lazy<Index> index_;
};

}  // namespace randlang::inference::bounds
