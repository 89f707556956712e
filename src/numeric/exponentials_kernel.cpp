#include <algorithm>
#include <array>
#include <numeric>

#include "numeric/exponentials.hpp"
#include "numeric/simd_math.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang {

template <>
double largest_kernel<kIsa>(std::span<const double> values) {
  Doubles tops = splat(-HUGE_VAL);
  std::size_t i = 0;
  for (; i + kLanes<double> <= values.size(); i += kLanes<double>)
    tops = load(&values[i]) > tops ? load(&values[i]) : tops;
  double top = -HUGE_VAL;
  for (int lane = 0; lane < kLanes<double>; ++lane) top = std::max<double>(top, tops[lane]);
  for (; i < values.size(); ++i) top = std::max(top, values[i]);
  return top;
}

template <>
double exponentials_kernel<kIsa>(std::span<const double> values, double shift, double* out) {
  // Eight partial sums, whatever the vector width, fix the order of addition.
  constexpr std::size_t kGroup = 8;
  std::array<double, kGroup> sums{}, rest{};
  const auto group = [&](const double* from, double* to) {
    for (std::size_t i = 0; i < kGroup; i += kLanes<double>) {
      const Doubles terms = exp(load(from + i) - shift);
      store(&sums[i], load(&sums[i]) + terms);
      if (to) store(to + i, terms);
    }
  };
  const std::size_t whole = values.size() - values.size() % kGroup;
  for (std::size_t i = 0; i < whole; i += kGroup) group(&values[i], out ? out + i : nullptr);
  if (whole < values.size()) {
    rest.fill(-HUGE_VAL);
    std::copy(values.begin() + whole, values.end(), rest.begin());
    group(rest.data(), rest.data());
    if (out) std::copy_n(rest.begin(), values.size() - whole, out + whole);
  }
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

}  // namespace randlang
RANDLANG_KERNELS_END
