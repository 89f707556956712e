#pragma once

// The symbols of a dense grammar that are due after each prefix, and the next-token rows that they give.

#include "inference/dense_halves.hpp"
#include "numeric/simd_math.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang::inference {
inline namespace RANDLANG_ISA_SPACE {

template <class T, class Base = std::conditional_t<Range<T>::kSingle, DenseHalves, DenseInside<T>>>
class DensePrefixes : public Base {
 public:
  explicit DensePrefixes(const Tables& tables) : Base(tables) {}

  void begin(Slot slot) override { powers_[slot] = dense_.pack(tables_.model.root, at(slot)); }

  void advance(std::span<const Cell> cells) override {
    if (!cells.empty()) combine(cells, dense_.turned_rules(Base::layer(cells[0])));
  }

  void descend(std::span<const Cell> cells, std::size_t map) override {
    const Matrix<T>& matrix = dense_.descents(tables_.descents())[map];
    const FlushSubnormals flush;
    for (const Cell& cell : cells) {
      multiply({1, width_, N_, at(cell.left), 0, 1, matrix.values.data(), width_, results_.data(), 0});
      settle(cell, results_.data(), powers_[cell.left] + matrix.power, matrix.floor);
    }
  }

  void ascend(std::span<const Cell> cells) override { combine(cells, dense_.rules()); }

  void mix(const Cell& cell, std::span<const Term> terms) override {
    // A copy loses nothing, so it may hold zeros.
    if (terms.size() == 1 && terms[0].weight.value() == 1)
      return this->keep(cell, at(terms[0].slot), 1, powers_[terms[0].slot]);
    const auto scale = [&](const Term& term) { return term.weight * Wide(1, 2 * powers_[term.slot]); };
    Wide largest;
    for (const Term& term : terms) largest = std::max(largest, scale(term));
    const double power = std::floor(largest.power() / 2) - Range<T>::kTop;
    const FlushSubnormals flush;
    T* const sum = results_.data();
    std::fill_n(sum, width_, T{0});
    for (const Term& term : terms) {
      const auto factor = static_cast<T>(scale(term).value(-2 * power));
      for (std::size_t i = 0; i < width_; i += kLanes<T>)
        store(sum + i, load(sum + i) + load(at(term.slot) + i) * factor);
    }
    settle(cell, sum, power, Range<T>::trusted_floor(terms.size()));
  }

  void extend(std::size_t slots) override {
    if (this->values_.size() < slots * width_) {
      require_memory(1.0 * sizeof(T) * slots * width_, "the chart for min_length and max_length");
      this->values_.resize(slots * width_);
    }
    powers_.resize(std::max(powers_.size(), slots + kLanes<double>));
  }

  void emit(std::span<const Forecast> forecasts, bool logs) override {
    const auto& emission = dense_.emission();
    const std::size_t columns = dense_.word_width, rows = kTile / 4;
    grow(emitted_, rows * columns);
    each_tile(forecasts, rows, [&](std::span<const Forecast> tile) {
      for (std::size_t i = 0; i < tile.size(); ++i)
        std::copy_n(at(tile[i].due), width_, &results_[i * width_]);
      multiply({tile.size(), columns, N_, results_.data(), width_, 1, emission.matrix.values.data(), columns,
                emitted_.data(), columns});
      for (std::size_t i = 0; i < tile.size(); ++i) write_row(tile[i], &emitted_[i * columns], logs);
    });
  }

  std::size_t bytes() const override { return Base::bytes() + emitted_.size() * sizeof(T); }

 protected:
  using Base::at, Base::combine, Base::grow, Base::multiply, Base::settle;
  using Base::dense_, Base::mode_, Base::N_, Base::powers_, Base::results_, Base::tables_, Base::width_;

 private:
  // Turns the products of a due vector with the emission matrix into one row of probabilities.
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
    if (power > -kInfinity && largest_lane<T>(short_by) > 0) this->doubts[forecast.owner] = 1;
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

  Buffer<T> emitted_;
  Buffer<double> weights_;
};

}  // namespace RANDLANG_ISA_SPACE
}  // namespace randlang::inference
RANDLANG_KERNELS_END
