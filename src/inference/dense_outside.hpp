#pragma once

// The outside weights and rule counts of a dense grammar: the two products of the inside pass, in reverse.

#include "inference/dense_prefixes.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang::inference {
inline namespace RANDLANG_ISA_SPACE {

template <class T>
class DenseOutside final : public DensePrefixes<T> {
  using Base = DensePrefixes<T>;
  using Base::at, Base::form_pairs, Base::grow, Base::multiply, Base::scaled, Base::weigh_splits;
  using Base::dense_, Base::doubts, Base::mode_, Base::N_, Base::pair_row_, Base::pairs_, Base::powers_,
      Base::results_, Base::run_, Base::tables_, Base::tops_, Base::width_;

 public:
  explicit DenseOutside(const Tables& tables) : Base(tables), square_(width_ * width_) {}

  void reset(std::size_t slots, std::size_t owners, Mode mode) override {
    Base::reset(slots, owners, mode);
    if (mode.outside) zero(outside_, slots * width_);
    if (mode.counts) zero(gradient_, tables_.model.layers * N_ * N_ * width_);
  }

  void seed(const Cell& top, Wide total) override {
    for (const Entry& root : tables_.model.root) {
      const double weight = (root.value / total).value(2 * powers_[top.as_left] + Range<T>::kOutside);
      outside(top.as_left)[root.symbol] =
          weight > Base::kLargest ? std::numeric_limits<T>::infinity() : weight;
    }
  }

  void spread(std::span<const Cell> level) override {
    if (level.empty()) return;
    if (level[0].splits == 0) {
      for (const Cell& leaf : level) check_leaf(leaf);
      return;
    }
    const std::size_t layer = Base::layer(level[0]);
    const T* const rules = dense_.turned_rules(layer).values.data();
    each_tile(level, kTile, [&](std::span<const Cell> tile) {
      const std::size_t rows = tile.size();
      const T* const kept = Base::kept_pairs(tile);
      weigh_splits(tile);
      for (std::size_t i = 0; i < rows; ++i) {
        const Cell& cell = tile[i];
        if (mode_.counts && !kept) form_pairs(tile, i, &pairs_[i * pair_row_]);
        const double power = powers_[cell.as_left], shift = tops_[i] - Range<T>::kTop / 2.0 - power;
        const T root = power == -kInfinity ? 0 : power_of_two(static_cast<int>(shift));
        scale_twice(gather_outside(cell), root, width_, &results_[i * width_]);
      }
      spread_rules(rules, layer, kept ? kept : pairs_.data(), rows);
      for (std::size_t i = 0; i < rows; ++i) spread_pairs(tile[i], Base::roots(i), &pairs_[i * pair_row_]);
    });
  }

  void read_outside(const Cell& cell, std::vector<Entry>& out) const override {
    out.clear();
    if (powers_[cell.as_left] == -kInfinity) return;
    const Wide scale(1, -2 * powers_[cell.as_left] - Range<T>::kOutside);
    for (Symbol a = 0; a < N_; ++a) {
      if (at(cell.as_left)[a] > 0) out.push_back({a, Wide(outside_[cell.as_left * width_ + a]) * scale});
    }
  }

  bool close_counts(std::size_t branchings) override {
    const std::size_t size = N_ * width_;
    double sum = 0;
    for (std::size_t block = 0; block < tables_.model.layers * N_; ++block) {
      const T* const rules = &dense_.turned_rules(block / N_).values[block % N_ * size];
      T* const gradient = &gradient_[block * size];
      const FlushSubnormals flush;
      Vec<T> part{};
      for (std::size_t i = 0; i < size; i += kLanes<T>) {
        const Vec<T> rule = load(rules + i), count = rule > 0 ? rule * load(gradient + i) : Vec<T>{};
        store(gradient + i, count);
        part += count;
      }
      sum += lane_sum<T>(part);
    }
    return conserved(sum, branchings);
  }

  void add_counts(std::span<const Cell> leaves, std::span<double> counts) override {
    const double unit = power_of_two(-Range<T>::kOutside);
    for (std::size_t row = 0; row < tables_.model.layers * N_; ++row) {
      const std::size_t a = row % N_, first = row - a;
      for (std::size_t b = 0; b < N_; ++b) {
        const T* const from = &gradient_[((first + b) * N_ + a) * width_];
        double* const to = &counts[(row * N_ + b) * N_];
        for (std::size_t c = 0; c < N_; ++c) to[c] += unit * from[c];
      }
    }
    const Model& model = tables_.model;
    for (const Cell& leaf : leaves) {
      double* const to = &counts[model.first_word_rule() + leaf.left];
      for (std::size_t a = 0; a < N_; ++a) {
        to[a * model.words] += double{at(leaf.as_left)[a]} * outside(leaf.as_left)[a] * unit;
      }
    }
  }

  std::size_t bytes() const override {
    return Base::bytes() + (outside_.size() + gradient_.size()) * sizeof(T);
  }

 private:
  static void zero(Buffer<T>& buffer, std::size_t size) {
    grow(buffer, size);
    std::memset(buffer.data(), 0, size * sizeof(T));
  }

  // Outside weights cannot lose much to underflow, but they can overflow, which shows in their sums.
  static bool conserved(double sum, std::size_t expected) {
    return std::abs(sum * power_of_two(-Range<T>::kOutside) - expected) <= 0.01 * expected;
  }

  T* outside(std::size_t slot) { return &outside_[slot * width_]; }

  // Joins the outside weights in a cell's two slots. An entry that is 0 gets none.
  const T* gather_outside(const Cell& cell) {
    T* const sum = outside(cell.as_left);
    for (std::size_t i = 0; i < width_; i += kLanes<T>) {
      const Vec<T> other = cell.as_right == cell.as_left ? Vec<T>{} : load(outside(cell.as_right) + i);
      store(sum + i, load(at(cell.as_left) + i) > 0 ? load(sum + i) + other : Vec<T>{});
    }
    return sum;
  }

  void check_leaf(const Cell& leaf) {
    const T* const weights = gather_outside(leaf);
    Vec<T> sum{};
    for (std::size_t i = 0; i < width_; i += kLanes<T>) sum += load(weights + i) * load(at(leaf.as_left) + i);
    if (!conserved(lane_sum<T>(sum), 1)) doubts[leaf.owner] = 1;
  }

  // Adds the counts of a tile, and writes the outside weights of its pairs to `pairs_`, which may be `pairs`.
  void spread_rules(const T* rules, std::size_t layer, const T* pairs, std::size_t rows) {
    const std::size_t size = N_ * width_;
    for (std::size_t b = 0; b < N_; ++b) {
      T* const block = &pairs_[b * width_];
      Product<T> down{rows, width_,           N_,     results_.data(), width_,
                      1,    rules + b * size, width_, block,           pair_row_};
      down.next = rules + (b + 1) * size;
      if (mode_.counts) {
        Product<T> counts{N_,
                          width_,
                          rows,
                          results_.data(),
                          1,
                          width_,
                          pairs + b * width_,
                          pair_row_,
                          &gradient_[(layer * N_ + b) * size],
                          width_,
                          true};
        counts.next = counts.b + width_;
        down.also_next = counts.c + size;
        multiply(counts);
      }
      multiply(down);
    }
  }

  void spread_pairs(const Cell& cell, const T* roots, const T* pairs) {
    transpose(pairs, width_, square_.data());
    for (std::size_t first = 0; first < cell.splits; first += run_) {
      const std::size_t count = std::min(run_, cell.splits - first);
      multiply({count, width_, N_, scaled(cell.left + first, roots + first, count), width_, 1, pairs, width_,
                outside(cell.right + first), width_, true});
      multiply({count, width_, N_, scaled(cell.right + first, roots + first, count), width_, 1,
                square_.data(), width_, outside(cell.left + first), width_, true});
    }
  }

  Buffer<T> outside_;
  Buffer<T> gradient_;  // laid out as the turned rules; times those, it gives the counts
  Buffer<T> square_;
};

}  // namespace RANDLANG_ISA_SPACE
}  // namespace randlang::inference
RANDLANG_KERNELS_END
