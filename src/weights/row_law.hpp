#pragma once

#include <algorithm>
#include <array>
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
  /// The uniforms stay 2^−53 from 0 and 1, and so the normals behind the Gamma variates stay below this.
  static constexpr double kLargestNormal = 8.3;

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

  /// A group's edges come from one Gamma variate more than their number.
  struct Group {
    int edges;
    int exponentials;  ///< the leading variates of shape 1; a later one is drawn like the other shapes
    std::uint64_t first_gamma;
    std::array<double, kGroup + 1> shapes;
  };
  Group group_from(int first) const {
    Group group{std::min(kGroup, blocks - first), 0, std::uint64_t{8} * (first / kGroup), {}};
    for (int s = 0; s < group.edges; ++s) group.shapes[s] = step_to(first + s);
    group.shapes[group.edges] = step_past(first + group.edges - 1);
    while (group.exponentials <= group.edges && group.shapes[group.exponentials] == 1) ++group.exponentials;
    return group;
  }
};

/// An order statistic, as the probabilities that a normal lies above and below it. Both are kept because
/// either may be tiny. Edge `blocks` is {1, 0}.
struct Edge {
  double above, below;
};

}  // namespace randlang
