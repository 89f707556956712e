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
inline constexpr int kStages = 3, kProductWarps = 4;
inline constexpr int kRowsAtOnce = kProductWarps * kWarp * 16 / kStageBytes;

// Starts to copy a stage of up to `Rows` rows. `from` and `to` are this thread's places in its first row.
template <int Rows>
__device__ void fetch(const char* from, std::size_t step, int rows, unsigned to) {
#pragma unroll
  for (int row = 0; row < Rows; row += kRowsAtOnce, from += step) {
    if (row >= rows) break;
    asm volatile("cp.async.cg.shared.global.L2::256B [%0], [%1], 16;" ::"r"(to + row * kStageBytes), "l"(from)
                 : "memory");
  }
}

// Each warp has M × N tiles of heads and cells, and `Down` of them lie along the heads. The block copies two
// stages while it works on a third.
template <class T, int M, int N, int Down>
__global__ void __launch_bounds__(kProductWarps* kWarp) product_kernel(RuleProduct<T> product) {
  constexpr int kHeads = kSide * M * Down, kCells = kSide * N * kProductWarps / Down, kRows = kHeads + kCells;
  constexpr int kQuads = kStageBytes / sizeof(Quad<T>);
  extern __shared__ __align__(128) char stages[];

  const int head = blockIdx.x * kHeads, cell = blockIdx.y * kCells, first = blockIdx.z * 4 * product.width;
  const int steps = min(4 * product.width, product.depth - first) / kQuads;
  const int warp = threadIdx.x / kWarp, down = warp % Down * kSide * M, across = warp / Down * kSide * N;

  // The halves of every second pair of rows change places, so that a warp's loads meet different banks.
  const int own = threadIdx.x / 8, piece = threadIdx.x % 8;
  const auto place = static_cast<unsigned>(__cvta_generic_to_shared(stages)) + own * kStageBytes +
                     16 * (piece ^ (own & 2) * 2);
  const std::size_t depth = product.depth, step = kRowsAtOnce * depth * sizeof(Quad<T>);
  const char* const rules =
      reinterpret_cast<const char*>(product.rules + (head + own) * depth + first) + 16 * piece;
  const char* const pairs =
      reinterpret_cast<const char*>(product.pairs + (cell + own) * depth + first) + 16 * piece;
  const auto start = [&](int stage) {
    const unsigned to = place + stage % kStages * kRows * kStageBytes;
    if (stage < steps) {
      fetch<kHeads>(rules + stage * kStageBytes, step, product.width - head - own, to);
      fetch<kCells>(pairs + stage * kStageBytes, step, product.cells - cell - own, to + kHeads * kStageBytes);
    }
    asm volatile("cp.async.commit_group;" ::: "memory");
  };

  Sums<T, M, N> sums;
  for (int stage = 0; stage < kStages - 1; ++stage) start(stage);
  for (int stage = 0; stage < steps; ++stage) {
    asm volatile("cp.async.wait_group %0;" ::"n"(kStages - 2) : "memory");
    __syncthreads();
    start(stage + kStages - 1);
    if (head + down >= product.width || cell + across >= product.cells) continue;
#pragma unroll(M* N < 16 ? 2 : 1)
    for (int k = 0; k < kQuads; k += 4) {
      const Quad<T>* const quads = reinterpret_cast<const Quad<T>*>(stages) +
                                   (stage % kStages * kRows + own_row()) * kQuads +
                                   ((k + lane() % 4) ^ (own_row() & 2) * kQuads / 4);
      const auto operand = [&](int row) {
        return Operand<T>{{quads[row * kQuads], quads[(row + 1) * kQuads]}};
      };
      sums.add([&](int i) { return from_stored(operand(down + i)); },
               [&](int j) { return operand(kHeads + across + j); });
    }
  }
  const std::size_t row = std::size_t{blockIdx.z} * product.cells + cell + across;
  sums.store_turned(product.results + row * product.width + head + down, product.width,
                    product.width - head - down, product.cells - cell - across);
}

template <int M, int N, int Down, class T>
void launch(const RuleProduct<T>& product) {
  constexpr int kHeads = kSide * M * Down, kCells = kSide * N * kProductWarps / Down;
  constexpr int kBytes = kStages * (kHeads + kCells) * kStageBytes;
  const auto kernel = product_kernel<T, M, N, Down>;
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, kBytes));
  const dim3 grid(parts(product.width, kHeads), parts(product.cells, kCells), product.width / kSide);
  kernel<<<grid, kProductWarps * kWarp, kBytes, cudaStreamPerThread>>>(product);
  check(cudaGetLastError());
}

template <class T>
void multiply(const RuleProduct<T>& product) {
  constexpr int kFewCells = 384;  // Small blocks then keep more of the card busy.
  if (product.width <= 32 || product.cells <= kFewCells) return launch<2, 1, 1>(product);
  if (product.width == 48) return launch<3, 2, 1>(product);
  if constexpr (std::is_same_v<T, float>) {
    if (product.width > 64) return launch<4, 4, 2>(product);
  }
  launch<4, 2, 1>(product);
}

}  // namespace randlang::inference::cuda
