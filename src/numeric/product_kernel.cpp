#include "numeric/product.hpp"

#include <algorithm>
#include <array>

#include "numeric/product_tile.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang {
namespace {

constexpr int kMaxVectors = panel_columns<float>(kIsa) / kLanes<float>;
constexpr std::size_t kPanelBytes = 16 << 10;
constexpr std::size_t kLeadRows = 6;

std::uintptr_t address(const void* array) { return reinterpret_cast<std::uintptr_t>(array); }

// Where a tile prefetches: at one address for each row of B that it reads.
struct Fetch {
  std::uintptr_t address, step;
};

// Shares out Product::ahead among the tiles, by their arithmetic. Both numbers are bytes times 2^16.
struct Pace {
  std::uint64_t done, rate;
};

// A `Far` panel of B is too deep for the first level of cache, so the tile fetches its own rows ahead.
template <class T, Semiring Join, int Rows, int Vectors, bool Far>
[[gnu::always_inline]] inline void tile(const Product<T>& p, std::size_t first_row, const T* b, T* c,
                                        Fetch fetch) {
  const T* a = p.a + first_row * p.a_row;
  const std::size_t a_row = p.a_row, a_step = p.a_step, b_row = p.b_row, c_row = p.c_row;
  Vec<T> sum[Rows][Vectors]{};
  std::size_t groups = p.groups;
  do {
    const T* const end = b + p.depth * b_row;
    do {
      prefetch(fetch.address);
      fetch.address += fetch.step;
#pragma GCC unroll 4
      for (int line = 0; Far && line < Vectors * kVectorBytes; line += 64)
        prefetch<1>(address(b) + kLeadRows * b_row * sizeof(T) + line);
      add_outer_product<Join>(a, a_row, b, sum);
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

// A rectangle of equal tiles.
struct Patch {
  std::size_t row, tiles, column, panels;
  std::size_t turn = 0;  // how many tiles lie above it
};

template <class T, Semiring Join, int Rows, int Vectors, bool Far = false>
[[gnu::noinline]] void fill_patch(const Product<T>& p, const Patch& patch, Pace& pace) {
  std::size_t column = patch.column, t = 0, panel = 0;
  do {
    const T* const b = p.b + (p.packed ? column * p.depth : column);
    Fetch fetch;
    if (pace.rate > 0) {
      const std::uint64_t step = pace.rate * Rows * Vectors;
      fetch = {address(p.ahead.data()) + (pace.done >> 16), step >> 16};
      pace.done += step * p.depth * p.groups;
    } else {
      // Each tile fetches one column of vectors of one of the next arrays.
      const std::size_t turn = patch.turn + t;
      const T* const next = turn % 2 == 0 ? p.next : p.also_next;
      fetch = {address(b) + (next ? address(next) - address(p.b) : 0) + turn / 2 % Vectors * kVectorBytes,
               p.b_row * sizeof(T)};
    }
    const std::size_t row = patch.row + t * Rows;
    tile<T, Join, Rows, Vectors, Far>(p, row, b, p.c + row * p.c_row + column, fetch);
    if (++t < patch.tiles) continue;
    t = 0;
    ++panel;
    column += Vectors * kLanes<T>;
  } while (panel < patch.panels);
}

template <class T, Semiring Join, int Vectors, bool Far, std::size_t... Row>
constexpr auto patches_by_height(std::index_sequence<Row...> /*rows*/) {
  return std::array{&fill_patch<T, Join, Row + 1, Vectors, Far>...};
}

// All rows of some panels. A tile of very few sums waits on its own results, so the tiles share the rows
// evenly.
template <class T, Semiring Join, int Vectors, bool Far>
[[gnu::always_inline]] inline void fill_panels(const Product<T>& p, std::size_t column, std::size_t panels,
                                               Pace& pace) {
  constexpr std::size_t kRows = tile_rows(Vectors);
  static constexpr auto kPatches =
      patches_by_height<T, Join, Vectors, Far>(std::make_index_sequence<kRows>());
  if (p.rows <= kRows) return kPatches[p.rows - 1](p, {0, 1, column, panels}, pace);
  const std::size_t tiles = (p.rows + kRows - 1) / kRows;
  std::size_t low = kRows;
  while (low * tiles > p.rows) --low;
  const std::size_t high = p.rows - low * tiles;
  if (high == 0) return kPatches[low - 1](p, {0, tiles, column, panels}, pace);
  // Both heights pass over a few panels while those are in the first level of cache.
  const std::size_t bytes = p.depth * p.groups * Vectors * kVectorBytes;
  const std::size_t few = bytes * panels <= kPanelBytes ? panels : 4 * bytes <= kPanelBytes ? 4 : 1;
  for (std::size_t done = 0; done < panels; done += few, column += few * Vectors * kLanes<T>) {
    const std::size_t count = std::min(few, panels - done);
    kPatches[low](p, {0, high, column, count}, pace);
    kPatches[low - 1](p, {high * (low + 1), tiles - high, column, count, high}, pace);
  }
}

template <class T, Semiring Join, bool Far = false>
void panels(const Product<T>& p) {
  if (p.rows == 0) return;
  Pace pace{0, 0};
  if (!p.ahead.empty()) {
    const auto steps = static_cast<std::int64_t>(p.rows * p.columns / kLanes<T> * p.depth * p.groups);
    pace.rate = static_cast<std::int64_t>(0x1p16 * sizeof(T) * std::ssize(p.ahead) / steps);
  }
  std::size_t column = 0;
  // With one row, only a wide tile has enough sums to keep the processor busy.
  if (constexpr std::size_t kWide = 8 * kLanes<T>;
      Join == Semiring::sum && p.rows == 1 && p.columns >= kWide && !p.packed) {
    fill_patch<T, Semiring::sum, 1, 8>(p, {0, 1, 0, p.columns / kWide}, pace);
    column = p.columns / kWide * kWide;
  }
  std::size_t left = (p.columns - column) / kLanes<T>, full = left / kMaxVectors;
  if constexpr (kIsa == Isa::avx2 && Join == Semiring::sum) {
    // Three rows of four vectors take fewer loads than six rows of two.
    if (left > 0 && left % 4 == 0 && !p.packed)
      return fill_panels<T, Join, 4, Far>(p, column, left / 4, pace);
  }
  // A panel of one vector is slow, so the last two panels share what is left.
  const bool shared = full > 0 && left % kMaxVectors == 1;
  full -= shared;
  if (full > 0) fill_panels<T, Join, kMaxVectors, Far>(p, column, full, pace);
  column += full * kMaxVectors * kLanes<T>;
  left -= full * kMaxVectors;
  if (kMaxVectors > 3 && left % 2 == 1 && left > 1) {
    fill_panels<T, Join, 3, Far>(p, column, 1, pace);
    column += 3 * kLanes<T>;
    left -= 3;
  }
  if (left > 1) fill_panels<T, Join, 2, Far>(p, column, left / 2, pace);
  if (left == 1) fill_panels<T, Join, 1, Far>(p, column, 1, pace);
}

template <class T>
void panels(const Product<T>& p) {
  if (p.semiring == Semiring::max) return panels<T, Semiring::max>(p);
  if constexpr (kIsa == Isa::avx2) {
    const bool far = p.depth * p.groups * 4 * kVectorBytes > kPanelBytes;
    if (far && !p.packed) return panels<T, Semiring::sum, true>(p);
  }
  panels<T, Semiring::sum>(p);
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
