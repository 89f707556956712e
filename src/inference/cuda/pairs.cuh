#pragma once

// The pairs of a cell: P[b][c] = Σ left[b] right[c] over its splits, each on its scale beside the heaviest.

#include "inference/cuda/batch.cuh"
#include "inference/cuda/chart.cuh"

namespace randlang::inference::cuda {

/// Asks the second cache for the children of 16 splits, from symbols b and c on.
template <class T>
__device__ void prefetch(const ChartView<T>& chart, const Cell& cell, std::uint32_t first, int b, int c) {
  const std::uint32_t k = first + lane() % kSide;
  const T* const line = lane() < kSide ? chart.at(cell.left + k) + b : chart.at(cell.right + k) + c;
  if (k < cell.splits) asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(line)));
}

/// S × S tiles of the pairs, from symbols b and c on. `top` is the power of the heaviest split.
template <int S, class T>
__device__ Sums<T, S, S> pairs_of(const ChartView<T>& chart, const Cell& cell, int top, int b, int c) {
  Sums<T, S, S> sums;
  for (std::uint32_t k = 0; k < cell.splits; k += kSide) {
    prefetch(chart, cell, k + 2 * kSide, b, c);
    const auto children = [&](Slot first, int symbol) {
      return load_turned(chart.at(first + k) + symbol, chart.width,
                         symbol + own_row() < chart.N ? cell.splits - k : 0);
    };
    Tile<T> lefts[S], rights[S];
#pragma unroll
    for (int i = 0; i < S; ++i) {
      lefts[i] = children(cell.left, b + i * kSide);
      rights[i] = children(cell.right, c + i * kSide);
    }
    const T root = chart.split_root(cell, k + lane() % kSide, top);
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      const T own = __shfl_sync(kAllLanes, root, own_column() + j);
#pragma unroll
      for (int i = 0; i < 2 * S; ++i) {
        T& value = lefts[i / 2].rows[i % 2].at[j];
        value = value * own * own;
      }
    }
    sums.add([&](int i) { return split(lefts[i / kSide]); }, [&](int j) { return split(rights[j / kSide]); });
  }
  return sums;
}

template <int S, class T, class Out>
void form_pairs_by(ChartView<T> chart, Level level, int rows, Out* pairs, int* tops) {
  const unsigned side = parts(chart.width, S * kSide);
  each<kWarp>(level.count * side * side, [=] __device__(std::size_t warp) {
    const unsigned task = warp, index = task / (side * side);
    const int b = task / side % side * S * kSide, c = task % side * S * kSide;
    const Cell cell = level.cells[index];
    prefetch(chart, cell, 0, b, c);
    prefetch(chart, cell, kSide, b, c);
    const int top = chart.heaviest_split(cell);
    Out* const corner = pairs + ((std::size_t{index} * rows + b) * chart.width + c) / 4;
    pairs_of<S>(chart, cell, top, b, c)
        .each(rows - b, chart.width - c, [&](int row, int column, const Four<T>& sum) {
          Out& place = corner[(row * chart.width + column) / 4];
          if constexpr (std::is_same_v<Out, Four<T>>) {
            place = sum;
          } else {
            place = split(sum);
          }
        });
    if (b == 0 && c == 0 && lane() == 0) tops[index] = top;
  });
}

/// Writes `rows` × `width` pairs for each cell, as Quad<T> or Four<T>, and their power of 4.
template <class T, class Out>
void form_pairs(ChartView<T> chart, Level level, int rows, Out* pairs, int* tops) {
  if constexpr (std::is_same_v<Out, Halves>) {
    if (chart.width % (4 * kSide) == 0 && level.splits > kSide)
      return form_pairs_by<4>(chart, level, rows, pairs, tops);
  }
  if (chart.width % (3 * kSide) == 0) return form_pairs_by<3>(chart, level, rows, pairs, tops);
  form_pairs_by<2>(chart, level, rows, pairs, tops);
}

}  // namespace randlang::inference::cuda
