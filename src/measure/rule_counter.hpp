#pragma once

#include <array>
#include <memory>
#include <span>

#include "numeric/dispatch.hpp"
#include "randlang/language/language.hpp"
#include "randlang/measure/measure.hpp"

namespace randlang {

/// The branchings of a corpus without their symbols, ordered by depth, so that neighbours do not wait for
/// each other. The symbols of the children of node i go in slots 2i and 2i + 1, and the roots' follow them
/// all.
struct Skeleton {
  /// All that a skeleton depends on, apart from its key.
  using Name = std::array<double, 6>;
  static Name name_of(const Language& language, std::uint64_t branchings);

  Skeleton(const Language& language, std::uint64_t branchings, std::uint64_t key);

  Name name;
  std::vector<std::uint32_t> depth_ends;
  Buffer<std::uint32_t> head_slots;
  Buffer<std::uint32_t> in_pre_order;  ///< the nodes
  Buffer<double> uniforms;
  Buffer<std::uint8_t> leading_bits;  ///< of the uniform numbers
  Buffer<std::uint8_t> slots;
};

/// For each head, a search tree of running sums of its weights. Entry i of a level is the sum up to the end
/// of group i of the next; the last level has single ranks. Each level ends with a group of infinities.
struct SumTree {
  static constexpr std::size_t kFan = 8;
  int levels = 0;
  std::array<std::size_t, 6> starts{};  ///< of each level within a head's part, and then its size
  Buffer<double> sums;
  std::vector<double> totals;

  /// Long corpora cut each head's uniform numbers into equal ranges. From its low end, a range holds its
  /// first rule in 32 bits, that rule's children in 16, and how many of the last levels its draws must
  /// search: 0, 1, 2, or 3 for all.
  using Range = std::uint64_t;
  Buffer<Range> ranges;
};

/// Draws rules[i] = head · width + rank − 1 for each node. `children` holds the two symbols of every such
/// rule. `rules` has kSlack.
RANDLANG_KERNEL(void, draw_ranks_kernel,
                (SumTree & tree, const std::uint8_t* children, std::size_t width, Skeleton& skeleton,
                 std::uint32_t* rules));

/// Counts the rules of these nodes in `uses`. Lists those that had none in `fresh`, and returns their number.
RANDLANG_KERNEL(std::size_t, count_uses_kernel,
                (const std::uint32_t* rules, std::span<const std::uint32_t> nodes, std::uint32_t* uses,
                 std::uint32_t* fresh));

/// Measures the branching rules of one seed's small random grammars at many temperatures. Standard normals
/// and trees are made only when they change, no sentence is spelled out, and weights stay in the order of
/// their ranks.
class RuleCounter {
 public:
  /// Refuses a language or a selection that this method does not cover.
  static void check(const Language& language, const Selection& selection);

  explicit RuleCounter(std::uint64_t seed) : seed_(seed) {}

  /// `like` gives N, the tree law and the root.
  Measurements measure(double x, const Language& like, const Selection& selection);

 private:
  void draw_normals(Symbol N);
  void weigh(double sigma);
  Measurements count(double sigma, const Selection& selection);

  std::size_t N_ = 0, width_ = 0;
  std::uint64_t seed_;
  Buffer<double> normals_;
  Buffer<std::uint8_t> children_;
  std::unique_ptr<Skeleton> skeleton_;
  SumTree tree_;
  Buffer<std::uint32_t> rules_, uses_;
};

}  // namespace randlang
