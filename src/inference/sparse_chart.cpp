// The chart that costs by the rules that apply. It lists the entries of each vector, as Wide numbers.

#include <queue>

#include "inference/tables.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang::inference {
namespace {

// Sums by key, which cost by the keys that are used.
class Sums {
 public:
  void reset(std::size_t keys) {
    clear();
    if (values_.size() < keys) values_.resize(keys);
  }
  void clear() {
    for (const std::uint32_t key : keys_) values_[key] = {};
    keys_.clear();
  }
  /// Takes a term above 0, and tells whether its key is new.
  bool add(std::uint32_t key, Wide term, Semiring semiring) {
    Wide& sum = values_[key];
    if (sum) {
      sum = join(sum, term, semiring);
      return false;
    }
    keys_.push_back(key);
    sum = term;
    return true;
  }
  Wide& operator[](std::size_t key) { return values_[key]; }
  const std::vector<std::uint32_t>& keys() const { return keys_; }

 private:
  Buffer<Wide> values_;
  std::vector<std::uint32_t> keys_;
};

class SparseChart final : public Chart {
 public:
  explicit SparseChart(const Tables& tables)
      : tables_(tables), model_(tables.model), places_(model_.symbols, nullptr), dense_(model_.symbols) {}

  void reset(std::size_t slots, std::size_t owners, Mode mode) override {
    mode_ = mode;
    sparse_ = &tables_.sparse(mode.semiring);
    doubts.assign(owners, 0);
    slots_.assign(slots, {0, 0});
    entries_.clear();
    outside_.clear();
    heads_.reset(model_.symbols);
    counts_.reset(mode.counts ? model_.log_weights.size() : 0);
  }

  void fill(std::span<const Cell> level) override {
    for (const Cell& cell : level) {
      if (cell.splits > 0) {
        apply(cell, sparse_->pairs);
      } else {
        for (const Headed& rule : model_.lexicon[cell.left]) add_head(rule.head, word_weight(rule));
      }
      close_unary();
      keep(cell);
    }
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
      for (const Headed& rule : model_.lexicon[cell.left]) offer(rule, word_weight(rule), Choice::word, 0);
    }
    sum_pairs(cell, sparse_->pairs);
    for (const std::uint32_t pair : pairs_.keys()) {
      for (const Headed& rule : sparse_->pairs.rules[pair]) {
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

  void begin(Slot slot) override {
    slots_[slot] = {entries_.size(), model_.root.size()};
    entries_.insert(entries_.end(), model_.root.begin(), model_.root.end());
  }

  void advance(std::span<const Cell> cells) override {
    for (const Cell& cell : cells) {
      apply(cell, tables_.turned_pairs());
      keep(cell);
    }
  }

  void descend(std::span<const Cell> cells, std::size_t map) override {
    for (const Cell& cell : cells) {
      expand(cell.left);
      tables_.descents().maps[map].apply(dense_);
      const std::size_t first = entries_.size();
      for (Symbol a = 0; a < model_.symbols; ++a) {
        if (dense_[a]) entries_.push_back({a, dense_[a]});
      }
      slots_[cell.as_left] = {first, entries_.size() - first};
    }
  }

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
      sum_pairs(cell, sparse_->pairs);
      spread_rules(cell);
      each_pair(cell, sparse_->pairs, [&](std::uint32_t pair, const Entry& left, const Entry& right) {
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

  std::size_t bytes() const override {
    return entries_.capacity() * sizeof(Entry) + (slots_.capacity() + outside_.capacity()) * sizeof(Wide);
  }

 private:
  struct Run {
    std::size_t first, count;
  };

  // While it lives, `places_` finds the entries of one slot by their symbols.
  struct Places {
    Places(SparseChart& chart, Slot slot) : places(chart.places_), entries(chart.entries(slot)) {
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
  Wide& outside(const Entry& entry) { return outside_[&entry - entries_.data()]; }

  Wide find(Slot slot, Symbol symbol) const {
    const auto all = entries(slot);
    const auto entry = std::ranges::find(all, symbol, &Entry::symbol);
    return entry == all.end() ? Wide() : entry->value;
  }

  void expand(Slot slot) {
    std::ranges::fill(dense_, Wide());
    for (const Entry& entry : entries(slot)) dense_[entry.symbol] = entry.value;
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

  // Calls visit(pair, left entry, right entry) wherever a split has both operands of some rule.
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

  bool add_head(Symbol head, Wide term) { return heads_.add(head, term, mode_.semiring); }

  void apply(const Cell& cell, const PairIndex& index) {
    sum_pairs(cell, index);
    for (const std::uint32_t pair : pairs_.keys()) {
      work_ += index.rules[pair].size();
      for (const Headed& rule : index.rules[pair]) add_head(rule.head, rule.weight * pairs_[pair]);
    }
  }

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

  void keep(const Cell& cell) {
    slots_[cell.as_left] = slots_[cell.as_right] = {entries_.size(), heads_.keys().size()};
    for (const Symbol head : heads_.keys()) entries_.push_back({head, heads_[head]});
    heads_.clear();
  }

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
    if (cell.splits == 0) {
      for (const Headed& rule : model_.lexicon[cell.left]) through(rule, Wide(1));
    }
    pair_outside_.resize(sparse_->pairs.rules.size());
    for (const std::uint32_t pair : pairs_.keys()) {
      Wide sum;
      for (const Headed& rule : sparse_->pairs.rules[pair]) sum += through(rule, pairs_[pair]);
      pair_outside_[pair] = sum;
    }
  }

  const Tables& tables_;
  const Model& model_;
  const SparseTables* sparse_ = nullptr;
  Mode mode_;

  Buffer<Run> slots_;
  Buffer<Entry> entries_;
  Buffer<Wide> outside_;  // beside `entries_`

  Sums pairs_, heads_, counts_;
  Buffer<Wide> pair_outside_;
  std::vector<const Entry*> places_, children_;
  std::vector<Wide> dense_;
  using Ranked = std::pair<std::uint32_t, Symbol>;
  std::priority_queue<Ranked, std::vector<Ranked>, std::greater<>> waiting_;
  std::size_t work_ = 0;  // since the last look for an interrupt
};

}  // namespace

std::unique_ptr<Chart> make_sparse_chart(const Tables& tables) {
  return std::make_unique<SparseChart>(tables);
}

}  // namespace randlang::inference
