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
  const auto add = [&](const double* from, std::size_t count, double* to) {
    in_bunches(from, count, [&sums, shift, to](auto bunch, std::size_t i) {
      for (Doubles& value : bunch.at) value -= shift;
      bunch = exp(bunch);
      if (to) bunch.write(to + i);
      for (const Doubles terms : bunch.at) {
        store(&sums[i % kGroup], load(&sums[i % kGroup]) + terms);
        i += kLanes<double>;
      }
    });
  };
  const std::size_t whole = values.size() - values.size() % kGroup;
  add(values.data(), whole, out);
  if (whole < values.size()) {
    rest.fill(-HUGE_VAL);
    std::copy(values.begin() + whole, values.end(), rest.begin());
    add(rest.data(), kGroup, rest.data());
    if (out) std::copy_n(rest.begin(), values.size() - whole, out + whole);
  }
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

}  // namespace randlang
RANDLANG_KERNELS_END
