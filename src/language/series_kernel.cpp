#include "language/series.hpp"
#include "language/weighing.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang::boltzmann {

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
      combine_rows(rows[last - top].linear, lefts.data(), count, width, sums.data());
      for (std::size_t c = 0; c < width; ++c) out[b * width + c] += sums[c];
    }
  }
}

}  // namespace randlang::boltzmann
RANDLANG_KERNELS_END
