#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "randlang/inference/bounds.hpp"

namespace randlang::inference::entropies {

/// One use of a rule. A sentence's nodes are listed in pre-order.
struct Node {
  std::uint32_t parent;       ///< 0 for the root too
  std::uint32_t first, size;  ///< its words
  double cost;                ///< −log of the rule's weight
  Rule rule;                  ///< if it branches; in a list, `left` is its number
};

/// What the entropy needs of a language, whatever its kind.
class Derivations {
 public:
  static std::unique_ptr<Derivations> of(const Source& source, int threads);
  virtual ~Derivations() = default;

  /// Starts on a corpus with derivations, which must outlive the calls of `list`.
  virtual void open(const Corpus& corpus) = 0;

  /// Of a whole derivation.
  struct Cost {
    double frame;     ///< −log P, less the costs of the nodes
    double expected;  ///< a number with the same mean as −log P, and less noise
  };
  /// Lists the nodes of sentence i. The sentences must be taken in order.
  virtual Cost list(std::size_t i, std::vector<Node>& nodes) = 0;

  virtual SentenceScorer sentence_scorer() const = 0;
  /// For the words of any subtree, whose symbol it takes to be unknown.
  virtual SentenceScorer subtree_scorer() const = 0;
  /// That scorer's language, if it is a Grammar so small that the chart is always the quicker way.
  virtual std::optional<Language> small_subtree_language() const { return {}; }
  /// Cost::frame for a subtree under that scorer.
  virtual double subtree_frame(std::size_t size) const = 0;

  /// −log P(head | children) under that scorer: what not knowing the symbol costs if the rest is clear.
  virtual double head_surprisal(const Rule& rule) = 0;

  /// Whether all trees are small or cheap enough to parse whole.
  bool bounded = false;
  bool fixed_root = false;
  /// Whether Cost::expected is the same for all sentences, and so their entropy.
  bool exact = false;
  /// The most that the normalisers of rules are likely to be off, summed over the nodes listed so far.
  double doubt = 0;
};

}  // namespace randlang::inference::entropies
