#pragma once

#include <vector>

#include "inference/model.hpp"
#include "randlang/inference/sentences.hpp"

namespace randlang::inference {

/// A place in a chart for one vector over symbols.
using Slot = std::uint32_t;

/// A span of a sentence and how to make its vector: from a word, or by applying the rules to the sum over
/// k < splits of the pairs (slot left + k, slot right + k). The vector is kept in two slots, one among the
/// spans with its start and one among those with its end, so that both runs of children are contiguous.
struct Cell {
  Slot as_left, as_right;
  Slot left, right;  ///< without splits, `left` is the word
  std::uint32_t splits;
  std::uint32_t owner;  ///< the sentence's place in the batch
  std::uint32_t start, end;
};

/// The cells of a batch of sentences, in levels whose cells need only earlier levels. The first level holds
/// the words, in order. On a fixed tree each cell has one split, and the chart is belief propagation.
class Plan {
 public:
  /// One sentence of the batch.
  struct Member {
    std::size_t sentence, length;
    Slot first;
    std::size_t first_leaf;
    const Cell* top;  ///< null if there is no whole tree
  };

  /// Plans the sentences numbered `batch`. On balanced trees, a sentence that is too long is cut, and one
  /// that is too short keeps its whole subtrees. With `masked`, every word is a mask.
  void build(const Model& model, const Sentences& sentences, std::span<const std::size_t> batch, bool masked);

  const std::vector<Member>& members() const { return members_; }
  const Groups<Cell>& levels() const { return levels_; }
  std::span<const Cell> leaves(const Member& member) const {
    return levels_[0].subspan(member.first_leaf, member.length);
  }
  std::size_t slots() const { return slots_; }

  /// For Shape::any, the slot `as_right` of the span from 0 to `end`. It also starts the run for that end.
  static constexpr Slot ending_at(const Member& member, std::size_t end) {
    return static_cast<Slot>(member.first + end * (end - 1) / 2);
  }
  /// For Shape::balanced, the slot of subtree `index` among those of a height. The one after the last whole
  /// subtree has a slot too.
  static constexpr Slot subtree(const Member& member, int height, std::size_t index) {
    for (int below = 0; below < height; ++below) index += (member.length >> below) + 1;
    return static_cast<Slot>(member.first + index);
  }

  /// About how many slots a sentence takes.
  static double slots_for(const Model& model, std::size_t length);

 private:
  void lay_out(const Model& model, const Sentences& sentences);

  std::vector<Member> members_;
  Groups<Cell> levels_;
  std::size_t slots_ = 0;
  bool laid_out_ = false;
};

// Cells by their place. They are constexpr so that a GPU can list them too.

/// For Shape::any.
constexpr Cell span_cell(const Plan::Member& member, std::uint32_t owner, std::uint32_t start,
                         std::uint32_t end) {
  const std::size_t n = member.length, i = start;
  const auto row = static_cast<Slot>(member.first + n * (n + 1) / 2 + i * (2 * n - i + 1) / 2);
  const Slot as_right = Plan::ending_at(member, end) + start;
  const std::uint32_t splits = end - start - 1;
  return {row + splits, as_right, row, as_right + 1, splits, owner, start, end};
}

/// For Shape::balanced.
constexpr Cell subtree_cell(const Plan::Member& member, std::uint32_t owner, int height, std::uint32_t i) {
  const Slot slot = Plan::subtree(member, height, i),
             left = height > 0 ? Plan::subtree(member, height - 1, 2 * i) : 0;
  return {slot, slot, left, left + 1, height > 0, owner, i << height, (i + 1) << height};
}

/// For the symbols that are due at a position. `span` is the parent's number of words, where that picks the
/// layer of rules.
constexpr Cell due_cell(Slot slot, Slot left, Slot right, std::size_t splits, std::uint32_t owner,
                        std::uint32_t span = 0) {
  return {slot, slot, left, right, static_cast<std::uint32_t>(splits), owner, 0, span};
}

}  // namespace randlang::inference
