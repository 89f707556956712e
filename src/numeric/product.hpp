#pragma once

#include <cstddef>
#include <span>

#include "numeric/dispatch.hpp"

namespace randlang {

/// How the terms of a product are joined: by their sum, or by keeping the largest.
enum class Semiring { sum, max };

/// The most columns of C that a product makes at a time.
template <class T>
constexpr std::size_t panel_columns(Isa isa) {
  return (isa == Isa::avx512 ? 4 * 64 : isa == Isa::avx2 ? 3 * 32 : 3 * 16) / sizeof(T);
}

/// C = A B, or C += A B, for small operands that are already in cache. Nothing is copied or packed.
/// The rows of B and C are contiguous, `columns` is a multiple of the vector length, and depth ≥ 1.
/// An entry's bits depend on its own row of A and column of B alone.
template <class T>
struct Product {
  std::size_t rows, columns, depth;
  const T* a;
  std::size_t a_row, a_step;  ///< A[i][k] is a[i · a_row + k · a_step]
  const T* b;
  std::size_t b_row;
  T* c;
  std::size_t c_row;
  bool add = false;
  Semiring semiring = Semiring::sum;  ///< `max` needs entries ≥ 0
  /// The inner dimension is `groups` runs of `depth`, with `a_gap` entries of padding in A after each run.
  std::size_t groups = 1, a_gap = 0;
  /// Two arrays laid out like B that will be needed next. They are fetched meanwhile, and never read.
  const T *next = nullptr, *also_next = nullptr;
  /// Whether B comes as whole panels, one after another, each of `depth` rows of b_row = panel_columns.
  bool packed = false;
  /// In place of `next`: any array that will be needed, which is fetched at an even pace.
  std::span<const T> ahead = {};
};

RANDLANG_KERNEL(void, float_product_kernel, (const Product<float>& product));
RANDLANG_KERNEL(void, double_product_kernel, (const Product<double>& product));

template <class T>
void multiply(const Product<T>& product) {
  if constexpr (sizeof(T) == sizeof(float)) {
    RANDLANG_DISPATCH(float_product_kernel)(product);
  } else {
    RANDLANG_DISPATCH(double_product_kernel)(product);
  }
}

}  // namespace randlang
