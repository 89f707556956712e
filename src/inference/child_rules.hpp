#pragma once

#include "inference/tables.hpp"

namespace randlang::inference {

/// The rules of a dense grammar, in float, as they apply to a child on one side. They make the child's vector
/// into a matrix: row its sibling, column its parent. A matrix's bits depend on that vector alone.
class ChildRules {
 public:
  ChildRules(const Tables& tables, Side side);

  /// The entries of a matrix, with its padding.
  const std::size_t size;

  /// Makes the matrices of `count` vectors. A pass `backwards` over the rules starts with those that a pass
  /// forwards left in cache.
  void apply(const float* children, std::size_t count, float* matrices, bool backwards = false) const;

  /// Points to the matrix of each word. All threads share these, and the first words to come keep theirs for
  /// good. Once the store is full, a new word gets null.
  void look_up(std::span<const Symbol> words, std::span<const float*> matrices) const;

 private:
  const DenseTables<float>& dense_;
  const std::size_t N_, panel_;
  Buffer<float> packed_;

  mutable std::mutex storing_;
  mutable Buffer<float> store_;
  mutable std::size_t stored_ = 0;
  mutable std::vector<const float*> by_word_;
};

}  // namespace randlang::inference
