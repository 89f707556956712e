#pragma once

// The inside weights of any grammar, at the cost of the rules that apply. Each vector is a list of its
// entries, as Wide numbers. SparsePrefixes and then SparseOutside complete the chart.

#include <map>
#include <queue>

#include "inference/sums.hpp"
#include "inference/tables.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang::inference {

class SparseInside : public Chart {
 public:
  explicit SparseInside(const Tables& tables)
      : tables_(tables), model_(tables.model), places_(model_.symbols, nullptr) {}

  void reset(std::size_t slots, std::size_t owners, Mode mode) override {
    mode_ = mode;
    sparse_ = &tables_.sparse(mode.semiring);
    doubts.assign(owners, 0);
    slots_.assign(slots, {0, 0});
    entries_.clear();
    soft_.clear();
    heads_.reset(model_.symbols);
  }

  void fill(std::span<const Cell> level) override {
    for (const Cell& cell : level) {
      if (cell.splits > 0) {
        apply(cell, pairs_for(cell));
      } else {
        for (const Headed& rule : model_.lexicon[cell.left]) add_head(rule.head, word_weight(rule));
      }
      close_unary();
      keep(cell);
    }
  }

  void fill_soft(const Cell& leaf, std::span<const Entry> heads) override {
    std::vector<Headed>& rules = soft_[leaf.as_left];
    for (const Entry& head : heads) {
      rules.push_back({head.symbol, 0, head.value});
      add_head(head.symbol, head.value);
    }
    close_unary();
    keep(leaf);
  }

  void read(Slot slot, std::vector<Entry>& out) const override {
    out.assign(entries(slot).begin(), entries(slot).end());
  }

  Wide total(const Cell& top) override {
    Wide sum;
    for (const Entry& root : model_.root) {
      sum = join(sum, root.value * find(top.as_left, root.symbol), mode_.semiring);
    }
    return sum;
  }

  Choice choose(const Cell& cell, Symbol head, Stream* random) override {
    std::vector<Choice> choices;
    std::vector<Wide> weights;
    const auto offer = [&](const Headed& rule, Wide weight, Choice::Kind kind, Symbol left) {
      if (rule.head != head) return;
      choices.push_back({kind, rule.number, left});
      weights.push_back(weight);
    };
    for (const Entry& child : entries(cell.as_left)) {
      for (const Headed& rule : sparse_->unary[child.symbol]) {
        offer(rule, rule.weight * child.value, Choice::unary, child.symbol);
      }
    }
    if (cell.splits == 0) {
      const auto rules =
          soft_.empty() ? model_.lexicon[cell.left] : std::span<const Headed>(soft_[cell.as_left]);
      for (const Headed& rule : rules) offer(rule, word_weight(rule), Choice::word, 0);
    }
    sum_pairs(cell, pairs_for(cell));
    for (const std::uint32_t pair : pairs_.keys()) {
      for (const Headed& rule : pairs_for(cell).rules[pair]) {
        offer(rule, rule.weight * pairs_[pair], Choice::binary, 0);
      }
    }
    Choice choice = choices[pick(weights, random)];
    if (choice.kind != Choice::binary) return choice;

    std::tie(choice.left, choice.right) = children(choice.rule);
    weights.clear();
    for (std::uint32_t k = 0; k < cell.splits; ++k) {
      weights.push_back(find(cell.left + k, choice.left) * find(cell.right + k, choice.right));
    }
    choice.split = pick(weights, random);
    return choice;
  }

  std::size_t bytes() const override {
    return entries_.capacity() * sizeof(Entry) + slots_.capacity() * sizeof(Run);
  }

 protected:
  struct Run {
    std::size_t first, count;
  };

  /// While it lives, `places_` finds the entries of one slot by their symbols.
  struct Places {
    Places(SparseInside& chart, Slot slot) : places(chart.places_), entries(chart.entries(slot)) {
      for (const Entry& entry : entries) places[entry.symbol] = &entry;
    }
    ~Places() {
      for (const Entry& entry : entries) places[entry.symbol] = nullptr;
    }
    std::vector<const Entry*>& places;
    std::span<const Entry> entries;
  };

