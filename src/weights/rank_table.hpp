#pragma once

#include <atomic>

#include "numeric/lazy.hpp"
#include "randlang/numeric/memory.hpp"
#include "weights/row_law.hpp"

namespace randlang {

/// The outcomes of HeaviestRows for the first ranks of every row, which spare a draw its permutation. The
/// table is large, so it is made only once draws have spent about as long on permutations as it costs.
class RankTable {
 public:
  static constexpr std::uint64_t kMostEntries = 1 << 24;

  /// It holds at most so many `blocks` of a row.
  RankTable(const RowLaw& law, Symbol heads, int blocks);

  /// How many of each row it holds.
  std::uint64_t ranks() const { return ranks_; }
  /// By head and rank − 1. Null until the table is made.
  const std::uint32_t* outcomes() const {
    const Buffer<std::uint32_t>* const made = outcomes_.if_made();
    return made ? made->data() : nullptr;
  }
  /// Notes draws that the table would have served, and makes it when it is due. Other threads draw on.
  void count_misses(std::uint64_t draws);

 private:
  Buffer<std::uint32_t> make() const;

  RowLaw law_;
  Symbol heads_;
  std::uint64_t ranks_;
  std::atomic<std::uint64_t> misses_ = 0;
  Lazy<Buffer<std::uint32_t>> outcomes_;
};

}  // namespace randlang
