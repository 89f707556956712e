#include "inference/bounds/ranks.hpp"
#include "weights/row_math.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang::inference::bounds {

template <>
void columns_at_kernel<kIsa>(const RowLaw& law, Symbol head, std::span<std::uint64_t> places) {
  Batch<std::uint64_t> rows, values;
  Permutation<true> permutation;
  std::ranges::fill(rows.at, derive(law.key, head));
  for (std::size_t done = 0; done < places.size(); done += kBatch) {
    const std::size_t count = std::min(kBatch, places.size() - done);
    std::copy_n(&places[done], count, values.at);
    permutation.apply(law, rows, values, count);
    std::copy_n(values.at, count, &places[done]);
  }
}

template <>
void heavy_on_line_kernel<kIsa>(const RowLaw& law, const Line& line, Symbol size, std::uint64_t ranks,
                                std::vector<Symbol>& found) {
  Batch<std::uint64_t> rows, values;
  Permutation<false> permutation;
  for (Symbol done = 0; done < size; done += kBatch) {
    const std::size_t count = std::min<std::size_t>(kBatch, size - done);
    for (std::size_t i = 0; i < count; i += kStep) {
      const Words wanted = lane_numbers<Words>() + (done + i), last = splat<std::uint64_t>(size - 1);
      const Words any = wanted > last ? last : wanted, left = splat<std::uint64_t>(line.left);
      const bool any_head = line.head == Line::kAny;
      rows.set(i, derive(splat(law.key), any_head ? any : splat<std::uint64_t>(line.head)));
      values.set(i, law.pairs ? left << 32 | (any_head ? splat<std::uint64_t>(line.right) : any) : left);
    }
    permutation.apply(law, rows, values, count);
    for (std::size_t i = 0; i < count; ++i) {
      if (values[i] < ranks) found.push_back(done + i);
    }
  }
}

}  // namespace randlang::inference::bounds
RANDLANG_KERNELS_END
