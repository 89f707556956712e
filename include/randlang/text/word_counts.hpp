#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "randlang/measure/blocks.hpp"

namespace randlang {

/// What is counted on one stream of tokens: a book, or a sampled corpus that stands beside it.
class WordCounts {
 public:
  /// Blocks are counted among the first `block_tokens` tokens alone, since their number grows with the text.
  WordCounts(int block_length, std::uint64_t block_tokens);

  void add(std::span<const Symbol> tokens);

  const Tally& words() const { return words_; }
  /// The ids of words(), most frequent first, and in order of first use where counts are equal.
  std::vector<Tally::Id> by_rank() const;
  /// The counts in falling order.
  std::vector<std::uint64_t> ranked_counts() const;

  /// The tokens among which blocks were counted.
  std::uint64_t block_tokens() const { return blocks_.blocks(1).total(); }
  /// H(k) in nats per token, for the k at which the text is long enough to estimate it.
  Curve block_entropies() const { return blocks_.entropies(); }
  /// H(k) of the observed frequencies, for every k. It errs low, and by much where most blocks occur once.
  Curve observed_block_entropies() const;

 private:
  int block_length_;
  std::uint64_t block_limit_;
  Tally words_;
  BlockCounts blocks_;
};

}  // namespace randlang
