#pragma once

// The inner step of a matrix product. A tile of C stays in registers, beside one row of B and one entry of A.

#include "numeric/product.hpp"
#include "numeric/simd.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang {
inline namespace RANDLANG_ISA_SPACE {

/// The most rows of a tile that is so many vectors wide.
constexpr int tile_rows(int vectors) {
  if (kIsa == Isa::avx512) return vectors == 4 ? 6 : 8;
  return vectors == 1 ? 8 : 12 / vectors;
}

template <Semiring Join, class V>
[[gnu::always_inline]] inline V join(V term, V sum) {
  if constexpr (Join == Semiring::sum) return term + sum;
  return term > sum ? term : sum;
}

template <Semiring Join, class V>
[[gnu::always_inline]] inline V join(V a, V b, V sum) {
  if constexpr (Join == Semiring::sum) return multiply_add(a, b, sum);
  return join<Join>(a * b, sum);
}

// GCC would load a vector again for each of a few uses.
template <class T>
[[gnu::always_inline]] inline Vec<T> load_once(const T* from) {
  Vec<T> v = load(from);
#if RANDLANG_VECTOR_BITS > 128
  asm("" : "+v"(v));
#endif
  return v;
}

// The shorter side of the tile waits in registers while the other passes.
template <Semiring Join, class T, int Rows, int Vectors>
[[gnu::always_inline]] inline void add_outer_product(const T* a, std::size_t a_row, const T* b,
                                                     Vec<T> (&sum)[Rows][Vectors]) {
  if constexpr (kIsa == Isa::avx2 && Rows > 1 && Rows < Vectors) {
    Vec<T> column[Rows];
#pragma GCC unroll 8
    for (int i = 0; i < Rows; ++i) column[i] = splat(a[i * a_row]);
#pragma GCC unroll 8
    for (int v = 0; v < Vectors; ++v) {
      const Vec<T> factor = load_once(b + v * kLanes<T>);
#pragma GCC unroll 8
      for (int i = 0; i < Rows; ++i) sum[i][v] = join<Join>(column[i], factor, sum[i][v]);
    }
  } else {
    Vec<T> row[Vectors];
#pragma GCC unroll 8
    for (int v = 0; v < Vectors; ++v)
      row[v] = Rows > 1 ? load_once(b + v * kLanes<T>) : load(b + v * kLanes<T>);
#pragma GCC unroll 8
    for (int i = 0; i < Rows; ++i) {
      const Vec<T> factor = splat(a[i * a_row]);
#pragma GCC unroll 8
      for (int v = 0; v < Vectors; ++v) sum[i][v] = join<Join>(factor, row[v], sum[i][v]);
    }
  }
}

/// Into the first or the second level of cache. The address may lie past every array.
template <int Level = 2>
[[gnu::always_inline]] inline void prefetch(std::uintptr_t address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 4 - Level);
}

// Steps to the next row of C. Hiding the result stops the compiler from working out the address of every
// vector of a tile beforehand, and spilling them, which costs a tenth of a shallow product.
template <class T>
[[gnu::always_inline]] inline void next_row(T*& row, std::size_t stride) {
  row += stride;
  asm volatile("" : "+r"(row));
}

}  // namespace RANDLANG_ISA_SPACE
}  // namespace randlang
RANDLANG_KERNELS_END
