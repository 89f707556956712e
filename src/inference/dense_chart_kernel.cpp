// The chart of a dense grammar. For a tile of cells it forms the pairs P[b][c] = Σ left[b] right[c] over the
// splits, and multiplies the tile by the (N², N) matrix of rules. Both steps are matrix products.

#include <algorithm>

#include "inference/tables.hpp"
#include "inference/vectors.hpp"
#include "numeric/simd_math.hpp"
#include "randlang/numeric/parallel.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang::inference {
namespace {

inline std::size_t tune(const char* n, std::size_t d) {
  const char* v = getenv(n);
  return v ? atol(v) : d;
}

template <class T>
class DenseChart final : public Chart {
 public:
  explicit DenseChart(const Tables& tables)
      : tables_(tables),
        dense_(tables.dense<T>()),
        N_(tables.model.symbols),
        width_(dense_.width),
        pair_row_(width_ * width_ + kLanes<T>),
        tile_(tune("TILE", N_ * width_ * sizeof(T) <= 8192 ? 24 : 96)),
        run_(std::max<std::size_t>(16, tune("RUN", 8192) / (width_ * sizeof(T)))),
        block_(std::max<std::size_t>(1, tune("BLOCK", 1 << 18) / (N_ * width_ * sizeof(T)))),
        pairs_(tile_ * pair_row_, 0),
        results_(tile_ * width_),
        scaled_(run_ * width_),
        square_(width_ * width_),
        real_(width_, 0),
        tops_(tile_) {
    std::fill_n(real_.begin(), N_, T{1});
  }

  void reset(std::size_t slots, std::size_t owners, Mode mode) override {
    mode_ = mode;
    doubts.assign(owners, 0);
    grow(values_, slots * width_);
    grow(powers_, slots + kLanes<double>);
    if (mode.outside) outside_.assign(slots * width_, 0);
    if (mode.counts) gradient_.assign(N_ * N_ * width_, 0);
  }

  void fill(std::span<const Cell> level) override {
    if (!level.empty() && level[0].splits > 0) return combine(level, dense_.rules());
    for (const Cell& leaf : level)
      keep(leaf, &dense_.leaves[leaf.left * width_], 1, dense_.leaf_powers[leaf.left]);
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
      const Wide term = root.value * Wide(at(top.as_left)[root.symbol]);
      sum = mode_.semiring == Semiring::sum ? sum + term : std::max(sum, term);
    }
    // No product has checked the entries of a lone word.
    if (top.splits == 0 && powers_[top.as_left] > -kInfinity) {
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
    const T* const rules = dense_.turned_rules().values.data() + head * width_;
    const FlushSubnormals flush;
    form_pairs(cell, pairs_.data());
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
    return {Choice::binary, static_cast<std::uint32_t>(head * N_ * N_ + pair), static_cast<Symbol>(b),
            static_cast<Symbol>(c), static_cast<std::uint32_t>(pick(weights_, random))};
  }

  void begin(Slot slot) override { powers_[slot] = dense_.pack(tables_.model.root, at(slot)); }

  void advance(std::span<const Cell> cells) override { combine(cells, dense_.turned_rules()); }

  void descend(std::span<const Cell> cells, std::size_t map) override {
    const Matrix<T>& matrix = dense_.descents(tables_.descents())[map];
    const FlushSubnormals flush;
    for (const Cell& cell : cells) {
      multiply({1, width_, N_, at(cell.left), 0, 1, matrix.values.data(), width_, results_.data(), 0});
      settle(cell, results_.data(), powers_[cell.left] + matrix.power, matrix.floor);
    }
  }

  void emit(std::span<const Forecast> forecasts, bool logs) override {
    const auto& emission = dense_.emission();
    const std::size_t columns = dense_.word_width, rows = std::min<std::size_t>(tile_, 12);
    grow(words_, rows * columns);
    for (std::size_t first = 0; first < forecasts.size(); first += rows) {
      poll_interrupt();
      const FlushSubnormals flush;
      const auto tile = forecasts.subspan(first, std::min(rows, forecasts.size() - first));
      for (std::size_t i = 0; i < tile.size(); ++i)
        std::copy_n(at(tile[i].due), width_, &results_[i * width_]);
      multiply({tile.size(), columns, N_, results_.data(), width_, 1, emission.matrix.values.data(), columns,
                words_.data(), columns});
      for (std::size_t i = 0; i < tile.size(); ++i) write_row(tile[i], &words_[i * columns], logs);
    }
  }

