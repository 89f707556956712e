#include <algorithm>
#include <array>

#include "inference/bounds/closure.hpp"
#include "numeric/simd.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang::inference::bounds {
namespace {

constexpr int kFloatLanes = kLanes<float>;

[[gnu::always_inline]] inline void add_to_doubles(double* sums, Floats terms) {
  std::array<float, kFloatLanes> lanes;
  store(lanes.data(), terms);
  for (int i = 0; i < kFloatLanes; ++i) sums[i] += lanes[i];
}

}  // namespace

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
