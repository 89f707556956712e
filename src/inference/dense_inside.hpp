#pragma once

// The inside weights of a dense grammar. For a tile of cells it forms the pairs
// P[b][c] = Σ left[b] right[c] over the splits, and multiplies the tile by the (N², N) matrix of rules.
// Both steps are matrix products. DensePrefixes and then DenseOutside complete the chart.

#include <algorithm>

#include "inference/tables.hpp"
#include "inference/vectors.hpp"
#include "numeric/simd_lanes.hpp"
#include "randlang/numeric/parallel.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang::inference {
inline namespace RANDLANG_ISA_SPACE {

inline constexpr std::size_t kTile = 48;  ///< cells that meet the rules together
/// For the first two levels of cache: a run of children, and a block of rules beside the next one.
inline constexpr std::size_t kRunBytes = 8 << 10, kBlockBytes = (kIsa == Isa::avx512 ? 256 : 128) << 10;
/// Pairs that the counts will need are kept within these limits. Past them it is quicker to form them again.
inline constexpr std::size_t kKeptPairBytes = 24 << 20, kKeptPairSymbols = 24;

/// Calls visit(tile) on runs of at most `size` items, with subnormal numbers counted as 0.
template <class Item, class Visit>
void each_tile(std::span<const Item> items, std::size_t size, const Visit& visit) {
  // A short last run would make poor use of the rules.
  const std::size_t runs = (items.size() + size - 1) / size;
  if (runs > 1) size = std::min(size, ((items.size() + runs - 1) / runs + 3) / 4 * 4);
  for (std::size_t first = 0; first < items.size(); first += size) {
    poll_interrupt();
    const FlushSubnormals flush;
    visit(items.subspan(first, std::min(size, items.size() - first)));
  }
}

template <class T>
class DenseInside : public Chart {
 public:
  explicit DenseInside(const Tables& tables)
      : tables_(tables),
        dense_(tables.dense<T>()),
        N_(tables.model.symbols),
        width_(dense_.width),
        pair_row_(width_ * width_ + kLanes<T>),
        run_(std::max<std::size_t>(16, kRunBytes / (width_ * sizeof(T)))),
        block_(std::max<std::size_t>(1, kBlockBytes / (N_ * width_ * sizeof(T)))),
        tops_(kTile),
        pairs_(kTile * pair_row_, 0),
        results_(kTile * width_),
        scaled_(run_ * width_),
        turned_(kLanes<T> * width_),
        real_(width_, 0) {
    std::fill_n(real_.begin(), N_, T{1});
  }

  void reset(std::size_t slots, std::size_t owners, Mode mode) override {
    mode_ = mode;
    doubts.assign(owners, 0);
    grow(values_, slots * width_);
    grow(powers_, slots + kLanes<double>);
    if (tables_.model.shape != Shape::any) grow(words_, slots);
    soft_ = false;
    kept_count_ = 0;
    keeps_pairs_ = mode.counts && tables_.model.shape == Shape::any && N_ <= kKeptPairSymbols &&
                   slots / 2 * pair_row_ * sizeof(T) <= kKeptPairBytes;
    if (!keeps_pairs_) return;
    grow(kept_pairs_, slots / 2 * pair_row_);
    grow(kept_rows_, slots);
  }

  void fill(std::span<const Cell> level) override {
    if (level.empty()) return;
    const bool fixed_trees = tables_.model.shape != Shape::any;
    if (level[0].splits == 0) {
      for (const Cell& leaf : level) {
        keep(leaf, &dense_.leaves[leaf.left * width_], 1, dense_.leaf_powers[leaf.left]);
        if (fixed_trees) words_[leaf.as_left] = leaf.left;
      }
    } else if (fixed_trees && level[0].end - level[0].start == 2 && mode_.semiring == Semiring::sum &&
               !soft_ && !dense_.word_rules().empty()) {
      join_words(level);
    } else {
      combine(level, dense_.rules(layer(level[0])));
    }
  }

  void fill_soft(const Cell& leaf, std::span<const Entry> heads) override {
    soft_ = true;
    const double power = dense_.pack(heads, results_.data());
    keep(leaf, results_.data(), 1, power);
  }

  void read(Slot slot, std::vector<Entry>& out) const override {
    out.clear();
    const Wide scale(1, 2 * powers_[slot]);
    for (Symbol a = 0; a < N_; ++a) {
      if (const T value = at(slot)[a]; value > 0) out.push_back({a, Wide(value) * scale});
    }
  }

  Wide total(const Cell& top) override {
    Wide sum;
    for (const Entry& root : tables_.model.root) {
      sum = join(sum, root.value * Wide(at(top.as_left)[root.symbol]), mode_.semiring);
    }
    // No product has checked the entries of a lone word.
    if (top.splits == 0 && tables_.model.lone_word(top.left)) {
      const Wide floor(Range<T>::kLeast * Range<T>::kMargin);
      if (mode_.upper) sum += floor;
      doubts[top.owner] |= sum < floor;
    }
    return sum * Wide(1, 2 * powers_[top.as_left]);
  }

  Choice choose(const Cell& cell, Symbol head, Stream* random) override {
    const Model& model = tables_.model;
    if (cell.splits == 0) {
      return {Choice::word,
              static_cast<std::uint32_t>(model.first_word_rule()) + head * model.words + cell.left};
    }
    const T* const rules = dense_.turned_rules(layer(cell)).values.data() + head * width_;
    const FlushSubnormals flush;
    weigh_splits({&cell, 1});
    form_pairs({&cell, 1}, 0, pairs_.data());
    weights_.resize(N_ * N_);
    for (std::size_t b = 0; b < N_; ++b) {
      for (std::size_t c = 0; c < N_; ++c) {
        weights_[b * N_ + c] = double{pairs_[b * width_ + c]} * rules[b * N_ * width_ + c];
      }
    }
    const std::size_t pair = pick(weights_, random), b = pair / N_, c = pair % N_;
    weights_.resize(cell.splits);
    for (std::uint32_t k = 0; k < cell.splits; ++k) {
      weights_[k] = double{at(cell.left + k)[b]} * roots_[k] * roots_[k] * at(cell.right + k)[c];
    }
    return {Choice::binary, static_cast<std::uint32_t>((layer(cell) * N_ + head) * N_ * N_ + pair),
            static_cast<Symbol>(b), static_cast<Symbol>(c),
            static_cast<std::uint32_t>(pick(weights_, random))};
  }

  std::size_t bytes() const override {
    return (values_.size() + pairs_.size() + kept_pairs_.size()) * sizeof(T);
  }

 protected:
  static constexpr T kLargest = std::numeric_limits<T>::max();

  template <class U>
  static void grow(Buffer<U>& buffer, std::size_t size) {
    if (buffer.size() >= size) return;
    buffer = Buffer<U>();
    buffer.resize(size);
  }

  static void multiply(const Product<T>& product) {
    if constexpr (Range<T>::kSingle) {
      float_product_kernel<kIsa>(product);
    } else {
      double_product_kernel<kIsa>(product);
    }
  }

  std::size_t layer(const Cell& cell) const { return tables_.model.layer(cell.end - cell.start); }

  T* at(std::size_t slot) { return values_.data() + slot * width_; }
  const T* at(std::size_t slot) const { return values_.data() + slot * width_; }

  void keep(const Cell& cell, const T* values, T root, double power) {
    T *const left = at(cell.as_left), *const right = at(cell.as_right);
    for (std::size_t i = 0, width = width_; i < width; i += kLanes<T>) {
      const Vec<T> scaled = load(values + i) * root * root;
      store(left + i, scaled);
      store(right + i, scaled);
    }
    powers_[cell.as_left] = powers_[cell.as_right] = power;
  }

  /// Checks a product that stands for itself times 4^power, rescales it and keeps it.
  void settle(const Cell& cell, T* values, double power, double floor) {
    if (power == -kInfinity) return keep(cell, real_.data(), 0, power);
    Vec<T> high{}, short_by{};
    const T* const real = real_.data();
    const bool upper = mode_.upper;
    for (std::size_t i = 0, width = width_; i < width; i += kLanes<T>) {
      const Vec<T> least = load(real + i) * static_cast<T>(floor);
      Vec<T> value = load(values + i);
      if (upper) store(values + i, value += least);
      high = larger(high, value);
      short_by = larger(short_by, least - value);
    }
    const double largest = largest_lane<T>(high);
    if (mask_of(short_by > 0) || largest > kLargest) doubts[cell.owner] = 1;
    if (largest == 0 || largest > kLargest) return keep(cell, real_.data(), 0, -kInfinity);
    const int exponent = static_cast<int>(std::bit_cast<std::uint64_t>(largest) >> 52) - 1023;
    const int excess = (exponent - Range<T>::kTop) >> 1;
    keep(cell, values, static_cast<T>(power_of_two(-excess)), power + excess);
  }

  /// For each cell i of a tile, sets tops_[i] to the largest power of 4 among its splits, and roots(i) to the
  /// square root of each split's scale beside that. Done for a whole tile, these short chains of steps
  /// overlap.
  void weigh_splits(std::span<const Cell> tile) {
    root_row_ = 0;
    for (const Cell& cell : tile) root_row_ = std::max<std::size_t>(root_row_, cell.splits + kLanes<double>);
    grow(roots_, tile.size() * root_row_);
    for (std::size_t i = 0; i < tile.size(); ++i) tops_[i] = weigh_cell(tile[i], roots(i));
  }
  T* roots(std::size_t i) { return &roots_[i * root_row_]; }

  /// Copies a run of children, each times its split's scale.
  const T* scaled(std::size_t children, const T* roots, std::size_t count) {
    scale_rows(at(children), roots, count, width_, scaled_.data());
    return scaled_.data();
  }

  /// For cell i of the tile that was weighed last. The pairs stand for themselves times 4^tops_[i].
  void form_pairs(std::span<const Cell> tile, std::size_t i, T* pairs) {
    const Cell &cell = tile[i], *const next = i + 1 < tile.size() ? &tile[i + 1] : nullptr;
    // Columns that would fill under half a vector are formed as rows, if the splits repay turning them back.
    const std::size_t odd = N_ % kLanes<T>;
    const std::size_t tail = N_ > kLanes<T> && 2 * odd <= kLanes<T> && cell.splits >= 32 ? odd : 0;
    const std::size_t columns = tail > 0 ? N_ - tail : width_;
    for (std::size_t first = 0; first < cell.splits; first += run_) {
      const std::size_t count = std::min(run_, cell.splits - first), rest = first + count;
      const T *const left = scaled(cell.left + first, roots(i) + first, count), *const right =
                                                                                    at(cell.right + first);
      Product<T> product{N_,    columns, count, left,   1,         width_,
                         right, width_,  pairs, width_, first > 0, mode_.semiring};
      if (rest < cell.splits || next) {
        product.next = at(rest < cell.splits ? cell.left + rest : next->left);
        product.also_next = at(rest < cell.splits ? cell.right + rest : next->right);
      }
      multiply(product);
      if (tail == 0) continue;
      multiply({tail, width_, count, right + columns, 1, width_, left, width_, turned_.data(), width_,
                first > 0, mode_.semiring});
    }
    for (std::size_t b = 0; tail > 0 && b < N_; ++b) {
      store(pairs + b * width_ + columns, Vec<T>{});
      for (std::size_t t = 0; t < tail; ++t) pairs[b * width_ + columns + t] = turned_[t * width_ + b];
    }
  }

  /// The pairs of a tile, if the inside pass kept them in consecutive rows; otherwise null.
  const T* kept_pairs(std::span<const Cell> tile) const {
    if (!keeps_pairs_) return nullptr;
    const std::size_t first = kept_rows_[tile[0].as_left], last = kept_rows_[tile.back().as_left];
    return last - first + 1 == tile.size() ? &kept_pairs_[first * pair_row_] : nullptr;
  }

  /// Makes cells from their splits, by the rules or the turned rules.
  void combine(std::span<const Cell> cells, const Matrix<T>& rules) {
    const std::size_t size = N_ * width_;
    const std::size_t tail = mode_.semiring == Semiring::sum ? rules.tail.size() / size : 0;
    const std::size_t columns = tail > 0 ? N_ - tail : width_;
    each_tile(cells, kTile, [&](std::span<const Cell> tile) {
      T* const all_pairs = keeps_pairs_ ? &kept_pairs_[kept_count_ * pair_row_] : pairs_.data();
      weigh_splits(tile);
      for (std::size_t i = 0; i < tile.size(); ++i) {
        if (keeps_pairs_) kept_rows_[tile[i].as_left] = kept_count_++;
        T *const pairs = all_pairs + i * pair_row_, *const last = &results_[i * width_] + columns;
        form_pairs(tile, i, pairs);
        if (tail > 0) store(last, Vec<T>{});
        for (std::size_t t = 0; t < tail; ++t) last[t] = dot(pairs, &rules.tail[t * size], size);
      }
      // A block of the rules stays in cache while the whole tile passes.
      for (std::size_t b = 0; b < N_; b += block_) {
        const std::size_t groups = std::min(block_, N_ - b), done = b + groups;
        Product<T> product{tile.size(),
                           columns,
                           N_,
                           all_pairs + b * width_,
                           pair_row_,
                           1,
                           &rules.values[b * size],
                           width_,
                           results_.data(),
                           width_,
                           b > 0,
                           mode_.semiring};
        product.groups = groups;
        product.a_gap = width_ - N_;
        product.ahead = std::span(rules.values).subspan(done * size, std::min(block_, N_ - done) * size);
        multiply(product);
      }
      for (std::size_t i = 0; i < tile.size(); ++i) {
        settle(tile[i], &results_[i * width_], tops_[i] + rules.power, rules.floor * tile[i].splits);
      }
    });
  }

  const Tables& tables_;
  const DenseTables<T>& dense_;
  const std::size_t N_, width_;
  const std::size_t pair_row_;  // off a power of two, so that the rows of a tile fall in different cache sets
  const std::size_t run_;       // splits that are summed together
  const std::size_t block_;     // left children whose rules are applied together
  Mode mode_;
  bool keeps_pairs_ = false;

  Buffer<T> values_;
  Buffer<double> powers_, tops_;
  Buffer<T> pairs_, results_;

 private:
  double weigh_cell(const Cell& cell, T* roots) const {
    constexpr int kStep = kLanes<double>;
    const std::uint32_t splits = cell.splits;
    const double *const left = &powers_[cell.left], *const right = &powers_[cell.right];
    if (splits == 1) {
      roots[0] = 1;
      return *left + *right;
    }
    const std::size_t last = (splits - 1) / kStep * kStep;
    Doubles lane{};
    for (int i = 0; i < kStep; ++i) lane[i] = i;
    Doubles high = lane < static_cast<double>(splits - last) ? load(left + last) + load(right + last)
                                                             : splat(-kInfinity);
    for (std::size_t k = 0; k < last; k += kStep) high = larger(high, load(left + k) + load(right + k));
    const double top = largest_lane<double>(high);
    // The lanes past the last split are never read.
    for (std::size_t k = 0; k <= last; k += kStep) {
      store(roots + k,
            __builtin_convertvector(power_of_two(load(left + k) + load(right + k) - top), Vec<T, kStep>));
    }
    return top;
  }

  // Half of a balanced tree's branchings join two words, and take only N² steps each.
  void join_words(std::span<const Cell> cells) {
    const Matrix<T>& rules = dense_.rules();
    const T* const table = dense_.word_rules().data();
    const auto rules_for = [&](const Cell& cell) { return table + words_[cell.left] * N_ * width_; };
    each_tile(cells, kTile, [&](std::span<const Cell> tile) {
      for (std::size_t i = 0; i < tile.size(); ++i) {
        multiply(
            {1, width_, N_, at(tile[i].right), 0, 1, rules_for(tile[i]), width_, &results_[i * width_], 0});
      }
      for (std::size_t i = 0; i < tile.size(); ++i) {
        const double power = powers_[tile[i].left] + powers_[tile[i].right] + rules.power;
        settle(tile[i], &results_[i * width_], power, rules.floor);
      }
    });
  }

  Buffer<T> scaled_, turned_, roots_;
  std::size_t root_row_ = 0;
  Buffer<T> real_;  // 1 for a symbol and 0 for padding
  Buffer<double> weights_;
  Buffer<Symbol> words_;  // of the leaves of fixed trees, by slot
  bool soft_ = false;     // whether the leaves are no words

  Buffer<T> kept_pairs_;
  Buffer<std::uint32_t> kept_rows_;  // by slot
  std::size_t kept_count_ = 0;
};

}  // namespace RANDLANG_ISA_SPACE
}  // namespace randlang::inference
RANDLANG_KERNELS_END
