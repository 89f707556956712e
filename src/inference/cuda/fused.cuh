#pragma once

// A whole step of the inside pass in one kernel, whose pairs never leave shared memory. Each block reads all
// the rules for its few cells, so this pays only for small grammars.

#include "inference/cuda/pairs.cuh"

namespace randlang::inference::cuda {

inline constexpr int kPatch = 2 * kSide;  ///< the rows and columns of one warp's product
/// The quads of a patch of pairs. Two more put the next cells in other banks.
inline constexpr int kPatchStride = kPatch * kPatch / 4 + 2;

// A block takes 16 M cells of a width of 16 H. For each patch of the pairs, a warp first forms those of two
// cells, and then multiplies one slice of every cell's by the rules of 16 heads.
template <int M, int H>
__global__ void __launch_bounds__(M* kSide / 2 * kWarp, M == 1 ? 3 : 1)
    fused_kernel(ChartView<float> chart, Level level, const Halves* rules, int rows, int power, float floor) {
  constexpr int kCells = M * kSide, kWarps = kCells / 2, kWidth = H * kSide, kSlices = kWarps / H;
  extern __shared__ __align__(128) char stages[];
  __shared__ int tops[kCells];
  auto* const pairs = reinterpret_cast<Halves*>(stages);
  const int warp = threadIdx.x / kWarp, head = warp % H * kSide, slice = warp / H;
  const Cell* const cells = level.cells + std::size_t{blockIdx.x} * kCells;
  const int count = min(level.count - std::size_t{blockIdx.x} * kCells, std::size_t{kCells});
  chart.width = kWidth;
  // The halves of every second pair of rows change places, so that a warp's stores meet different banks.
  const auto place = [](int row, int column) { return (row * kPatch + column) / 4 ^ (row & 2) * 2; };

  for (int i = warp; i < count; i += kWarps) {
    for (int k = 0; k < 2 * kSide; k += kSide) prefetch(chart, cells[i], k, 0, 0);
  }
  for (int i = warp; i < count; i += kWarps) {
    const int top = chart.heaviest_split(cells[i]);
    if (lane() == 0) tops[i] = top;
  }
  __syncwarp();

  Sums<float, M, 1> sums;
#pragma unroll 1
  for (int patch = 0; patch < H * H / 4; ++patch) {
    const int b = patch / (H / 2) * kPatch, c = patch % (H / 2) * kPatch;
#pragma unroll 1
    for (int i = warp; i < count; i += kWarps) {
      const Cell cell = cells[i];
      pairs_of<2>(chart, cell, tops[i], b, c)
          .each(kPatch, kPatch, [&](int row, int column, const Four<float>& sum) {
            pairs[i * kPatchStride + place(row, column)] = split(sum);
          });
    }
    __syncthreads();
    const int depth = rows * kWidth / 4;
    const Halves* const own = rules + (head + own_row()) * depth + (c + own_column()) / 4;
#pragma unroll 4
    for (int step = 0; step < 2 * kPatch / kSlices; ++step) {
      // The pairs past the last row are 0, so any rules serve for them.
      const int row = slice * kPatch / kSlices + step / 2, column = step % 2 * kSide;
      const Halves* const weights = own + (min(b + row, rows - 1) * kWidth + column) / 4;
      const Halves* const formed = pairs + own_row() * kPatchStride + place(row, column + own_column());
      sums.add(
          [&](int i) { return Operand<float>{{formed[i * kPatchStride], formed[(i + 1) * kPatchStride]}}; },
          [&](int) { return Operand<float>{{weights[0], weights[depth]}}; });
    }
    __syncthreads();
  }

  auto* const results = reinterpret_cast<float*>(stages);
  sums.each(count, kSide, [&](int i, int column, const Four<float>& sum) {
    four(results + (slice * kCells + i) * kWidth + head + column) = sum;
  });
  __syncthreads();
  for (int i = warp; i < count; i += kWarps) {
    const auto entry = [&](int a) {
      float sum = 0;
      for (int one = 0; one < kSlices; ++one) sum += results[(one * kCells + i) * kWidth + a];
      return sum;
    };
    const Cell cell = cells[i];
    chart.settle(cell, entry, results + i * kWidth, tops[i] + power, floor * cell.splits);
  }
}

template <int M, int H>
bool launch_fused(ChartView<float> chart, Level level, const CardTables<float>::Rules& rules, int rows) {
  constexpr int kBytes = M * kSide * kPatchStride * sizeof(Halves);
  int room = 0;
  check(cudaDeviceGetAttribute(&room, cudaDevAttrMaxSharedMemoryPerBlockOptin, current_card()));
  if (kBytes + 1024 > room) return false;
  check(cudaFuncSetAttribute(fused_kernel<M, H>, cudaFuncAttributeMaxDynamicSharedMemorySize, kBytes));
  fused_kernel<M, H><<<parts(level.count, M * kSide), M * kSide / 2 * kWarp, kBytes, cudaStreamPerThread>>>(
      chart, level, rules.values.data(), rows, rules.power, rules.floor);
  check(cudaGetLastError());
  return true;
}

/// Makes the cells, or returns false where the three kernels are better or the card has too little room.
template <class T>
bool fuse(ChartView<T> chart, Level level, const typename CardTables<T>::Rules& rules, int rows) {
  if constexpr (Range<T>::kSingle) {
    if (chart.width == 32) return launch_fused<1, 2>(chart, level, rules, rows);
    if (chart.width == 64) return launch_fused<2, 4>(chart, level, rules, rows);
  }
  return false;
}

}  // namespace randlang::inference::cuda
