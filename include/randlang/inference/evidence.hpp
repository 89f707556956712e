#pragma once

#include <variant>
#include <vector>

#include "randlang/inference/scorer.hpp"
#include "randlang/numeric/estimate.hpp"

namespace randlang::inference {

// Inference from uncertain words. No result depends on the number of threads, and a Meter follows each call.

/// A view of observations of sentences, laid end to end. Each position has a row with the likelihood of
/// every word: finite, at least 0, and on any scale.
struct Likelihoods {
  std::variant<std::span<const float>, std::span<const double>> values;
  std::span<const std::int64_t> offsets;  ///< observation i has the rows offsets[i] .. offsets[i + 1] − 1
  bool logs = false;                      ///< the values are logarithms
};

/// The posterior of each observation, in the precision of its likelihoods. An impossible one has only zeros.
struct Marginals {
  struct Level {
    std::size_t nodes;  ///< in one tree; 0 for words whose number varies
    std::size_t symbols;
    std::variant<Buffer<float>, Buffer<double>> laws;  ///< (observations, nodes, symbols)
  };
  /// The root first and the words last. A fixed layered tree, and a Grammar on balanced trees, have every
  /// depth between them.
  std::vector<Level> levels;
  /// The log of Σ P(sentence) · Π likelihood(word), over the sentences of the observation's length.
  Buffer<double> log_evidence;
  std::vector<Posterior> spans;  ///< if asked for; each has `root` and `log_prob` too
};

Marginals marginals(const Scorer& scorer, const Likelihoods& likelihoods, bool spans = false,
                    int threads = 0);

/// Draw k for observation i depends on that observation, `seed`, i and k alone.
struct Draws {
  std::size_t samples = 1;
  std::uint64_t seed = 0;
  int threads = 0;
};

// Each of these gives `samples` sentences for each observation in turn, with their derivations.
// They refuse an observation that is impossible.

Corpus sample_posterior(const Scorer& scorer, const Likelihoods& likelihoods, const Draws& draws);
/// Sentences that agree with these wherever there is no mask.
Corpus infill(const Scorer& scorer, const Sentences& sentences, const Draws& draws);
/// Sentences of any length that begin with the prompts, which may have masks.
Corpus complete(const Scorer& scorer, const Sentences& prompts, const Draws& draws);

// These two need a layered grammar, and `plateaus` a fixed tree.

/// (sentences, L): the share of the nodes at each depth whose words some symbol of that depth derives.
/// A mask or a missing word makes the nodes above it invalid, and a word too many the root. Where trees
/// vary, a depth below the root has the greatest share of the words that lie in such pieces, without overlap.
Buffer<double> valid_nodes(const Scorer& scorer, const Sentences& sentences, int threads = 0);

/// For each height from 0 to L, the entropy of the last word, given the other words under its ancestor of
/// that height. It is summed exactly where no body has two heads and the sum is short enough; otherwise the
/// exact entropies are averaged over `draws.samples` contexts.
std::vector<Estimate> plateaus(const Scorer& scorer, const Draws& draws);

}  // namespace randlang::inference
