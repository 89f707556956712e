#pragma once

#include <functional>

#include "inference/evidence/observed.hpp"
#include "inference/tracer.hpp"
#include "randlang/rules/layered.hpp"

namespace randlang::inference {

/// A layer's weights in precision T, and the range in which its children's messages keep all their products
/// normal: the largest entry lies in [2^top, 2^(top + 1)), and none that is above 0 lies under `floor`.
template <class T>
struct PackedLayer {
  std::vector<T> weights;
  int top = 0;
  T floor = 0;  ///< 0 if T has too little range for this layer
};

/// The rules that expand one level of a fixed tree.
struct Tier {
  Tier(RuleLayer rules, std::size_t arity, Symbol child_symbols, std::uint32_t first_rule);

  RuleLayer layer;
  std::size_t arity;
  Symbol child_symbols;
  std::uint32_t first_rule;  ///< the number of rule 0 in the language's list
  std::vector<Wide> weights;
  Groups<Headed> by_first;  ///< the rules of weight above 0, by their first child
  std::tuple<PackedLayer<float>, PackedLayer<double>> packed;
};

/// A layered grammar whose sentences all have one tree, on which inference is linear in the length.
/// Level 0 is the start symbol, whose rules choose the root; so depth t is level t + 1.
class FixedTree {
 public:
  /// Null for any other language.
  static std::shared_ptr<const FixedTree> of(const RuleLanguage& language);
  explicit FixedTree(const LayeredGrammar& grammar);

  /// The level of the words.
  std::size_t bottom() const { return tiers.size(); }
  std::size_t length() const { return widths.back(); }
  Symbol symbols(std::size_t level) const { return level > 0 ? tiers[level - 1].child_symbols : 1; }
  Symbol words() const { return symbols(bottom()); }

  /// Draws a derivation from the root down, or without `random` takes the heaviest rule at each node.
  /// inside(level, node, symbol) is a Wide, up to a factor for each node.
  template <class Inside>
  Traced trace(const Inside& inside, Stream* random) const;

  // As in Scorer. See fixed_scores.cpp.
  double work(std::span<const std::int64_t> offsets) const;
  Buffer<double> log_prob(const Sentences& sentences, int threads) const;
  Buffer<double> token_log_probs(const Sentences& sentences, int threads) const;
  Buffer<double> next_token(const Sentences& sentences, bool logs, int threads) const;
  /// Writes to rows of zeros, from row firsts[i] for sentence i.
  void fill_masks(const Sentences& sentences, std::span<const std::size_t> firsts, std::span<double> rows,
                  int threads) const;
  /// `each` random trees for every sentence; without a seed, the best one.
  std::vector<Traced> parse(const Sentences& sentences, std::size_t each, std::optional<std::uint64_t> seed,
                            int threads) const;
  Buffer<double> valid_nodes(const Sentences& sentences, int threads) const;

  // Likewise. See fixed_counts.cpp.
  Counts expected_counts(const Sentences& sentences, int threads) const;
  Posterior posterior(const Sentences& sentence) const;

  // From observations of the tree's length. See fixed_posteriors.cpp.
  Marginals marginals(const Observed& observed, int threads) const;
  /// The trees of an impossible observation are never started.
  std::vector<Traced> sample(const Observed& observed, const Draws& draws) const;

  /// The language must be the tree's own. See plateaus.cpp.
  std::vector<Estimate> plateaus(const RuleLanguage& language, const Draws& draws) const;

  std::vector<Tier> tiers;          ///< for each level above the words
  std::vector<std::size_t> widths;  ///< the nodes at each level
};

/// Calls body(first, count, worker) on runs of sentences that have about `words` words, and tells the Meter.
void each_run(const FixedTree& tree, std::span<const std::int64_t> offsets, std::size_t words, int threads,
              const std::function<void(std::size_t, std::size_t, int)>& body);

template <class Inside>
Traced FixedTree::trace(const Inside& inside, Stream* random) const {
  struct Open {
    std::size_t level, node;
    Symbol head;
  };
  Traced tree;
  tree.log_weight = 0;
  tree.derivation.reserve(std::accumulate(widths.begin(), widths.end() - 1, std::size_t{0}));
  std::vector<Wide> weights;
  for (std::vector<Open> open{{0, 0, 0}}; !open.empty();) {
    const Open at = open.back();
    open.pop_back();
    const Tier& tier = tiers[at.level];
    const std::uint32_t first = tier.layer.firsts[at.head];
    weights.assign(&tier.weights[first], tier.weights.data() + tier.layer.firsts[at.head + 1]);
    for (std::uint32_t r = 0; r < weights.size(); ++r) {
      for (std::size_t k = 0; k < tier.arity && weights[r]; ++k) {
        weights[r] =
            weights[r] * inside(at.level + 1, at.node * tier.arity + k, tier.layer.body(first + r)[k]);
      }
    }
    const std::uint32_t rule = first + pick(weights, random);
    tree.derivation.push_back(tier.first_rule + rule);
    tree.log_weight += tier.layer.log_weights[rule];
    for (std::size_t k = tier.arity; at.level + 1 < bottom() && k-- > 0;) {
      open.push_back({at.level + 1, at.node * tier.arity + k, tier.layer.body(rule)[k]});
    }
  }
  return tree;
}

}  // namespace randlang::inference
