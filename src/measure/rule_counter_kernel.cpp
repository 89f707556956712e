#include <algorithm>
#include <bit>
#include <cstring>

#include "measure/rule_counter.hpp"
#include "numeric/simd_lanes.hpp"
#include "randlang/numeric/parallel.hpp"

// Here each loop is short, and no address that it writes depends on what it reads, so that its turns overlap.

RANDLANG_KERNELS_BEGIN
namespace randlang {
namespace {

constexpr std::size_t kChunk = 64, kRun = 512, kFan = SumTree::kFan, kInts = kLanes<std::uint32_t>;

// The searches of one chunk go down the tree together from `level` on, where `ranks` holds the entry that
// each starts at. It must end within kFan entries of that.
void search(const SumTree& tree, int level, const std::size_t* bases, const double* targets,
            std::size_t count, std::size_t* ranks) {
  for (std::size_t scale = 1; level < tree.levels; ++level, scale = kFan) {
    const double* const sums = tree.sums.data() + tree.starts[level];
    for (std::size_t i = 0; i < count; ++i) {
      std::size_t rank = ranks[i] * scale;
      const double* const group = sums + bases[i] + rank;
      for (std::size_t lane = 0; lane < kFan; lane += kLanes<double>) {
        rank += std::popcount(mask_of(load(group + lane) <= splat(targets[i])));
      }
      ranks[i] = rank;
    }
  }
}

struct RankSearch {
  const SumTree& tree;
  const std::uint8_t* children;
  std::size_t width, per_head;
  const std::uint32_t* head_slots;
  const double* uniforms;
  const std::uint8_t* leading_bits;
  std::uint8_t* slots;
  std::uint32_t* rules;

  std::size_t head_of(std::size_t node) const { return slots[head_slots[node]]; }
};

// Draws for the nodes node_of(0), node_of(1), ... Below the top level, each starts from the rule that it has.
template <class NodeOf>
void draw_by_tree(const RankSearch in, int level, std::size_t nodes, const NodeOf& node_of) {
  const double* const totals = in.tree.totals.data();
  const int shift = std::countr_zero(kFan) * (in.tree.levels - 1 - level);
  std::size_t firsts[kChunk], bases[kChunk], ranks[kChunk];
  double targets[kChunk];
  for (std::size_t done = 0; done < nodes; done += kChunk) {
    const std::size_t count = std::min(kChunk, nodes - done);
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t node = node_of(done + i), head = in.head_of(node);
      firsts[i] = head * in.width;
      bases[i] = head * in.per_head;
      targets[i] = in.uniforms[node] * totals[head];
      ranks[i] = level == 0 ? 0 : (in.rules[node] - firsts[i]) >> shift;
    }
    search(in.tree, level, bases, targets, count, ranks);
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t node = node_of(done + i), rule = firsts[i] + ranks[i];
      in.rules[node] = static_cast<std::uint32_t>(rule);
      std::memcpy(in.slots + 2 * node, in.children + 2 * rule, 2);
    }
  }
}

// A target never falls as its uniform number rises, so a range's draws lie between those of its two ends.
void cut_ranges(const RankSearch in, std::size_t each, Buffer<SumTree::Range>& ranges) {
  const SumTree& tree = in.tree;
  ranges.resize(tree.totals.size() * each);
  std::size_t bases[kChunk], ends[kChunk];
  double targets[kChunk];
  for (std::size_t head = 0; head < tree.totals.size(); ++head) {
    std::ranges::fill(bases, head * in.per_head);
    const double step = tree.totals[head] / each;
    for (std::size_t done = 0, rank = 0; done < each; done += kChunk) {
      const std::size_t count = std::min(kChunk, each - done);
      for (std::size_t i = 0; i < count; ++i) targets[i] = static_cast<int>(done + i + 1) * step;
      std::fill_n(ends, count, 0);
      search(tree, 0, bases, targets, count, ends);
      for (std::size_t i = 0; i < count; rank = ends[i++]) {
        const std::size_t rule = head * in.width + rank, end = ends[i];
        const std::uint64_t levels = (end > rank) + (end - rank > kFan) + (end / kFan - rank / kFan > kFan);
        std::uint16_t children = 0;
        std::memcpy(&children, in.children + 2 * rule, 2);
        ranges[head * each + done + i] = levels << 48 | std::uint64_t{children} << 32 | rule;
      }
    }
  }
}