  std::span<const Entry> entries(Slot slot) const {
    return {entries_.data() + slots_[slot].first, slots_[slot].count};
  }

  const PairIndex& pairs_for(const Cell& cell) const {
    return sparse_->pairs[model_.layer(cell.end - cell.start)];
  }

  /// Calls visit(pair, left entry, right entry) wherever a split has both operands of some rule.
  template <class Visit>
  void each_pair(const Cell& cell, const PairIndex& index, const Visit& visit) {
    const Symbol* const first = index.partners.items().data();
    for (std::uint32_t k = 0; k < cell.splits; ++k) {
      if (slots_[cell.left + k].count == 0 || slots_[cell.right + k].count == 0) continue;
      const Places places(*this, cell.right + k);
      for (const Entry& left : entries(cell.left + k)) {
        const auto partners = index.partners[left.symbol];
        work_ += partners.size() + 1;
        for (const Symbol& partner : partners) {
          if (const Entry* right = places_[partner]) visit(&partner - first, left, *right);
        }
      }
    }
    work_ += cell.splits;
    if (work_ < 1 << 16) return;
    work_ = 0;
    poll_interrupt();
  }

  void sum_pairs(const Cell& cell, const PairIndex& index) {
    pairs_.reset(index.rules.size());
    each_pair(cell, index, [&](std::uint32_t pair, const Entry& left, const Entry& right) {
      pairs_.add(pair, left.value * right.value, mode_.semiring);
    });
  }

  /// Sums the heads of the rules over the splits of a cell, for `keep`.
  void apply(const Cell& cell, const PairIndex& index) {
    sum_pairs(cell, index);
    for (const std::uint32_t pair : pairs_.keys()) {
      work_ += index.rules[pair].size();
      for (const Headed& rule : index.rules[pair]) add_head(rule.head, rule.weight * pairs_[pair]);
    }
  }

  /// Moves the summed heads into the slots of a cell.
  void keep(const Cell& cell) {
    slots_[cell.as_left] = slots_[cell.as_right] = {entries_.size(), heads_.keys().size()};
    for (const Symbol head : heads_.keys()) entries_.push_back({head, heads_[head]});
    heads_.clear();
  }

  const Tables& tables_;
  const Model& model_;
  const SparseTables* sparse_ = nullptr;
  Mode mode_;

  Buffer<Run> slots_;
  Buffer<Entry> entries_;
  Sums pairs_;
  std::vector<const Entry*> places_;

 private:
  Wide find(Slot slot, Symbol symbol) const {
    const auto all = entries(slot);
    const auto entry = std::ranges::find(all, symbol, &Entry::symbol);
    return entry == all.end() ? Wide() : entry->value;
  }

  Wide word_weight(const Headed& rule) const {
    if (mode_.semiring == Semiring::sum) return rule.weight;
    return Wide::from_log(model_.log_weight(rule.number, mode_.semiring));
  }

  std::pair<Symbol, Symbol> children(std::uint32_t number) const {
    if (!model_.list) return {number / model_.symbols % model_.symbols, number % model_.symbols};
    const NormalRule& rule = model_.list->normal_form().rules()[number];
    return {rule.left, rule.right};
  }

  bool add_head(Symbol head, Wide term) { return heads_.add(head, term, mode_.semiring); }

  // Applies the unary rules, lowest child first.
  void close_unary() {
    const auto enter = [&](Symbol symbol) {
      if (!sparse_->unary[symbol].empty()) waiting_.emplace(sparse_->heights[symbol], symbol);
    };
    waiting_ = {};
    std::ranges::for_each(heads_.keys(), enter);
    while (!waiting_.empty()) {
      const Symbol child = waiting_.top().second;
      waiting_.pop();
      for (const Headed& rule : sparse_->unary[child]) {
        if (add_head(rule.head, rule.weight * heads_[child])) enter(rule.head);
      }
    }
  }

  Sums heads_;
  std::map<Slot, std::vector<Headed>> soft_;  // what soft leaves have in place of a word's rules
  using Ranked = std::pair<std::uint32_t, Symbol>;
  std::priority_queue<Ranked, std::vector<Ranked>, std::greater<>> waiting_;
  std::size_t work_ = 0;  // since the last look for an interrupt
};

}  // namespace randlang::inference
