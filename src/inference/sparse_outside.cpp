// The outside weights and rule counts of any grammar, beside the listed entries of its inside weights.

#include "inference/sparse_prefixes.hpp"

namespace randlang::inference {
namespace {

class SparseOutside final : public SparsePrefixes {
 public:
  using SparsePrefixes::SparsePrefixes;

  void reset(std::size_t slots, std::size_t owners, Mode mode) override {
    SparsePrefixes::reset(slots, owners, mode);
    outside_.clear();
    counts_.reset(mode.counts ? model_.log_weights.size() : 0);
  }

  void seed(const Cell& top, Wide total) override {
    outside_.resize(entries_.size());
    const Places places(*this, top.as_left);
    for (const Entry& root : model_.root) {
      if (const Entry* entry = places_[root.symbol]) outside(*entry) = root.value / total;
    }
  }

  void spread(std::span<const Cell> level) override {
    for (const Cell& cell : level) {
      const auto own = entries(cell.as_left);
      if (std::ranges::none_of(own, [&](const Entry& entry) { return bool{outside(entry)}; })) continue;
      sum_pairs(cell, pairs_for(cell));
      spread_rules(cell);
      each_pair(cell, pairs_for(cell), [&](std::uint32_t pair, const Entry& left, const Entry& right) {
        const Wide weight = pair_outside_[pair];
        if (!weight) return;
        outside(left) += weight * right.value;
        outside(right) += weight * left.value;
      });
    }
  }

  void read_outside(const Cell& cell, std::vector<Entry>& out) const override {
    out.clear();
    for (const Entry& entry : entries(cell.as_left)) {
      out.push_back({entry.symbol, outside_[&entry - entries_.data()]});
    }
  }

  bool close_counts(std::size_t /*branchings*/) override { return true; }

  void add_counts(std::span<const Cell> /*leaves*/, std::span<double> counts) override {
    for (const std::uint32_t rule : counts_.keys()) counts[rule] += counts_[rule].value();
  }

  std::size_t bytes() const override { return SparsePrefixes::bytes() + outside_.capacity() * sizeof(Wide); }

 private:
  Wide& outside(const Entry& entry) { return outside_[&entry - entries_.data()]; }

  // The outside weight that one rule hands to its right-hand side, whose inside weight is `below`.
  Wide through(const Headed& rule, Wide below) {
    const Wide weight = outside(*places_[rule.head]) * rule.weight;
    if (weight && mode_.counts) counts_.add(rule.number, weight * below, Semiring::sum);
    return weight;
  }

  // Takes a cell's outside weights down its unary rules, and then to its word or its pairs.
  void spread_rules(const Cell& cell) {
    const Places places(*this, cell.as_left);
    children_.clear();
    for (const Entry& entry : places.entries) {
      if (!sparse_->unary[entry.symbol].empty()) children_.push_back(&entry);
    }
    std::ranges::stable_sort(children_, std::greater(),
                             [&](const Entry* entry) { return sparse_->heights[entry->symbol]; });
    for (const Entry* child : children_) {
      for (const Headed& rule : sparse_->unary[child->symbol]) outside(*child) += through(rule, child->value);
    }
    if (cell.splits == 0 && mode_.counts) {
      for (const Headed& rule : model_.lexicon[cell.left]) through(rule, Wide(1));
    }
    const Groups<Headed>& rules = pairs_for(cell).rules;
    pair_outside_.resize(rules.size());
    for (const std::uint32_t pair : pairs_.keys()) {
      Wide sum;
      for (const Headed& rule : rules[pair]) sum += through(rule, pairs_[pair]);
      pair_outside_[pair] = sum;
    }
  }

  Buffer<Wide> outside_;  // beside `entries_`
  Buffer<Wide> pair_outside_;
  Sums counts_;
  std::vector<const Entry*> children_;
};

}  // namespace

std::unique_ptr<Chart> make_sparse_chart(const Tables& tables) {
  return std::make_unique<SparseOutside>(tables);
}

}  // namespace randlang::inference