// For up to kRun nodes from `first` on.
void draw_by_ranges(const RankSearch in, std::size_t each, std::size_t first, std::size_t count) {
  const SumTree::Range* const ranges = in.tree.ranges.data();
  const int unused = 8 - std::countr_zero(each);
  std::uint32_t highs[kRun + kInts], open[kRun + kInts], levels[kRun + kInts], alike[kRun + kInts];
  SumTree::Range found[kRun + kInts];
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; ++i)
    found[i] = ranges[(in.head_of(first + i) << 8 | in.leading_bits[first + i]) >> unused];
  std::fill_n(found + count, kInts, 0);
  // Whole vectors spoil only the nodes that come next.
  const auto unpack = [&](std::size_t i) {
    const Ints high = load_alternate<1>(found + i);
    store(in.rules + first + i, load_alternate<0>(found + i));
    store(highs + i, high);
    return high >> 16 != 0;
  };
  const std::size_t opens = list_where(count, open, unpack) - open;
  for (std::size_t i = 0; i < count; ++i) {
    const auto children = static_cast<std::uint16_t>(highs[i]);
    std::memcpy(in.slots + 2 * (first + i), &children, 2);
  }
  gather(highs, open, opens, levels);
  store(levels + opens, Ints{});
  for (int left = 1; left <= 3; ++left) {
    const std::size_t nodes =
        list_where(opens, alike, [&](std::size_t i) { return load(levels + i) >> 16 == left; }) - alike;
    gather(open, alike, nodes, alike);
    draw_by_tree(in, left == 3 ? 0 : in.tree.levels - left, nodes,
                 [&alike, first](std::size_t i) { return first + alike[i]; });
  }
}

}  // namespace

template <>
void draw_ranks_kernel<kIsa>(SumTree& tree, const std::uint8_t* children, std::size_t width,
                             Skeleton& skeleton, std::uint32_t* rules) {
  const RankSearch in{tree,
                      children,
                      width,
                      tree.starts[tree.levels],
                      skeleton.head_slots.data(),
                      skeleton.uniforms.data(),
                      skeleton.leading_bits.data(),
                      skeleton.slots.data(),
                      rules};
  // A range costs about as much as a search, and a byte picks one.
  const std::size_t each =
      std::bit_floor(std::min<std::size_t>(skeleton.uniforms.size() / tree.totals.size() / 8, 256));
  const bool by_ranges = each >= 8;
  if (by_ranges) cut_ranges(in, each, tree.ranges);
  std::size_t first = 0, runs = 0;
  for (const std::size_t end : skeleton.depth_ends) {
    while (first < end) {
      if (++runs % 512 == 0) poll_interrupt();
      const std::size_t count = std::min(kRun, end - first);
      if (by_ranges) {
        draw_by_ranges(in, each, first, count);
      } else {
        draw_by_tree(in, 0, count, [first](std::size_t i) { return first + i; });
      }
      first += count;
    }
  }
}

template <>
std::size_t count_uses_kernel<kIsa>(const std::uint32_t* rules, std::span<const std::uint32_t> nodes,
                                    std::uint32_t* uses, std::uint32_t* fresh) {
  std::uint32_t used[kRun], before[kRun + kInts], firsts[kRun + kInts], *end = fresh;
  for (std::size_t done = 0; done < nodes.size(); done += kRun) {
    const std::size_t count = std::min(kRun, nodes.size() - done);
    gather(rules, &nodes[done], count, used);
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) before[i] = uses[used[i]]++;
    store(before + count, ~Ints{});
    const std::size_t news =
        list_where(count, firsts, [&](std::size_t i) { return load(before + i) == 0; }) - firsts;
    gather(used, firsts, news, end);
    end += news;
  }
  return end - fresh;
}

}  // namespace randlang
RANDLANG_KERNELS_END
