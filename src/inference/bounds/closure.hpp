#pragma once

#include "inference/bounds/index.hpp"
#include "numeric/dispatch.hpp"

namespace randlang::inference::bounds {

/// The closure's columns are made in blocks of this many, and sums of this many floats go into a double.
inline constexpr int kClosureBlock = 32, kClosureRun = 8;

/// A row of a table, with the two factors by which it is added to a lower and an upper sum.
struct ScaledRow {
  const float* row;
  float low, high;
};

/// sums[head] += Σ weight · in[to], over the links of group first + head. Rows have kClosureBlock
/// entries.
RANDLANG_KERNEL(void, follow_links_kernel,
                (const Marginals::Links& links, std::size_t first, const float* in, std::span<double> sums));
/// Adds kClosureRun rows to both sums, whose size is a multiple of kClosureBlock.
RANDLANG_KERNEL(void, add_rows_kernel,
                (const ScaledRow* rows, std::span<double> lows, std::span<double> highs));

/// L = (I − q M)⁻¹ for one of the marginals, written out: L[a, b] is the expected number of nodes b on the
/// left or the right edge of the Bernoulli tree below a. The true L[a, b] is
///   at least  down · entry − under,   and at most  up · entry + over + leak · spread[b].
struct Closure {
  /// A `down` table has the rows of L, and an `up` table its columns.
  enum class Way { down, up };

  /// Refused before any work if it would not fit in memory.
  Closure(const Marginals& marginals, const Marginals::Links& links, double q, Way way, int threads);

  static void require_room(Symbol symbols);

  const float* row(Symbol symbol) const { return table.data() + symbol * stride; }

  Way way;
  std::size_t stride;
  Buffer<float> table;
  std::vector<double> spread;  ///< at least the sum of each column of L
  double row_sum;              ///< of L
  double down, under, up, over, leak = 0;
};

}  // namespace randlang::inference::bounds
