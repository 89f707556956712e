#include <array>

#include "inference/bounds/closure.hpp"
#include "numeric/simd.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang::inference::bounds {
namespace {

constexpr int kFloatLanes = kLanes<float>, kBlockVectors = kClosureBlock / kFloatLanes;
// Smaller entries are dropped, so that no product is subnormal.
constexpr double kLeastEntry = 1e-20;

[[gnu::always_inline]] inline void add_to_doubles(double* sums, Floats terms) {
  std::array<float, kFloatLanes> lanes;
  store(lanes.data(), terms);
  for (int i = 0; i < kFloatLanes; ++i) sums[i] += lanes[i];
}

}  // namespace

// Nothing is fused, so the bits are the same on every machine.
template <>
void follow_links_kernel<kIsa>(const Marginals::Links& links, float cut, double factor, const float* in,
                               float* out) {
  for (std::size_t head = 0; head < links.size(); ++head, out += kClosureBlock) {
    std::array<double, kClosureBlock> sums{};
    const auto all = links[head];
    for (std::size_t first = 0; first < all.size() && all[first].weight >= cut; first += kClosureRun) {
      Floats run[kBlockVectors] =
          {};  // NOLINT(modernize-avoid-c-arrays): a template would drop the alignment
      for (std::size_t i = first; i < std::min(first + kClosureRun, all.size()); ++i) {
        const float* const row = in + std::size_t{all[i].to} * kClosureBlock;
        for (int v = 0; v < kBlockVectors; ++v) run[v] += all[i].weight * load(row + v * kFloatLanes);
      }
      for (int v = 0; v < kBlockVectors; ++v) add_to_doubles(&sums[v * kFloatLanes], run[v]);
    }
    for (int i = 0; i < kClosureBlock; ++i) {
      const double value = factor * sums[i];
      out[i] = static_cast<float>(value < kLeastEntry ? 0 : value);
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
