#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <functional>
#include <optional>
#include <queue>
#include <vector>

#include "randlang/numeric/memory.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang {

/// Gaussian elimination of I − M, for a sparse M ≥ 0, with the cheapest pivot first. Afterwards entry (i, j)
/// is the weight of all paths from i to j whose inner nodes were eliminated before both i and j.
/// `Number` has +, * and /, and its default value is zero. An entry may lead to the extra node `size`.
template <class Number>
class Elimination {
 public:
  struct Entry {
    std::uint32_t from, to;
    Number weight;
  };
  using List = std::vector<std::uint32_t>;

  Buffer<Entry> entries;
  List order;
  std::vector<List> lower;  ///< for each node, its entries to earlier nodes, in their order
  std::vector<List> upper;  ///< its entries to later nodes
  std::vector<Number> gap;  ///< 1 − the entry (i, i)

  explicit Elimination(std::size_t size)
      : lower(size), upper(size), gap(size), into_(size + 1), ins_(size + 1), outs_(size), done_(size + 1) {}

  /// Returns the number of the entry.
  std::uint32_t add(std::uint32_t from, std::uint32_t to, Number weight) {
    const auto [place, is_new] = index_.try_emplace(key(from, to), entries.size());
    if (is_new) {
      entries.push_back({from, to, Number{}});
      if (from != to) {
        upper[from].push_back(place->second);
        into_[to].push_back(place->second);
        ++outs_[from], ++ins_[to];
      }
    }
    entries[place->second].weight = entries[place->second].weight + weight;
    return place->second;
  }

  std::optional<std::uint32_t> find(std::uint32_t from, std::uint32_t to) const {
    const auto place = index_.find(key(from, to));
    return place == index_.end() ? std::nullopt : std::optional(place->second);
  }

  /// gap_of(node) gives each pivot. Returns false, unfinished, as soon as it is plain that more than `budget`
  /// products are needed.
  template <class Gap>
  bool run(double budget, const Gap& gap_of) {
    for (std::uint32_t node = 0; node < gap.size(); ++node) queue_.emplace(cost(node), node);
    while (!queue_.empty()) {
      const auto [price, node] = queue_.top();
      queue_.pop();
      if (done_[node] || price != cost(node)) continue;
      // No node left is cheaper, and they are soonest done with if they form cliques, which cost a third of
      // this.
      if (static_cast<double>(price) * (gap.size() - order.size()) > 3 * budget) break;
      std::erase_if(upper[node], [&](std::uint32_t entry) { return done_[entries[entry].to] != 0; });
      gap[node] = gap_of(node);
      eliminate(node);
      budget -= price;
      if (price > 1000 || order.size() % 1024 == 0) poll_interrupt();
    }
    return order.size() == gap.size();
  }

 private:
  static std::uint64_t key(std::uint32_t from, std::uint32_t to) { return std::uint64_t{from} << 32 | to; }
  std::uint64_t cost(std::uint32_t node) const { return std::uint64_t{ins_[node]} * outs_[node]; }

  void eliminate(std::uint32_t node) {
    done_[node] = 1;
    order.push_back(node);
    for (const std::uint32_t in : into_[node]) {
      const Entry entry = entries[in];
      if (done_[entry.from]) continue;
      lower[entry.from].push_back(in);
      const Number share = entry.weight / gap[node];
      for (const std::uint32_t out : upper[node])
        add(entry.from, entries[out].to, share * entries[out].weight);
      --outs_[entry.from];
      queue_.emplace(cost(entry.from), entry.from);
    }
    for (const std::uint32_t out : upper[node]) {
      const std::uint32_t to = entries[out].to;
      --ins_[to];
      if (to < gap.size()) queue_.emplace(cost(to), to);
    }
  }

  using Pivot = std::pair<std::uint64_t, std::uint32_t>;
  boost::unordered_flat_map<std::uint64_t, std::uint32_t> index_;
  std::vector<List> into_;
  List ins_, outs_;
  std::vector<std::uint8_t> done_;
  std::priority_queue<Pivot, std::vector<Pivot>, std::greater<>> queue_;
};

}  // namespace randlang
