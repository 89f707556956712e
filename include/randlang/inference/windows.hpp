#pragma once

#include <memory>
#include <span>

#include "randlang/inference/scorer.hpp"

namespace randlang::inference {

/// Exact predictions within windows of a stream: sentences laid end to end, each followed by the token
/// words(). A window opens at a random token, as in the training of a language model, and so mostly inside a
/// sentence whose start is not seen. Any thread may use it, and no result depends on the number of threads.
class WindowScorer {
 public:
  /// The language must be one that can be sampled, with the local measure and next-token probabilities.
  explicit WindowScorer(const Language& language);
  explicit WindowScorer(const RuleLanguage& language);

  /// For each token of each row of `width`, log P(token | the tokens before it in its row).
  /// From an impossible token on, a row is −∞.
  Buffer<double> log_probs(std::span<const std::int32_t> rows, std::size_t width, int threads = 0) const;

 private:
  struct Data;
  std::shared_ptr<Data> data_;
};

}  // namespace randlang::inference
