// The sum over all paths, by Floyd and Warshall's elimination of a block of symbols at a time. Nothing is
// subtracted, so even the lightest entry keeps its relative precision.

#include "inference/bounds/closure.hpp"

#include "inference/bounds/steps.hpp"
#include "numeric/product.hpp"
#include "randlang/numeric/error.hpp"

namespace randlang::inference::bounds {
namespace {

// The symbols eliminated at once, and the tile of one product.
constexpr std::size_t kPivots = 128, kTileRows = 48, kTileColumns = 192;
// Every link is at least this, so that no product is subnormal.
constexpr double kLeastLink = 1e-18;
// A path of k links has k times the error of one. Those longer than this are bounded by their total weight.
constexpr int kShortPath = 16;
constexpr double kStepsForProduct = 0.025;

// Takes a square of links to the sum over its paths, the empty ones too.
void sum_paths_in_block(std::span<double> square, std::size_t size) {
  for (std::size_t k = 0; k < size; ++k) {
    double* const pivot = &square[k * size];
    const double loops = 1 / (1 - std::exchange(pivot[k], 1));
    for (std::size_t j = 0; j < size; ++j) pivot[j] *= loops;
    for (std::size_t i = 0; i < size; ++i) {
      if (i == k) continue;
      const double to_pivot = std::exchange(square[i * size + k], 0);
      for (std::size_t j = 0; j < size; ++j) square[i * size + j] += to_pivot * pivot[j];
    }
  }
}

// Takes a square of links to the sum over its paths of one link or more.
template <class T>
void sum_paths(Buffer<T>& table, std::size_t size, int threads) {
  const auto parts = [&](std::size_t part) { return (size + part - 1) / part; };
  const auto symbols = static_cast<Symbol>(size);
  Meter* const meter = Meter::current();
  Steps::plan(meter, symbols, kStepsForProduct * size * size * size);
  Buffer<double> block;
  Buffer<T> onwards(kPivots * parts(kTileColumns) * kTileColumns);  // from the pivots, a tile after another
  for (std::size_t first = 0; first < size; first += kPivots) {
    const std::size_t pivots = std::min(kPivots, size - first);
    const auto copy_rows = [&](const T* from, std::size_t rows, std::size_t columns, auto* to) {
      for (std::size_t i = 0; i < rows; ++i) std::copy_n(from + i * size, columns, to + i * columns);
    };
    block.resize(pivots * pivots);
    copy_rows(&table[first * size + first], pivots, pivots, block.data());
    sum_paths_in_block(block, pivots);
    parallel_for(parts(kTileColumns), threads, [&](std::size_t tile, int /*worker*/) {
      const std::size_t column = tile * kTileColumns, columns = std::min(kTileColumns, size - column);
      Buffer<double> out(pivots * columns), sums(out.size());
      copy_rows(&table[first * size + column], pivots, columns, out.data());
      multiply<double>(
          {pivots, columns, pivots, block.data(), pivots, 1, out.data(), columns, sums.data(), columns});
      std::ranges::copy(sums, &onwards[pivots * column]);
    });
    parallel_for(parts(kTileRows), threads, [&](std::size_t tile, int /*worker*/) {
      const std::size_t row = tile * kTileRows, rows = std::min(kTileRows, size - row);
      const double work = kStepsForProduct * rows * pivots * size;
      Steps steps(meter, symbols, work);
      Buffer<T> in(rows * pivots);
      copy_rows(&table[row * size + first], rows, pivots, in.data());
      for (std::size_t column = 0; column < size; column += kTileColumns) {
        const std::size_t columns = std::min(kTileColumns, size - column);
        multiply<T>({rows, columns, pivots, in.data(), pivots, 1, &onwards[pivots * column], columns,
                     &table[row * size + column], size, true});
      }
      steps.take(work);
    });
  }
}

// Returns the relative error that each link of a path can add.
template <class T>
double write_table(Closure& closure, const Marginals::Links& links, double q, int threads) {
  const std::size_t size = closure.stride;
  Buffer<T> table(size * size, static_cast<T>(kLeastLink));
  for (std::size_t head = 0; head < links.size(); ++head) {
    for (const auto [to, weight] : links[head]) {
      const std::size_t place = closure.way == Closure::Way::down ? head * size + to : to * size + head;
      table[place] = static_cast<T>(std::max(q * weight, kLeastLink));
    }
  }
  sum_paths(table, size, threads);
  if constexpr (std::is_same_v<T, float>) {
    closure.table = std::move(table);
  } else {
    closure.table.assign(table.begin(), table.end());
  }
  // A link, and each join of two paths, then goes through one sum for each block. A join is also one of a
  // product's terms. The constant covers what is done in doubles, and the rounding to floats.
  return 0x1p-23 + (kPivots + 2.0 * size / kPivots + 8) * std::numeric_limits<T>::epsilon() / 2;
}

}  // namespace

void Closure::require_room(Symbol symbols) {
  require_memory((symbols <= kMostInDoubles ? 12 : 4) * std::pow(symbols + kClosureBlock, 2.0),
                 message("the table for prefixes at N = ", symbols));
}

Closure::Closure(const Marginals& marginals, const Marginals::Links& links, double q, Way way, int threads,
                 Symbol most_in_doubles)
    : way(way),
      stride((links.size() + kClosureBlock - 1) / kClosureBlock * kClosureBlock),
      spread(stride, 1),
      row_sum(1 / (1 - q)),
      // For the part E of M that the links lack, the true L is at most this one plus q · L E L.
      leak(q * row_sum * (marginals.cut + marginals.unread_in_link)) {
  const auto N = static_cast<Symbol>(links.size());
  require_room(N);
  const double rounding =
      (N <= most_in_doubles ? write_table<double> : write_table<float>)(*this, links, q, threads);

  const double growth = std::min(q * (1 + rounding) / marginals.shrink, 0.999);
  const double link_error = 1 - marginals.shrink + rounding, paths = 1 / ((1 - growth) * (1 - growth));
  const double long_paths = 2 * std::pow(growth, kShortPath + 1) * paths;
  down = growth < 0.999 ? std::max(0.0, 1 - kShortPath * link_error) : 0;
  under = link_error * long_paths + 2 * kLeastLink * stride * paths;
  up = 1 / (1 - kShortPath * rounding);
  over = rounding * long_paths;

  for (Symbol a = 0; a < N; ++a) {
    for (Symbol b = 0; b < N; ++b) spread[way == Way::down ? b : a] += row(a)[b];
  }
  for (double& sum : spread) {
    sum = N * leak < 1 ? std::min((up * sum + N * over) / (1 - N * leak), N * row_sum) : N * row_sum;
  }
}

}  // namespace randlang::inference::bounds
