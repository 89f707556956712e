#include <algorithm>
#include <bit>
#include <cstring>

#include "measure/rule_counter.hpp"
#include "numeric/simd_lanes.hpp"
#include "randlang/numeric/parallel.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang {
namespace {

constexpr std::size_t kChunk = 64;

// The searches of one chunk go down the tree together, so that their reads overlap.
void search(const SumTree& tree, const std::size_t* bases, const double* targets, std::size_t count,
            std::size_t* ranks) {
  std::fill_n(ranks, count, 0);
  for (int level = 0; level < tree.levels; ++level) {
    const double* const sums = tree.sums.data() + tree.starts[level];
    for (std::size_t i = 0; i < count; ++i) {
      std::size_t rank = ranks[i] * SumTree::kFan;
      const double* const group = sums + bases[i] + rank;
      for (std::size_t lane = 0; lane < SumTree::kFan; lane += kLanes<double>) {
        rank += std::popcount(mask_of(load(group + lane) <= splat(targets[i])));
      }
      ranks[i] = rank;
    }
  }
}

}  // namespace

template <>
void draw_ranks_kernel<kIsa>(const SumTree& tree, const std::uint8_t* children, std::size_t width,
                             Skeleton& skeleton, std::uint32_t* rules) {
  const double *const totals = tree.totals.data(), *const uniforms = skeleton.uniforms.data();
  const std::uint32_t* const head_slots = skeleton.head_slots.data();
  std::uint8_t* const slots = skeleton.slots.data();
  const std::size_t per_head = tree.starts[tree.levels];
  std::size_t heads[kChunk], bases[kChunk], ranks[kChunk], first = 0, chunks = 0;
  double targets[kChunk];
  for (const std::size_t end : skeleton.depth_ends) {
    while (first < end) {
      if (++chunks % 4096 == 0) poll_interrupt();
      const std::size_t count = std::min(kChunk, end - first);
      for (std::size_t i = 0; i < count; ++i) {
        heads[i] = slots[head_slots[first + i]];
        bases[i] = heads[i] * per_head;
        targets[i] = uniforms[first + i] * totals[heads[i]];
      }
      search(tree, bases, targets, count, ranks);
      for (std::size_t i = 0; i < count; ++i, ++first) {
        const std::size_t rule = heads[i] * width + ranks[i];
        rules[first] = static_cast<std::uint32_t>(rule);
        std::memcpy(slots + 2 * first, children + 2 * rule, 2);
      }
    }
  }
}

}  // namespace randlang
RANDLANG_KERNELS_END
