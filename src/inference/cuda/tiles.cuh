#pragma once

// Products of 16 × 16 tiles on tensor cores, in float or double. A warp holds a tile: lane 4g + t has
// columns 4t to 4t + 3 of rows 2g and 2g + 1. Every product is A Bᵀ, so its result is laid out as its
// operands.
//
// A float is split into two bfloat16, which keep its range and 16 of its bits, and three products of those
// make one that is right to 3 × 10⁻⁵ at worst and to about 4 × 10⁻⁶ as a rule. TF32 would be off by 10⁻³.

#include <cstdint>
#include <type_traits>

#include "inference/cuda/card.cuh"

namespace randlang::inference::cuda {

inline constexpr int kSide = 16;

template <class T>
struct alignas(4 * sizeof(T)) Four {
  T at[4];
};

template <class T>
struct Tile {
  Four<T> rows[2];
};

struct alignas(16) Halves {
  std::uint32_t high[2], low[2];
};

/// Four numbers as tensor cores take them.
template <class T>
using Quad = std::conditional_t<std::is_same_v<T, float>, Halves, Four<double>>;

template <class T>
struct Operand {
  Quad<T> rows[2];
};

/// The first of this lane's rows, and of its columns.
__device__ inline int own_row() { return lane() / 4 * 2; }
__device__ inline int own_column() { return lane() % 4 * 4; }

template <class T>
__device__ Four<T>& four(T* place) {
  return *reinterpret_cast<Four<T>*>(place);
}
template <class T>
__device__ const Four<T>& four(const T* place) {
  return *reinterpret_cast<const Four<T>*>(place);
}

/// The tile of a matrix that starts at `corner`. Rows from `rows` on are 0.
template <class T>
__device__ Tile<T> load(const T* corner, std::size_t stride, int rows) {
  Tile<T> tile{};
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    if (own_row() + i < rows) tile.rows[i] = four(corner + (own_row() + i) * stride + own_column());
  }
  return tile;
}

/// The transpose of that tile.
template <class T>
__device__ Tile<T> load_turned(const T* corner, std::size_t stride, int rows) {
  using Two = std::conditional_t<std::is_same_v<T, float>, float2, double2>;
  Tile<T> tile;
#pragma unroll
  for (int j = 0; j < 4; ++j) {
    Two two{};
    if (own_column() + j < rows)
      two = *reinterpret_cast<const Two*>(corner + (own_column() + j) * stride + own_row());
    tile.rows[0].at[j] = two.x;
    tile.rows[1].at[j] = two.y;
  }
  return tile;
}

__device__ inline Four<double> split(const Four<double>& values) { return values; }

__device__ inline Halves split(const Four<float>& values) {
  const auto pack = [](float first, float second) {
    std::uint32_t both;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(both) : "f"(second), "f"(first));
    return both;
  };
  Halves halves;
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    const float first = values.at[2 * i], second = values.at[2 * i + 1];
    const std::uint32_t high = halves.high[i] = pack(first, second);
    halves.low[i] = pack(first - __uint_as_float(high << 16), second - __uint_as_float(high & 0xffff0000));
  }
  return halves;
}

template <class T>
__device__ Operand<T> split(const Tile<T>& tile) {
  return {{split(tile.rows[0]), split(tile.rows[1])}};
}

/// sum += a bᵀ.
__device__ inline void add_product(Tile<double>& sum, const Operand<double>& a, const Operand<double>& b) {
#pragma unroll
  for (int step = 0; step < 16; ++step) {
    const int i = step % 2, j = step / 2 % 2, k = step / 4;
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(sum.rows[i].at[j]), "+d"(sum.rows[i].at[j + 2])
        : "d"(a.rows[i].at[k]), "d"(b.rows[j].at[k]));
  }
}

// Tensor cores round their sums towards 0, which would pile up. So each product starts from 0.
__device__ inline void add_product(Tile<float>& sum, const Operand<float>& a, const Operand<float>& b) {
  using Two = std::uint32_t[2];
#pragma unroll
  for (int j = 0; j < 2; ++j) {
    float part[4] = {};
    const auto add = [&](const Two& upper, const Two& lower, const Two& other) {
      asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
          "{%0, %1, %2, %3};"
          : "+f"(part[0]), "+f"(part[1]), "+f"(part[2]), "+f"(part[3])
          : "r"(upper[0]), "r"(lower[0]), "r"(upper[1]), "r"(lower[1]), "r"(other[0]), "r"(other[1]));
    };
    add(a.rows[0].low, a.rows[1].low, b.rows[j].high);
    add(a.rows[0].high, a.rows[1].high, b.rows[j].low);
    add(a.rows[0].high, a.rows[1].high, b.rows[j].high);
#pragma unroll
    for (int i = 0; i < 4; ++i) sum.rows[i / 2].at[j + i % 2 * 2] += part[i];
  }
}

/// M × N tiles of a product, held by one warp.
template <class T, int M, int N>
struct Sums {
  Tile<T> tiles[M][N] = {};

  /// Adds 16 terms to every entry. a(i) and b(j) give the operands that start at rows i and j.
  template <class A, class B>
  __device__ void add(const A& a, const B& b) {
    Operand<T> right[N];
#pragma unroll
    for (int j = 0; j < N; ++j) right[j] = b(kSide * j);
#pragma unroll
    for (int i = 0; i < M; ++i) {
      const Operand<T> left = a(kSide * i);
#pragma unroll
      for (int j = 0; j < N; ++j) add_product(tiles[i][j], left, right[j]);
    }
  }

  /// Calls visit(row, column, four entries) for this lane's part of the first rows and columns.
  template <class Visit>
  __device__ void each(int rows, int columns, const Visit& visit) const {
#pragma unroll
    for (int i = 0; i < 2 * M; ++i) {
#pragma unroll
      for (int j = 0; j < N; ++j) {
        const int row = i / 2 * kSide + own_row() + i % 2, column = kSide * j + own_column();
        if (row < rows && column < columns) visit(row, column, tiles[i / 2][j].rows[i % 2]);
      }
    }
  }
};

}  // namespace randlang::inference::cuda
