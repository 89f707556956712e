#pragma once

#include "inference/bounds/index.hpp"
#include "numeric/dispatch.hpp"

namespace randlang::inference::bounds {

/// A table's rows are padded to a multiple of the first, and sums of so many floats go into a double.
inline constexpr int kClosureBlock = 64, kClosureRun = 8;

/// A row of a table, with the two factors by which it is added to a lower and an upper sum.
struct ScaledRow {
  const float* row;
  float low, high;
};

/// Adds kClosureRun rows to both sums, whose size is a multiple of kClosureBlock.
RANDLANG_KERNEL(void, add_rows_kernel,
                (const ScaledRow* rows, std::span<double> lows, std::span<double> highs));

/// L = (I − q M)⁻¹ for one of the marginals, written out: L[a, b] is the expected number of nodes b on the
/// left or the right edge of the Bernoulli tree below a. The table leaves out I. The true entry is
///   at least  down · entry − under,   and at most  up · entry + over + leak · spread[b].
struct Closure {
  /// A `down` table has the rows of L, and an `up` table its columns.
  enum class Way { down, up };
  /// A larger table is made in floats, which takes half the time and a third of the memory.
  static constexpr Symbol kMostInDoubles = 4096;

  /// Refused before any work if it would not fit in memory.
  Closure(const Marginals& marginals, const Marginals::Links& links, double q, Way way, int threads,
          Symbol most_in_doubles = kMostInDoubles);

  static void require_room(Symbol symbols);

  const float* row(Symbol symbol) const { return table.data() + symbol * stride; }

  Way way;
  std::size_t stride;
  Buffer<float> table;
  std::vector<double> spread;  ///< at least the sum of each column of L
  double row_sum;              ///< of L
  double down, under, up, over, leak;
};

}  // namespace randlang::inference::bounds
