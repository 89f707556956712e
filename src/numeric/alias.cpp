#include "numeric/alias.hpp"

#include <algorithm>
#include <numeric>

namespace randlang {

void build_alias(std::span<double> keep, std::span<std::uint32_t> alias, Buffer<std::uint32_t>& work) {
  const std::size_t size = keep.size();
  const double sum = std::accumulate(keep.begin(), keep.end(), 0.0);
  const auto fallback =
      static_cast<std::uint32_t>(std::ranges::find_if(keep, [](double w) { return w > 0; }) - keep.begin());
  // Slots that are short of weight are listed from the front of `work`, and the others from its back.
  work.resize(size);
  std::size_t lights = 0, heavy = size;
  const double scale = size / sum;
  for (std::uint32_t i = 0; i < size; ++i) {
    const double share = keep[i] *= scale;
    alias[i] = fallback;  // Slots left over by rounding have keep ≈ 1.
    work[lights] = work[heavy - 1] = i;
    lights += share < 1;
    heavy -= share >= 1;
  }
  // A donor that falls below 1 becomes the next slot to fill.
  for (std::size_t light = 0; light < heavy && heavy < size; ++heavy) {
    const std::uint32_t donor = work[heavy];
    double left = keep[donor];
    for (; left >= 1 && light < heavy; ++light) {
      alias[work[light]] = donor;
      left -= 1 - keep[work[light]];
    }
    keep[donor] = left;
  }
  for (double& share : keep) share = share < 1 ? share : 1;
}

AliasTable::AliasTable(std::span<const double> weights)
    : keep_(weights.begin(), weights.end()), alias_(weights.size()) {
  Buffer<std::uint32_t> work;
  build_alias(keep_, alias_, work);
}

}  // namespace randlang
