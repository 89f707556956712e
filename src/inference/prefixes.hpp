#pragma once

// The vector that is due at a position weighs the prefix before it together with each symbol that begins
// there, and sums over all that comes after that symbol.

#include <bit>

#include "inference/limited_prefixes.hpp"

namespace randlang::inference {

/// Writes the log of each weight over the one before it: the probabilities of tokens, from those of prefixes.
inline void write_log_ratios(Wide before, std::span<const Wide> weights, double* out) {
  for (const Wide after : weights) {
    *out++ = before ? std::min((after / before).log(), 0.0) : -kInfinity;
    before = after;
  }
}

/// The due vectors of a batch, in the slots that follow those of its plan.
class Prefixes {
 public:
  using Member = Plan::Member;

  Prefixes(const Model& model, const Batch& batch) : Prefixes(model, batch, Unwritten{}) {
    model.limits ? walk_limited() : model.shape == Shape::balanced ? walk_trees() : walk_charts();
  }

  /// For a caller that writes the vectors itself.
  struct Unwritten {};
  Prefixes(const Model& model, const Batch& batch, Unwritten /*tag*/)
      : model_(model), batch_(batch), chart_(batch.chart) {}

  /// For Shape::any: the vectors that would be due without limits on the length.
  static Prefixes of_plain_law(const Model& model, const Batch& batch) {
    Prefixes prefixes(model, batch, Unwritten{});
    prefixes.walk_charts();
    return prefixes;
  }

  /// The number of positions of a sentence at which a word can be due.
  std::size_t positions(const Member& member) const {
    return model_.length > 0 ? std::min(member.length + 1, model_.length) : member.length + 1;
  }

  Slot due(std::uint32_t owner, std::size_t position) const {
    const Member& member = batch_.plan.members()[owner];
    if (model_.shape == Shape::balanced) return spare() + Plan::subtree(member, 0, position);
    return static_cast<Slot>(spare() + member.first_leaf + owner + position);
  }

  /// The weight of the first `count` words as a whole sentence.
  Wide ending(std::uint32_t owner, std::size_t count) const {
    if (count == 0) return model_.empty;
    if (model_.limits && !has_length(*model_.limits, count)) return {};
    const Member& member = batch_.plan.members()[owner];
    if (count == 1 && model_.shape == Shape::any && !model_.list)
      return model_.lone_word(batch_.plan.leaves(member)[0].left);
    if (count == member.length) return batch_.totals[owner];
    if (model_.shape == Shape::balanced) return {};
    return chart_.total(due_cell(Plan::ending_at(member, count), 0, 0, count - 1, owner));
  }

  /// The weight of the sentences that begin with the first 1, 2, … words of this one.
  std::vector<Wide> weights(std::uint32_t owner) const {
    std::vector<Wide> weights, heads(model_.symbols);
    std::vector<Entry> entries;
    for (const Cell& leaf : batch_.plan.leaves(batch_.plan.members()[owner])) {
      chart_.read(due(owner, leaf.start), entries);
      for (const Entry& entry : entries) heads[entry.symbol] = entry.value;
      weights.push_back(model_.emission(heads, leaf.left));
      for (const Entry& entry : entries) heads[entry.symbol] = {};
    }
    return weights;
  }

  /// Asks for the rows of a sentence at which a word can be due. The first is to sum to `mass`.
  void list_rows(std::uint32_t owner, Wide mass, double* row, std::vector<Forecast>& forecasts) const {
    for (std::size_t j = 0; j < positions(batch_.plan.members()[owner]); ++j, row += model_.words + 1) {
      forecasts.push_back({due(owner, j), owner, ending(owner, j), j > 0 ? Wide(1) : mass, row});
    }
  }

 private:
  Slot spare() const { return static_cast<Slot>(batch_.plan.slots()); }

  void walk_limited() {
    LimitedPrefixes walker(model_, batch_, LimitedPrefixes::Kind::prefix);
    batch_.each_trusted(
        [&](const Member& member, std::uint32_t owner) { walker.walk(member, owner, due(owner, 0)); });
  }

  void walk_charts() {
    std::vector<Cell> cells;
    for (std::size_t j = 0; j == 0 || !cells.empty(); ++j) {
      cells.clear();
      batch_.each_trusted([&](const Member& member, std::uint32_t owner) {
        if (j == 0) chart_.begin(due(owner, 0));
        if (j > member.length) return;
        cells.push_back(due_cell(due(owner, j), Plan::ending_at(member, j), due(owner, 0), j, owner));
      });
      if (j > 0) chart_.advance(cells);
      for (Cell& cell : cells) cell.left = cell.as_left;
      if (!cells.empty()) chart_.descend(cells, 0);
    }
  }

  void walk_trees() {
    const int depth = std::countr_zero(model_.length);
    batch_.each_trusted(
        [&](const Member& member, auto) { chart_.begin(spare() + Plan::subtree(member, depth, 0)); });
    std::vector<Cell> lefts, rights;
    for (int height = depth - 1; height >= 0; --height) {
      lefts.clear();
      rights.clear();
      batch_.each_trusted([&](const Member& member, std::uint32_t owner) {
        const Slot first = Plan::subtree(member, height, 0),
                   above = spare() + Plan::subtree(member, height + 1, 0);
        for (Slot i = 0; i <= (positions(member) - 1) >> height; ++i) {
          const Slot slot = spare() + first + i, parent = above + i / 2;
          if (i % 2 == 0) lefts.push_back(due_cell(slot, parent, 0, 0, owner));
          if (i % 2 == 1) rights.push_back(due_cell(slot, first + i - 1, parent, 1, owner, 2 << height));
        }
      });
      chart_.descend(lefts, height);
      chart_.advance(rights);
    }
  }

  const Model& model_;
  const Batch& batch_;
  Chart& chart_;
};

}  // namespace randlang::inference