  void seed(const Cell& top, Wide total) override {
    for (const Entry& root : tables_.model.root) {
      const double weight = (root.value / total).value(2 * powers_[top.as_left] + Range<T>::kOutside);
      outside(top.as_left)[root.symbol] = weight > kLargest ? std::numeric_limits<T>::infinity() : weight;
    }
  }

  void spread(std::span<const Cell> level) override {
    if (!level.empty() && level[0].splits == 0) {
      for (const Cell& leaf : level) check_leaf(leaf);
      return;
    }
    const T* const rules = dense_.turned_rules().values.data();
    for (std::size_t first = 0; first < level.size(); first += tile_) {
      poll_interrupt();
      const FlushSubnormals flush;
      const auto tile = level.subspan(first, std::min(tile_, level.size() - first));
      const std::size_t rows = tile.size();
      for (std::size_t i = 0; i < rows; ++i) {
        const Cell& cell = tile[i];
        const double top = mode_.counts ? form_pairs(cell, &pairs_[i * pair_row_]) : weigh_splits(cell);
        const double power = powers_[cell.as_left], shift = top - Range<T>::kTop / 2 - power;
        const T root = power == -kInfinity ? 0 : power_of_two(static_cast<int>(shift));
        scale_twice(gather_outside(cell), root, width_, &results_[i * width_]);
      }
      // Each block of the pairs gives its counts, and is then replaced by its own outside weights.
      for (std::size_t b = 0; b < N_; ++b) {
        T* const block = &pairs_[b * width_];
        if (mode_.counts) {
          multiply({N_, width_, rows, results_.data(), 1, width_, block, pair_row_,
                    &gradient_[b * N_ * width_], width_, true});
        }
        multiply({rows, width_, N_, results_.data(), width_, 1, rules + b * N_ * width_, width_, block,
                  pair_row_});
      }
      for (std::size_t i = 0; i < rows; ++i) spread_pairs(tile[i], &pairs_[i * pair_row_]);
    }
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
    const T* const rules = dense_.turned_rules().values.data();
    const FlushSubnormals flush;
    double sum = 0;
    for (std::size_t first = 0; first < gradient_.size(); first += N_ * width_) {
      Vec<T> part{};
      for (std::size_t i = first; i < first + N_ * width_; i += kLanes<T>) {
        const Vec<T> rule = load(rules + i), count = rule > 0 ? rule * load(&gradient_[i]) : Vec<T>{};
        store(&gradient_[i], count);
        part += count;
      }
      sum += lane_sum<T>(part);
    }
    return conserved(sum, branchings);
  }

