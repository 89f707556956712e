#pragma once

#include <array>
#include <memory>

#include "numeric/dispatch.hpp"
#include "randlang/language/language.hpp"
#include "randlang/measure/measure.hpp"

namespace randlang {

/// The branchings of a corpus without their symbols, ordered by depth, so that neighbours do not wait for
/// each other. The symbols of the children of node i go in slots 2i and 2i + 1, and the roots' follow them
/// all.
struct Skeleton {
  Skeleton(const Language& language, std::uint64_t branchings, std::uint64_t key);

  std::vector<std::uint32_t> depth_ends;
  Buffer<std::uint32_t> head_slots;
  Buffer<std::uint32_t> in_pre_order;  ///< the nodes
  Buffer<double> uniforms;
  Buffer<std::uint8_t> slots;
};

/// For each head, a search tree of running sums of its weights. Entry i of a level is the sum up to the end
/// of group i of the next; the last level has single ranks.
struct SumTree {
  static constexpr std::size_t kFan = 8;
  int levels = 0;
  std::array<std::size_t, 6> starts{};  ///< of each level within a head's part, and then its size
  Buffer<double> sums;
  std::vector<double> totals;
};

/// Draws rules[i] = head · width + rank − 1 for each node. `children` holds the two symbols of every such
/// rule.
RANDLANG_KERNEL(void, draw_ranks_kernel,
                (const SumTree& tree, const std::uint8_t* children, std::size_t width, Skeleton& skeleton,
                 std::uint32_t* rules));

/// Measures the branching rules of one small random grammar at many temperatures. Its standard normals and
/// the trees are made once, no sentence is spelled out, and weights stay in the order of their ranks.
class RuleCounter {
 public:
  /// Refuses a language or a selection that this method does not cover.
  static void check(const Language& language, const Selection& selection);

  RuleCounter(Symbol N, std::uint64_t seed);

  /// `like` gives the tree law and the root.
  Measurements measure(double x, const Language& like, const Selection& selection);

 private:
  void weigh(double sigma);
  Measurements count(double sigma, const Selection& selection);

  std::size_t N_, width_;
  std::uint64_t seed_;
  Buffer<double> normals_;
  Buffer<std::uint8_t> children_;
  std::unique_ptr<Skeleton> skeleton_;
  std::array<double, 6> skeleton_name_{};
  SumTree tree_;
  Buffer<std::uint32_t> rules_, uses_;
};

}  // namespace randlang
