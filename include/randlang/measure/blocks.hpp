#pragma once

#include <vector>

#include "randlang/measure/tally.hpp"

namespace randlang {

inline constexpr int kMaxBlockLength = 64;

/// Counts the blocks of 1 to `longest` consecutive symbols in a stream. No block crosses the end of a
/// sentence.
class BlockCounts {
 public:
  /// Symbols lie below `bound`, or anywhere if that is 0. `expected` is about how many will come.
  explicit BlockCounts(int longest, Symbol bound = 0, double expected = 0);

  /// Continues the current sentence. A book can be one sentence, given in parts.
  void add(std::span<const Symbol> symbols);
  /// Whole sentences: sentence i ends before symbols[ends[i]], and the last one ends with the span.
  void add_sentences(std::span<const Symbol> symbols, std::span<const std::size_t> ends);

  /// The blocks of length k. For k = 1 these are the symbols, with their Heaps curve and counts.
  const Tally& blocks(int k) const;
  /// H(k) = −(1/k) Σ P log P, corrected for bias. Refused if the stream is too short for k.
  double entropy(int k) const;
  /// H(k) against k, for as long as the stream is long enough.
  Curve entropies() const;

 private:
  void extend(std::span<const Symbol> symbols);

  std::vector<Tally> blocks_;
  std::vector<Tally::Id> last_;     // for each length, the block that ended at the latest symbol
  std::vector<std::uint8_t> runs_;  // for each new symbol, the longest block that ends there
  std::size_t run_ = 0;
};

}  // namespace randlang