  void add_counts(std::span<const Cell> leaves, std::span<double> counts) override {
    const double unit = power_of_two(-Range<T>::kOutside);
    for (std::size_t a = 0; a < N_; ++a) {
      for (std::size_t b = 0; b < N_; ++b) {
        const T* const from = &gradient_[(b * N_ + a) * width_];
        double* const to = &counts[(a * N_ + b) * N_];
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

  std::size_t bytes() const override { return (values_.capacity() + outside_.capacity()) * sizeof(T); }

 private:
  static constexpr T kLargest = std::numeric_limits<T>::max();

  template <class U>
  static void grow(Buffer<U>& buffer, std::size_t size) {
    if (buffer.size() >= size) return;
    buffer = Buffer<U>();
    buffer.resize(size);
  }
  static void multiply(const Product<T>& product) { product_kernel<kIsa>(product); }

  // Outside weights cannot lose much to underflow, but they can overflow, which shows in their sums.
  static bool conserved(double sum, std::size_t expected) {
    return std::abs(sum * power_of_two(-Range<T>::kOutside) - expected) <= 0.01 * expected;
  }

  T* at(Slot slot) { return &values_[slot * width_]; }
  const T* at(Slot slot) const { return &values_[slot * width_]; }
  T* outside(Slot slot) { return &outside_[slot * width_]; }

  void keep(const Cell& cell, const T* values, T root, double power) {
    scale_twice(values, root, width_, at(cell.as_left));
    if (cell.as_right != cell.as_left) scale_twice(values, root, width_, at(cell.as_right));
    powers_[cell.as_left] = powers_[cell.as_right] = power;
  }

  // Checks a product that stands for itself times 4^power, rescales it and keeps it.
  void settle(const Cell& cell, T* values, double power, double floor) {
    if (power == -kInfinity) return keep(cell, real_.data(), 0, power);
    Vec<T> high{}, short_by{};
    for (std::size_t i = 0; i < width_; i += kLanes<T>) {
      const Vec<T> least = load(&real_[i]) * static_cast<T>(floor);
      if (mode_.upper) store(values + i, load(values + i) + least);
      high = larger(high, load(values + i));
      short_by = larger(short_by, least - load(values + i));
    }
    const double largest = largest_lane<T>(high);
    if (largest_lane<T>(short_by) > 0 || largest > kLargest) doubts[cell.owner] = 1;
    if (largest == 0 || largest > kLargest) return keep(cell, real_.data(), 0, -kInfinity);
    const int exponent = static_cast<int>(std::bit_cast<std::uint64_t>(largest) >> 52) - 1023;
    const int excess = (exponent - Range<T>::kTop) >> 1;
    keep(cell, values, static_cast<T>(power_of_two(-excess)), power + excess);
  }

  // Returns the largest power of 4 among the splits, and sets `roots_` to the square root of each one's scale
  // beside that.
  double weigh_splits(const Cell& cell) {
    constexpr int kStep = kLanes<double>;
    grow(roots_, cell.splits + kStep);
    const double *const left = &powers_[cell.left], *const right = &powers_[cell.right];
    if (cell.splits == 1) {
      roots_[0] = 1;
      return *left + *right;
    }
    Doubles lane{}, high = splat(-kInfinity);
    for (int i = 0; i < kStep; ++i) lane[i] = i;
    for (std::uint32_t k = 0; k < cell.splits; k += kStep) {
      high =
          lane < static_cast<double>(cell.splits - k) ? larger(high, load(left + k) + load(right + k)) : high;
    }
    const double top = largest_lane<double>(high);
    for (std::uint32_t k = 0; k < cell.splits; k += kStep) {
      const Doubles power = load(left + k) + load(right + k) - top;
      const Doubles root = power_of_two(power <= 0 ? power : splat(-kInfinity));
      store(&roots_[k], __builtin_convertvector(root, Vec<T, kStep>));
    }
    return top;
  }

  // Copies a run of children, from split `first` on, each times its split's scale.
  const T* scaled(Slot children, std::size_t first, std::size_t count) {
    const std::size_t width = width_;
    const T *const from = at(children + first), *const roots = &roots_[first];
    T* const to = scaled_.data();
    for (std::size_t k = 0; k < count; ++k) scale_twice(from + k * width, roots[k], width, to + k * width);
    return to;
  }

  // Returns the power of 4 of the pairs.
  double form_pairs(const Cell& cell, T* pairs) {
    const double top = weigh_splits(cell);
    for (std::size_t first = 0; first < cell.splits; first += run_) {
      const std::size_t count = std::min(run_, cell.splits - first);
      multiply({N_, width_, count, scaled(cell.left, first, count), 1, width_, at(cell.right + first), width_,
                pairs, width_, first > 0, mode_.semiring});
    }
    return top;
  }

  void combine(std::span<const Cell> cells, const Matrix<T>& rules) {
    for (std::size_t first = 0; first < cells.size(); first += tile_) {
      poll_interrupt();
      const FlushSubnormals flush;
      const auto tile = cells.subspan(first, std::min(tile_, cells.size() - first));
      for (std::size_t i = 0; i < tile.size(); ++i) tops_[i] = form_pairs(tile[i], &pairs_[i * pair_row_]);
      // A block of the rules stays in cache while the whole tile passes.
      for (std::size_t b = 0; b < N_; b += block_) {
        multiply({tile.size(), width_, N_, &pairs_[b * width_], pair_row_, 1, &rules.values[b * N_ * width_],
                  width_, results_.data(), width_, b > 0, mode_.semiring, std::min(block_, N_ - b),
                  width_ - N_});
      }
      for (std::size_t i = 0; i < tile.size(); ++i) {
        settle(tile[i], &results_[i * width_], tops_[i] + rules.power, rules.floor * tile[i].splits);
      }
    }
  }

  void write_row(const Forecast& forecast, const T* weights, bool logs) {
    constexpr int kStep = kLanes<double>;
    const auto& emission = dense_.emission();
    const std::size_t words = tables_.model.words, columns = dense_.word_width;
    const double power = powers_[forecast.due] + emission.matrix.power;
    Vec<T> short_by{};
    for (std::size_t i = 0; i < columns; i += kLanes<T>) {
      short_by = larger(short_by, load(&emission.floors[i]) - load(weights + i));
    }
    if (power > -kInfinity && largest_lane<T>(short_by) > 0) doubts[forecast.owner] = 1;
    weights_.resize(columns);
    Doubles sums{};
    for (std::size_t i = 0; i < columns; i += kStep) {
      const auto weight =
          __builtin_convertvector((load<T, kStep>(weights + i)), Doubles) * load(&emission.factors[i]);
      store(&weights_[i], weight);
      sums += weight;
    }
    const Wide scale(1, 2 * power), going_on = Wide(lane_sum<double>(sums)) * scale,
                                    sum = going_on + forecast.end;
    const Wide factor = sum ? forecast.mass / sum : Wide(), each = going_on ? factor * scale : Wide();
    if (logs) {
      const double shift = each.log();
      for (std::size_t i = 0; i < columns; i += kStep) {
        const Doubles weight = load(&weights_[i]);
        store(&weights_[i], weight > 0 ? log(weight) + shift : splat(-kInfinity));
      }
      std::copy_n(weights_.data(), words, forecast.row);
    } else {
      const double half = each ? std::floor(each.power() / 2) : 0;
      const double first = Wide(1, half).value(), second = each.value(-half);
      for (std::size_t i = 0; i < words; ++i) forecast.row[i] = weights_[i] * first * second;
    }
    forecast.row[words] = logs ? (forecast.end * factor).log() : (forecast.end * factor).value();
  }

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

  void spread_pairs(const Cell& cell, const T* pairs) {
    weigh_splits(cell);
    transpose(pairs, width_, square_.data());
    for (std::size_t first = 0; first < cell.splits; first += run_) {
      const std::size_t count = std::min(run_, cell.splits - first);
      multiply({count, width_, N_, scaled(cell.left, first, count), width_, 1, pairs, width_,
                outside(cell.right + first), width_, true});
      multiply({count, width_, N_, scaled(cell.right, first, count), width_, 1, square_.data(), width_,
                outside(cell.left + first), width_, true});
    }
  }

  const Tables& tables_;
  const DenseTables<T>& dense_;
  const std::size_t N_, width_;
  const std::size_t pair_row_;  // off a power of two, so that the rows of a tile fall in different cache sets
  const std::size_t tile_;      // cells that meet the rules together
  const std::size_t run_;       // splits that are summed together
  const std::size_t block_;     // left children whose rules are applied together
  Mode mode_;

  Buffer<T> values_, outside_;
  Buffer<double> powers_;
  Buffer<T> gradient_;  // laid out as the turned rules; times those, it gives the counts

  Buffer<T> pairs_, results_, scaled_, square_, roots_, words_;
  Buffer<T> real_;  // 1 for a symbol and 0 for padding
  Buffer<double> tops_, weights_;
};

}  // namespace

template <>
Chart* new_dense_chart<kIsa>(const Tables& tables, Form form) {
  if (form == Form::dense_single) return new DenseChart<float>(tables);
  return new DenseChart<double>(tables);
}

}  // namespace randlang::inference
RANDLANG_KERNELS_END
