#pragma once

// The large product of the inside pass: the pairs of many cells times the rules.

#include "inference/cuda/tiles.cuh"

namespace randlang::inference::cuda {

/// results[part][cell][head] = Σ pairs[cell][k] rules[head][k], over the k of 16 left children. Parts keep
/// the card busy when cells are few. They depend on N alone, so that a cell's bits do not depend on its
/// batch.
template <class T>
struct RuleProduct {
  const Quad<T>*pairs, *rules;
  int cells, width;
  int depth;  ///< the quads of one row, a multiple of 8
  T* results;
};

inline constexpr int kStageBytes = 128;  ///< of each row, in one stage of the pipeline

// A block is Down × Across warps, each with M × N tiles. It copies one stage while it works on the other.
template <class T, int M, int N, int Down, int Across>
__global__ void __launch_bounds__(kWarp * Down * Across) product_kernel(RuleProduct<T> product) {
  constexpr int kCells = kSide * M * Down, kHeads = kSide * N * Across, kRows = kCells + kHeads;
  constexpr int kQuads = kStageBytes / sizeof(Quad<T>), kRowsAtOnce = kWarp * Down * Across / 8;
  static_assert(kCells % kRowsAtOnce == 0 && kHeads % kRowsAtOnce == 0);
  extern __shared__ __align__(128) char stages[];

  const int head = blockIdx.x * kHeads, cell = blockIdx.y * kCells, part = 4 * product.width;
  const int first = blockIdx.z * part, last = min(first + part, product.depth);
  const int warp = threadIdx.x / kWarp, down = warp / Across * kSide * M, across = warp % Across * kSide * N;

  // The halves of every second pair of rows change places, so that a warp's loads meet different banks.
  const auto fetch = [&](int stage, int quad) {
    const int own = threadIdx.x / 8, piece = threadIdx.x % 8;
    const auto to = static_cast<unsigned>(__cvta_generic_to_shared(stages)) +
                    (stage * kRows + own) * kStageBytes + 16 * (piece ^ (own & 2) * 2);
#pragma unroll
    for (int row = 0; row < kRows; row += kRowsAtOnce) {
      const int index = own + (row < kCells ? cell + row : head + row - kCells);
      if (index >= (row < kCells ? product.cells : product.width)) continue;
      const Quad<T>* const from =
          (row < kCells ? product.pairs : product.rules) + std::size_t{1} * index * product.depth + quad;
      asm volatile("cp.async.cg.shared.global.L2::256B [%0], [%1], 16;" ::"r"(to + row * kStageBytes),
                   "l"(reinterpret_cast<const char*>(from) + 16 * piece)
                   : "memory");
    }
  };

  Sums<T, M, N> sums;
  fetch(0, first);
  for (int quad = first, stage = 0; quad < last; quad += kQuads, stage ^= 1) {
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
    if (quad + kQuads < last) fetch(stage ^ 1, quad + kQuads);
    if (cell + down >= product.cells || head + across >= product.width) continue;
#pragma unroll(M* N < 16 ? 2 : 1)
    for (int k = 0; k < kQuads; k += 4) {
      const Quad<T>* const own = reinterpret_cast<const Quad<T>*>(stages) +
                                 (stage * kRows + own_row()) * kQuads +
                                 ((k + lane() % 4) ^ (own_row() & 2) * kQuads / 4);
      const auto operand = [&](int row) { return Operand<T>{{own[row * kQuads], own[(row + 1) * kQuads]}}; };
      sums.add([&](int i) { return operand(down + i); }, [&](int j) { return operand(kCells + across + j); });
    }
  }
  T* const corner = product.results +
                    (std::size_t{blockIdx.z} * product.cells + cell + down) * product.width + head + across;
  sums.each(
      product.cells - cell - down, product.width - head - across,
      [&](int row, int column, const Four<T>& sum) { four(corner + row * product.width + column) = sum; });
}

template <int M, int N, int Down, int Across, class T>
void launch(const RuleProduct<T>& product) {
  constexpr int kCells = kSide * M * Down, kHeads = kSide * N * Across,
                kBytes = 2 * (kCells + kHeads) * kStageBytes;
  const auto kernel = product_kernel<T, M, N, Down, Across>;
  if (kBytes > 48 << 10)
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, kBytes));
  const dim3 grid(parts(product.width, kHeads), parts(product.cells, kCells), product.width / kSide);
  kernel<<<grid, kWarp * Down * Across, kBytes, cudaStreamPerThread>>>(product);
  check(cudaGetLastError());
}

template <class T>
void multiply(const RuleProduct<T>& product) {
  if (product.width <= 32) return launch<2, 2, 4, 1>(product);
  if (product.width == 48) return launch<2, 3, 4, 1>(product);
  if constexpr (std::is_same_v<T, float>) {
    if (product.width > 64)
      return product.cells > 512 ? launch<4, 4, 4, 2>(product) : launch<2, 2, 2, 4>(product);
  }
  launch<2, 4, 4, 1>(product);
}

}  // namespace randlang::inference::cuda
