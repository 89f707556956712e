#include "numeric/product.hpp"
#include "numeric/simd.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang {
namespace {

// A tile of C stays in registers, beside one row of B and one entry of A.
constexpr int kMaxVectors = panel_columns<float>(kIsa) / kLanes<float>;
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

// Steps to the next row of C. Hiding the result stops the compiler from working out the address of every
// vector of a tile beforehand, and spilling them, which costs a tenth of a shallow product.
template <class T>
[[gnu::always_inline]] inline void next_row(T*& row, std::size_t stride) {
  row += stride;
  asm volatile("" : "+r"(row));
}

template <class T, Semiring Join, int Rows, int Vectors>
[[gnu::always_inline]] inline void tile(const Product<T>& p, const T* a, const T* b, T* c,
                                        std::uintptr_t ahead) {
  const std::size_t a_row = p.a_row, a_step = p.a_step, b_row = p.b_row, c_row = p.c_row;
  Vec<T> sum[Rows][Vectors]{};
  std::size_t groups = p.groups;
  do {
    const T* const end = b + p.depth * b_row;
    do {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie past every array
      __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(b) + ahead), 0, 2);
      Vec<T> row[Vectors];
#pragma GCC unroll 8
      for (int v = 0; v < Vectors; ++v) row[v] = load(b + v * kLanes<T>);
#pragma GCC unroll 8
      for (int i = 0; i < Rows; ++i) {
        const Vec<T> factor = splat(a[i * a_row]);
#pragma GCC unroll 8
        for (int v = 0; v < Vectors; ++v) sum[i][v] = join<Join>(factor, row[v], sum[i][v]);
      }
      a += a_step;
      b += b_row;
    } while (b != end);
    a += p.a_gap;
  } while (--groups > 0);
  // C comes in last: small terms added one by one to a large sum would be rounded away.
  if (p.add) {
    const T* from = c;
#pragma GCC unroll 8
    for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 8
      for (int v = 0; v < Vectors; ++v) sum[i][v] = join<Join>(sum[i][v], load(from + v * kLanes<T>));
      next_row(from, c_row);
    }
  }
#pragma GCC unroll 8
  for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 8
    for (int v = 0; v < Vectors; ++v) store(c + v * kLanes<T>, sum[i][v]);
    next_row(c, c_row);
  }
}

template <class T>
std::uintptr_t distance(const Product<T>& p, const T* next) {
  return next ? reinterpret_cast<std::uintptr_t>(next) - reinterpret_cast<std::uintptr_t>(p.b) : 0;
}

// The last `rows` rows of one panel of columns, in tiles of Rows and then in smaller ones.
template <class T, Semiring Join, int Vectors, int Rows = tile_rows(Vectors)>
[[gnu::noinline]] void panel(const Product<T>& p, std::size_t column, std::size_t rows) {
  // A tile of very few sums waits on its own results, so the last two tiles share the rows.
  const auto leaves_few = [&] { return Rows > 3 && rows > Rows && (rows - Rows) * Vectors < 8; };
  const T* const b = p.b + (p.packed ? column * p.depth : column);
  for (; rows >= Rows && !leaves_few(); rows -= Rows) {
    const std::size_t i = p.rows - rows;
    // Each tile fetches one column of vectors of one of the next arrays.
    const std::size_t turn = i / tile_rows(Vectors);
    const T* const next = turn % 2 == 0 ? p.next : p.also_next;
    const std::uintptr_t ahead = distance(p, next) + turn / 2 % Vectors * kVectorBytes;
    tile<T, Join, Rows, Vectors>(p, p.a + i * p.a_row, b, p.c + i * p.c_row + column, ahead);
  }
  if constexpr (Rows > 1) {
    if (rows > 0) panel<T, Join, Vectors, Rows - 1>(p, column, rows);
  }
}

// With one or two rows, only a wide tile has enough sums to keep the processor busy. Returns the columns
// done.
template <class T, int Rows, int Vectors>
std::size_t wide_tiles(const Product<T>& p, std::size_t column) {
  for (; column + Vectors * kLanes<T> <= p.columns; column += Vectors * kLanes<T>) {
    tile<T, Semiring::sum, Rows, Vectors>(p, p.a, p.b + column, p.c + column, distance(p, p.next));
  }
  return column;
}

template <class T, Semiring Join>
void panels(const Product<T>& p) {
  std::size_t column = 0;
  if (Join == Semiring::sum && p.rows <= 2 && !p.packed) {
    column = p.rows == 2 ? wide_tiles<T, 2, 4>(p, 0) : wide_tiles<T, 1, 4>(p, wide_tiles<T, 1, 8>(p, 0));
  }
  while (column < p.columns) {
    // A panel of one vector is slow, so the last two panels share what is left.
    const std::size_t left = (p.columns - column) / kLanes<T>;
    const std::size_t vectors = left <= kMaxVectors       ? left
                                : left == kMaxVectors + 1 ? kMaxVectors - 1
                                                          : kMaxVectors;
    if (vectors == 1) {
      panel<T, Join, 1>(p, column, p.rows);
    } else if (vectors == 2) {
      panel<T, Join, 2>(p, column, p.rows);
    } else if (vectors == 3) {
      panel<T, Join, 3>(p, column, p.rows);
    } else {
      panel<T, Join, kMaxVectors>(p, column, p.rows);
    }
    column += vectors * kLanes<T>;
  }
}

template <class T>
void panels(const Product<T>& p) {
  p.semiring == Semiring::sum ? panels<T, Semiring::sum>(p) : panels<T, Semiring::max>(p);
}

}  // namespace

template <>
void float_product_kernel<kIsa>(const Product<float>& product) {
  panels(product);
}

template <>
void double_product_kernel<kIsa>(const Product<double>& product) {
  panels(product);
}

}  // namespace randlang
RANDLANG_KERNELS_END
