#pragma once

// The symbols that are due after each prefix, as lists, and the next-token rows that they give.

#include "inference/sparse_inside.hpp"

namespace randlang::inference {

class SparsePrefixes : public SparseInside {
 public:
  explicit SparsePrefixes(const Tables& tables) : SparseInside(tables), dense_(model_.symbols) {}

  void begin(Slot slot) override {
    slots_[slot] = {entries_.size(), model_.root.size()};
    entries_.insert(entries_.end(), model_.root.begin(), model_.root.end());
  }

  void advance(std::span<const Cell> cells) override {
    for (const Cell& cell : cells) {
      apply(cell, tables_.turned_pairs(model_.layer(cell.end - cell.start)));
      keep(cell);
    }
  }

  void descend(std::span<const Cell> cells, std::size_t map) override {
    for (const Cell& cell : cells) {
      expand(cell.left);
      tables_.descents().maps[map].apply(dense_);
      slots_[cell.as_left] = compress();
    }
  }

  void ascend(std::span<const Cell> cells) override { SparseInside::fill(cells); }

  void mix(const Cell& cell, std::span<const Term> terms) override {
    std::ranges::fill(dense_, Wide());
    for (const Term& term : terms) {
      for (const Entry& entry : entries(term.slot)) dense_[entry.symbol] += term.weight * entry.value;
    }
    slots_[cell.as_left] = slots_[cell.as_right] = compress();
  }

  void extend(std::size_t slots) override { slots_.resize(std::max(slots_.size(), slots), {0, 0}); }

  void emit(std::span<const Forecast> forecasts, bool logs) override {
    std::vector<Wide> row(model_.words + 1);
    for (const Forecast& forecast : forecasts) {
      poll_interrupt();
      expand(forecast.due);
      for (Symbol word = 0; word < model_.words; ++word) row[word] = model_.emission(dense_, word);
      row.back() = forecast.end;
      const Wide sum = std::accumulate(row.begin(), row.end(), Wide());
      const Wide factor = sum ? forecast.mass / sum : Wide();
      std::ranges::transform(row, forecast.row, [&](Wide weight) {
        return logs ? (weight * factor).log() : (weight * factor).value();
      });
    }
  }

 private:
  void expand(Slot slot) {
    std::ranges::fill(dense_, Wide());
    for (const Entry& entry : entries(slot)) dense_[entry.symbol] = entry.value;
  }

  Run compress() {
    const std::size_t first = entries_.size();
    for (Symbol a = 0; a < model_.symbols; ++a) {
      if (dense_[a]) entries_.push_back({a, dense_[a]});
    }
    return {first, entries_.size() - first};
  }

  std::vector<Wide> dense_;  // one slot, with its zeros
};

}  // namespace randlang::inference
