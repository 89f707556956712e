#pragma once

// Powers of frequencies, without the bias of sampling noise: sentences are dealt into groups, and every
// product takes each factor from a different group.

#include <algorithm>
#include <array>

#include "measure/probe.hpp"
#include "randlang/measure/tally.hpp"

namespace randlang {

struct GroupCounts {
  static constexpr std::size_t kGroups = 16;
  /// The memory of an item, in entries of a Tally.
  static constexpr double kEntries = 2.5;
  using ByGroup = std::array<double, kGroups>;

  /// Entry k is the sum of the products of k different values.
  static std::array<double, 5> products(const ByGroup& values) {
    std::array<double, 5> sums{1};
    for (const double value : values) {
      for (std::size_t k = 4; k > 0; --k) sums[k] += value * sums[k - 1];
    }
    return sums;
  }

  GroupCounts(Rule bounds, double expected) : tally(bounds, expected) {}

  /// `items` holds the same number of entries for each branching of the slice.
  template <class Item>
  void add(const Slice& slice, std::span<const Item> items, std::optional<std::size_t> group = std::nullopt) {
    if (items.empty()) return;
    Buffer<Tally::Id> ids(items.size());
    tally.add(items, ids.data());
    counts.resize(tally.distinct(), ByGroup{});
    const std::size_t each = items.size() / slice.rules.size();
    for_each_sentence(slice, slice.rule_ends,
                      [&](std::uint64_t sentence, std::size_t begin, std::size_t end) {
                        const std::size_t g = group.value_or(sentence % kGroups);
                        sizes[g] += each * (end - begin);
                        for (std::size_t i = each * begin; i < each * end; ++i) ++counts[ids[i]][g];
                      });
  }

  Tally tally;
  Buffer<ByGroup> counts;
  ByGroup sizes{};
};

inline Buffer<Symbol> heads_of(const Slice& slice) {
  Buffer<Symbol> heads(slice.rules.size());
  std::ranges::transform(slice.rules, heads.begin(), &Rule::head);
  return heads;
}

}  // namespace randlang
