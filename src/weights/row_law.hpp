#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "randlang/weights/rows.hpp"

namespace randlang {

/// The construction of random rows, which docs/seeds.md explains. It is frozen: stored seeds depend on it.
///
/// A row's K weights are ranked from 1, the heaviest. Block j holds the ranks from 2^j up to 2^(j+1). Its
/// first member, edge j, is an exact order statistic; the others are uniform in probability up to edge j + 1.
/// A keyed permutation takes ranks to columns.
struct RowLaw {
  /// Edges are drawn this many at a time, each group from the probability that the last one left.
  static constexpr int kGroup = 7;
  static constexpr int kMaxBlocks = 60;

  /// `lefts` × `lefts` pairs, or `lefts` single words. `sigma` is the standard deviation of a log weight.
  RowLaw(std::uint64_t seed, Symbol heads, Symbol lefts, bool pairs, double sigma);

  std::uint64_t key;    ///< head a has the key derive(key, a)
  std::uint64_t width;  ///< K
  bool pairs;
  double sigma;
  int blocks;
  std::uint64_t side;  ///< the permutation acts on side × side cells
  int rounds;

  std::uint64_t block_size(int j) const {
    return std::min(std::uint64_t{1} << j, width + 1 - (std::uint64_t{1} << j));
  }
  /// The shape of the Gamma step that leads to edge j, and of the one from it past the last rank.
  static double step_to(int j) { return static_cast<double>(std::uint64_t{1} << std::max(j - 1, 0)); }
  double step_past(int j) const { return static_cast<double>(width + 1 - (std::uint64_t{1} << j)); }
};

/// An order statistic, as the probabilities that a normal lies above and below it. Both are kept because
/// either may be tiny. Edge `blocks` is {1, 0}.
struct Edge {
  double above, below;
};

}  // namespace randlang
