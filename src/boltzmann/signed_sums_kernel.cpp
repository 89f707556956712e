#include <numeric>

#include "boltzmann/ordered_sums.hpp"
#include "boltzmann/signed_sums.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang::boltzmann {

template <>
Signed signed_dot_kernel<kIsa>(SignedView x, SignedView y, std::size_t count) {
  // The last terms are padded to a whole group.
  const std::size_t whole = count - count % kGroup;
  std::array<double, kGroup> logs{}, signs{};
  logs.fill(-kInfinity);
  for (std::size_t i = whole; i < count; ++i) {
    logs[i - whole] = x.log[i] + y.log[i];
    signs[i - whole] = x.sign[i] * y.sign[i];
  }
  Doubles tops = splat(largest(logs.data(), kGroup));
  for (std::size_t i = 0; i < whole; i += kStep) {
    const Doubles terms = load(x.log + i) + load(y.log + i);
    tops = terms > tops ? terms : tops;
  }
  std::array<double, kGroup> sums{};
  store(sums.data(), tops);
  const double top = largest(sums.data(), kStep);
  if (top == -kInfinity) return {top, 1};

  for (std::size_t j = 0; j < kGroup; j += kStep)
    store(&sums[j], cut_exp(load(&logs[j]) - top) * load(&signs[j]));
  for (std::size_t i = 0; i < whole; i += kGroup) {
    for (std::size_t j = 0; j < kGroup; j += kStep) {
      const Doubles sizes = cut_exp(load(x.log + i + j) + load(y.log + i + j) - top);
      store(&sums[j], load(&sums[j]) + sizes * load(x.sign + i + j) * load(y.sign + i + j));
    }
  }
  return signed_log(std::accumulate(sums.begin(), sums.end(), 0.0), top);
}

template <>
void splits_kernel<kIsa>(const ScaledRows& rows, std::size_t N, std::size_t last,
                         std::span<const double> factors, double* out) {
  // A block of right children stays in cache while every left symbol passes over it.
  constexpr std::size_t kBlock = 64;
  const std::size_t width = rows.width;
  std::array<double, kBlock> lefts{};
  Buffer<double> sums(width);
  std::fill_n(out, N * width, 0.0);
  for (std::size_t first = 0; first < factors.size(); first += kBlock) {
    const std::size_t count = std::min(kBlock, factors.size() - first), top = first + count - 1;
    for (std::size_t b = 0; b < N; ++b) {
      for (std::size_t i = 0; i < count; ++i) lefts[i] = factors[top - i] * rows[top - i].linear[b];
      combine_rows<1>(rows[last - top].linear, {lefts.data()}, count, width, sums.data());
      for (std::size_t c = 0; c < width; ++c) out[b * width + c] += sums[c];
    }
  }
}

}  // namespace randlang::boltzmann
RANDLANG_KERNELS_END
