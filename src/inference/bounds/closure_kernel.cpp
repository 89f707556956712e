#include <algorithm>
#include <array>

#include "inference/bounds/closure.hpp"
#include "numeric/simd.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang::inference::bounds {
namespace {

constexpr int kFloatLanes = kLanes<float>, kBlockVectors = kClosureBlock / kFloatLanes;

[[gnu::always_inline]] inline void add_to_doubles(double* sums, Floats terms) {
  std::array<float, kFloatLanes> lanes;
  store(lanes.data(), terms);
  for (int i = 0; i < kFloatLanes; ++i) sums[i] += lanes[i];
}

}  // namespace

// Nothing is fused, so the bits are the same on every machine.
template <>
void follow_links_kernel<kIsa>(const Marginals::Links& links, std::size_t first, const float* in,
                               std::span<double> sums) {
  for (std::size_t head = 0; head < sums.size() / kClosureBlock; ++head) {
    const auto all = links[first + head];
    double* const own = &sums[head * kClosureBlock];
    for (std::size_t i = 0; i < all.size();) {
      Floats run[kBlockVectors] =
          {};  // NOLINT(modernize-avoid-c-arrays): a template would drop the alignment
      for (const std::size_t last = std::min(i + kClosureRun, all.size()); i < last; ++i) {
        const float* const row = in + std::size_t{all[i].to} * kClosureBlock;
        for (int v = 0; v < kBlockVectors; ++v) run[v] += all[i].weight * load(row + v * kFloatLanes);
      }
      for (int v = 0; v < kBlockVectors; ++v) add_to_doubles(own + v * kFloatLanes, run[v]);
    }
  }
}

template <>
void add_rows_kernel<kIsa>(const ScaledRow* rows, std::span<double> lows, std::span<double> highs) {
  std::array<ScaledRow, kClosureRun> own;
  std::copy_n(rows, kClosureRun, own.begin());
  for (std::size_t i = 0; i < lows.size(); i += kFloatLanes) {
    Floats low{}, high{};
    for (const ScaledRow& one : own) {
      const Floats entries = load(one.row + i);
      low += one.low * entries;
      high += one.high * entries;
    }
    add_to_doubles(&lows[i], low);
    add_to_doubles(&highs[i], high);
  }
}

}  // namespace randlang::inference::bounds
RANDLANG_KERNELS_END
