// The chart of a dense grammar: prefixes and outside weights, on top of its inside half.

#include "inference/dense_inside.hpp"
#include "numeric/simd_math.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang::inference {
namespace {

template <class T>
class DenseChart final : public DenseInside<T> {
  using Base = DenseInside<T>;
  using Base::at, Base::combine, Base::form_pairs, Base::grow, Base::multiply, Base::scaled, Base::settle,
      Base::weigh_splits;
  using Base::dense_, Base::doubts, Base::mode_, Base::N_, Base::pair_row_, Base::pairs_, Base::powers_,
      Base::results_, Base::run_, Base::tables_, Base::weights_, Base::width_;

 public:
  explicit DenseChart(const Tables& tables) : Base(tables), square_(width_ * width_) {}

  void reset(std::size_t slots, std::size_t owners, Mode mode) override {
    Base::reset(slots, owners, mode);
    if (mode.outside) zero(outside_, slots * width_);
    if (mode.counts) zero(gradient_, N_ * N_ * width_);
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
    const std::size_t columns = dense_.word_width, rows = kTile / 4;
    grow(emitted_, rows * columns);
    for (std::size_t first = 0; first < forecasts.size(); first += rows) {
      poll_interrupt();
      const FlushSubnormals flush;
      const auto tile = forecasts.subspan(first, std::min(rows, forecasts.size() - first));
      for (std::size_t i = 0; i < tile.size(); ++i)
        std::copy_n(at(tile[i].due), width_, &results_[i * width_]);
      multiply({tile.size(), columns, N_, results_.data(), width_, 1, emission.matrix.values.data(), columns,
                emitted_.data(), columns});
      for (std::size_t i = 0; i < tile.size(); ++i) write_row(tile[i], &emitted_[i * columns], logs);
    }
  }

  void seed(const Cell& top, Wide total) override {
    for (const Entry& root : tables_.model.root) {
      const double weight = (root.value / total).value(2 * powers_[top.as_left] + Range<T>::kOutside);
      outside(top.as_left)[root.symbol] =
          weight > Base::kLargest ? std::numeric_limits<T>::infinity() : weight;
    }
  }

  void spread(std::span<const Cell> level) override {
    if (!level.empty() && level[0].splits == 0) {
      for (const Cell& leaf : level) check_leaf(leaf);
      return;
    }
    const T* const rules = dense_.turned_rules().values.data();
    for (std::size_t first = 0; first < level.size(); first += kTile) {
      poll_interrupt();
      const FlushSubnormals flush;
      const auto tile = level.subspan(first, std::min(kTile, level.size() - first));
      const std::size_t rows = tile.size();
      const T* const kept = Base::kept_pairs(tile);
      for (std::size_t i = 0; i < rows; ++i) {
        const Cell& cell = tile[i];
        const double top = mode_.counts && !kept
                               ? form_pairs(cell, &pairs_[i * pair_row_], i + 1 < rows ? &cell + 1 : nullptr)
                               : weigh_splits(cell);
        const double power = powers_[cell.as_left], shift = top - Range<T>::kTop / 2.0 - power;
        const T root = power == -kInfinity ? 0 : power_of_two(static_cast<int>(shift));
        scale_twice(gather_outside(cell), root, width_, &results_[i * width_]);
      }
      spread_rules(rules, kept ? kept : pairs_.data(), rows);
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

  std::size_t bytes() const override {
    return Base::bytes() + (outside_.size() + gradient_.size() + emitted_.size()) * sizeof(T);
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

  void write_row(const Forecast& forecast, T* weights, bool logs) {
    constexpr int kStep = kLanes<double>;
    const auto& emission = dense_.emission();
    const std::size_t words = tables_.model.words, columns = dense_.word_width;
    const double power = powers_[forecast.due] + emission.matrix.power;
    Vec<T> short_by{};
    for (std::size_t i = 0; i < columns; i += kLanes<T>) {
      if (mode_.upper) store(weights + i, load(weights + i) + load(&emission.floors[i]));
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

  // Adds the counts of a tile, and writes the outside weights of its pairs to `pairs_`, which may be `pairs`.
  void spread_rules(const T* rules, const T* pairs, std::size_t rows) {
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
                          &gradient_[b * size],
                          width_,
                          true};
        counts.next = counts.b + width_;
        down.also_next = counts.c + size;
        multiply(counts);
      }
      multiply(down);
    }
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

  Buffer<T> outside_;
  Buffer<T> gradient_;  // laid out as the turned rules; times those, it gives the counts
  Buffer<T> square_, emitted_;
};

}  // namespace

template <>
Chart* new_dense_chart<kIsa>(const Tables& tables, Form form) {
  if (form == Form::dense_single) return new DenseChart<float>(tables);
  return new DenseChart<double>(tables);
}

}  // namespace randlang::inference
RANDLANG_KERNELS_END
