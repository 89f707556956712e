#pragma once

#include <span>
#include <vector>

#include "randlang/inference/bounds.hpp"
#include "randlang/numeric/estimate.hpp"
#include "randlang/numeric/progress.hpp"

namespace randlang::inference {

/// Entry k is for the token, a word or the end, that follows the first k words of a sentence.
/// The curve stops where no sampled sentence reaches.
struct LossCurve {
  std::vector<double> loss;         ///< the mean of −log P(token | those words), in nats
  std::vector<double> error;        ///< as loss_error gives it, plus half the mean width of any bounds
  std::vector<std::int64_t> count;  ///< the sentences that reach so far
};

/// The least loss that any model can have, for contexts of 0 to `context` words, estimated on the sentences
/// of a request. `scorer` is that of `source`.
LossCurve best_loss(const Source& source, const Scorer& scorer, std::size_t context, const Request& request,
                    const Progress& progress = {});
LossCurve best_loss(const Source& source, const SentenceScorer& scorer, std::size_t context,
                    const Request& request, const Progress& progress = {});

/// The error of a mean loss, such that ±2 of it covers the truth. The standard error, from `samples`
/// independent ones, is widened by Student's t. A cold language owes much of its loss to tokens too rare to
/// be among the `tokens` scored, so the error also allows for one of those. NaN for a single sample.
double loss_error(double standard_error, double samples, double tokens, Symbol words);

/// The mean of the losses of consecutive windows of `context` targets. Neighbours can share a sentence, so
/// the samples are √n runs of them, or five long runs if those show a larger error, as when a sentence spans
/// several short ones. If the losses lie within bounds, `widths` has theirs, and the error grows by half
/// their mean.
Estimate mean_window_loss(std::span<const double> losses, std::size_t context, Symbol words,
                          std::span<const double> widths = {});

/// Totals over scored sentences. `words` and `log_prob` leave out the impossible ones.
struct Totals {
  std::int64_t sentences = 0, impossible = 0, words = 0;
  double log_prob = 0;

  void add(std::span<const std::int64_t> lengths, std::span<const double> log_probs);
  double bits() const;
  /// In nats a token, or NaN without tokens. With `ends`, the end of each sentence is a token too.
  double loss(bool ends) const;
  double perplexity(bool ends) const;
};

/// KL(truth ‖ model) for each row of `columns` entries. `log_truth` holds log probabilities, and `logits` a
/// model's scores, which need no normalising. A row of truth that is all −∞ gives NaN.
Buffer<double> kl_divergence(std::span<const double> log_truth, std::span<const double> logits,
                             std::size_t columns, int threads = 0);

}  // namespace randlang::inference
