#pragma once

#include <cstdint>
#include <map>
#include <span>

#include "randlang/language/corpus.hpp"
#include "randlang/measure/curve.hpp"

namespace randlang {

/// Counts pairs of words: in a table of all pairs where that is small, and otherwise by hashing. Unlike a
/// Tally it keeps neither ids nor order, so it needs a quarter of the memory, and one access to it for each
/// pair.
class PairCounts {
 public:
  /// For about `expected` pairs.
  PairCounts(Symbol words, double expected);

  /// The words must be in range.
  void add(std::span<const Symbol> earlier, std::span<const Symbol> later);
  Curve spectrum() const;

 private:
  void add_hashed(std::span<const Symbol> earlier, std::span<const Symbol> later);
  void grow(std::size_t least);
  std::size_t home(std::uint64_t key) const;
  /// The slot that holds the key, or the empty one that it would take.
  std::size_t find(std::uint64_t key, std::size_t place) const;

  std::uint64_t words_;
  double expected_, total_ = 0;
  Buffer<std::uint16_t> table_;  // by key, which is earlier × words + later
  Buffer<std::uint64_t> slots_;  // key + 1 above count_bits_ of its count; 0 is empty
  int count_bits_, shift_ = 0;
  std::size_t distinct_ = 0;
  std::map<std::uint64_t, std::uint64_t> carries_;  // by key, what has passed the bits of a count
};

}  // namespace randlang
