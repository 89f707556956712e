#pragma once

#include "inference/model.hpp"

namespace randlang::inference {

/// Sums over the word rules of a dense model in plain doubles, which are several times as fast as Wide.
/// Each call returns false if underflow may have mattered, or if the model is a list.
class DenseLexicon {
 public:
  explicit DenseLexicon(const Model& model);

  /// For every head, Σ weight(head → word) · likelihood(word), with the bits of that sum in Wide.
  bool heads(std::span<const Entry> words, std::vector<Entry>& out) const;
  /// Multiplies the value of each word by Σ outside(head) · weight(head → word), unless it returns false.
  bool emit(std::span<const Entry> outside, std::span<Entry> words) const;

 private:
  std::size_t symbols_;
  Buffer<double> weights_;  // (words, symbols)
};

}  // namespace randlang::inference
