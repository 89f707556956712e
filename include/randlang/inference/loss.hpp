#pragma once

#include <span>
#include <vector>

#include "randlang/inference/scorer.hpp"

namespace randlang::inference {

/// Entry k is for the token, a word or the end, that follows the first k words of a sentence.
/// The curve stops where no sampled sentence reaches.
struct LossCurve {
  std::vector<double> loss;         ///< the mean of −log P(token | those words), in nats
  std::vector<double> error;        ///< its standard error; NaN for a single sentence
  std::vector<std::int64_t> count;  ///< the sentences that reach so far
};

/// The least loss that any model can have, for contexts of 0 to `context` words, estimated on the sentences
/// of a request. `scorer` is that of `source`.
LossCurve best_loss(const Source& source, const Scorer& scorer, std::size_t context, const Request& request);

/// KL(truth ‖ model) for each row of `columns` entries. `log_truth` holds log probabilities, and `logits` a
/// model's scores, which need no normalising. A row of truth that is all −∞ gives NaN.
Buffer<double> kl_divergence(std::span<const double> log_truth, std::span<const double> logits,
                             std::size_t columns, int threads = 0);

}  // namespace randlang::inference
