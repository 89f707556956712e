#pragma once

// The step that the chart by halves takes most often: a child's matrix meets a few of its siblings. The
// products are so small that the dispatch of a general one would cost as much as their arithmetic.

#include <algorithm>
#include <array>

#include "inference/vectors.hpp"
#include "numeric/product_tile.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang::inference {
inline namespace RANDLANG_ISA_SPACE {

/// Splits that share a child. Every vector and matrix stands for itself times 4 to its power.
struct Splits {
  const float* matrix;  ///< the child's: row its sibling, column its parent
  std::int64_t power;
  const float* siblings;
  const std::int64_t* sibling_powers;
  float* sums;  ///< the parents', each at the power of its heaviest split so far
  std::int64_t* sum_powers;
  std::size_t stride;  ///< from one sum to the next, in sums
  const float* next;   ///< the matrix that will follow
};

/// Adds splits to their parents' sums, for vectors of N entries that are padded to `width`.
class SplitAdder {
 public:
  /// The most splits at a time.
  static constexpr std::size_t kMostSplits = 64;

  SplitAdder(std::size_t N, std::size_t width) : N_(N), width_(width) {
    const std::size_t vectors = width / kLanes<float>, panels = (vectors + kWidest - 1) / kWidest;
    const std::size_t narrow = vectors / panels, wide = vectors % panels;
    wide_ = {tiles_for<false>(narrow + 1), 0, wide};
    narrow_ = {panels == 1 ? tiles_for<true>(narrow) : tiles_for<false>(narrow),
               wide * (narrow + 1) * kLanes<float>, panels - wide};
    const std::uint32_t most = tile_rows(static_cast<int>(narrow + (wide > 0)));
    for (std::uint32_t count = 1; count <= kMostSplits; ++count) {
      const std::uint32_t tiles = (count + most - 1) / most;
      cuts_[count] = {count / tiles, kWholeShare / tiles};
    }
  }

  [[gnu::always_inline]] void add(const Splits& splits, std::uint32_t count) const {
    Fetch fetch{reinterpret_cast<std::uintptr_t>(splits.next), cuts_[count].share};
    for (std::uint32_t first = 0, rows = 0; first < count; first += rows) {
      rows = cuts_[count - first].rows;
      if (wide_.count > 0) wide_.tiles[rows - 1](*this, splits, first, wide_, fetch);
      narrow_.tiles[rows - 1](*this, splits, first, narrow_, fetch);
    }
  }

 private:
  static constexpr int kWidest = kIsa == Isa::baseline ? 3 : 4;
  static constexpr std::uint32_t kWholeShare = 256;

  /// How splits are cut into tiles: the rows of the first, and each one's share in fetching the next matrix.
  struct Cut {
    std::uint32_t rows, share;
  };
  struct Fetch {
    std::uintptr_t address;
    std::uint32_t share;
  };
  struct Panels;
  using Tile = void (*)(const SplitAdder&, const Splits&, std::size_t first, const Panels&, Fetch&);
  /// Neighbouring runs of columns of one width.
  struct Panels {
    const Tile* tiles;  // by their rows
    std::size_t column, count;
  };

  // x ≥ 0 is divided by a power of 4 in its bits, which leaves the multipliers to the products. What falls
  // below the range becomes subnormal or 0.
  static std::int32_t exponent_bits(std::int64_t power) {
    return static_cast<std::int32_t>(std::min<std::int64_t>(2 * power, 255) << 23);
  }
  [[gnu::always_inline]] static Floats lowered(Floats x, std::int32_t bits) {
    using Bits = Vec<std::int32_t>;
    return reinterpret_cast<Floats>(larger(reinterpret_cast<Bits>(x) - bits, Bits{}));
  }

  // `Whole` says that one panel holds every column.
  template <int Rows, int Vectors, bool Whole>
  static void tile(const SplitAdder& adder, const Splits& splits, std::size_t first, const Panels& panels,
                   Fetch& fetch) {
    constexpr int kColumns = Vectors * kLanes<float>, kBytes = Vectors * kVectorBytes;
    // Too few sums would wait on their own results, so several sets take the rows of the matrix in turns.
    constexpr int kTurns = Rows * Vectors <= 2 ? 4 : Rows * Vectors <= 6 ? 2 : 1;
    // Small matrices are seldom far away, and a small tile has no loads to spare for them.
    constexpr int kFetched = Whole && kBytes <= 128 ? (kTurns == 1 ? 64 : 0) : kBytes;
    const std::size_t width = Whole ? kColumns : adder.width_, stride = splits.stride;

    std::int32_t old_bits[Rows], new_bits[Rows];
#pragma GCC unroll 8
    for (int i = 0; i < Rows; ++i) {
      std::int64_t& power = splits.sum_powers[(first + i) * stride];
      const std::int64_t excess = splits.power + splits.sibling_powers[first + i] - power;
      const std::int64_t rise = excess & ~(excess >> 63);  // std::max would become a branch, and a poor guess
      old_bits[i] = exponent_bits(rise);
      new_bits[i] = exponent_bits(rise - excess);
      if (Whole || &panels == &adder.narrow_) power += rise;
    }

    std::uintptr_t ahead = fetch.address;
    const std::uint32_t pace = std::min<std::uint32_t>(kFetched, kBytes * fetch.share / kWholeShare);
    for (std::size_t panel = 0; panel < (Whole ? 1 : panels.count); ++panel) {
      const std::size_t column = Whole ? 0 : panels.column + panel * kColumns;
      const float *a = splits.siblings + first * width,
                  *b = splits.matrix + column, *const end = a + adder.N_;
      Floats sums[kTurns][Rows][Vectors]{};
      do {
#pragma GCC unroll 4
        for (int turn = 0; turn < kTurns; ++turn, ++a, b += width, ahead += pace) {
#pragma GCC unroll 4
          for (int line = 0; line < kFetched; line += 64) prefetch(ahead + line);
          add_outer_product<Semiring::sum>(a, width, b, sums[turn]);
        }
      } while (end - a >= kTurns);
      for (; kTurns > 1 && a < end; ++a, b += width) add_outer_product<Semiring::sum>(a, width, b, sums[0]);

      float* to = splits.sums + first * stride * width + column;
#pragma GCC unroll 8
      for (int i = 0; i < Rows; ++i, next_row(to, stride * width)) {
#pragma GCC unroll 8
        for (int v = 0; v < Vectors; ++v) {
          Floats sum = sums[0][i][v];
          if constexpr (kTurns > 1) sum += sums[1][i][v];
          if constexpr (kTurns > 2) sum += sums[2][i][v] + sums[3][i][v];
          float* const place = to + v * kLanes<float>;
          store(place, lowered(sum, new_bits[i]) + lowered(load(place), old_bits[i]));
        }
      }
    }
    fetch.address = ahead;
  }

  template <bool Whole, int Vectors, int... Row>
  static const Tile* tiles_of(std::integer_sequence<int, Row...> /*rows*/) {
    static constexpr std::array<Tile, sizeof...(Row)> kTiles{&tile<Row + 1, Vectors, Whole>...};
    return kTiles.data();
  }

  // Of several panels, none is narrower than two vectors.
  template <bool Whole, int Vectors = kWidest>
  static const Tile* tiles_for(std::size_t vectors) {
    if constexpr (Vectors > (Whole ? 1 : 2)) {
      if (vectors < Vectors) return tiles_for<Whole, Vectors - 1>(vectors);
    }
    return tiles_of<Whole, Vectors>(std::make_integer_sequence<int, tile_rows(Vectors)>());
  }

  std::size_t N_, width_;
  Panels wide_, narrow_;
  std::array<Cut, kMostSplits + 1> cuts_{};
};

}  // namespace RANDLANG_ISA_SPACE
}  // namespace randlang::inference
RANDLANG_KERNELS_END
