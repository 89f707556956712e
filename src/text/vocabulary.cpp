#include "text/vocabulary.hpp"

#include <algorithm>
#include <cmath>

#include "randlang/language/trees.hpp"
#include "randlang/weights/grammar.hpp"
#include "theory/rule_law.hpp"

namespace randlang {
namespace {

using Hazard = std::array<double, Vocabulary::kPoints>;

// With fewer uses of a symbol than e^this, it repeats no word.
constexpr double kLogFewUses = -7.5;

/// The weights of four neighbouring nodes, for the cubic through them at `place` steps from the first.
std::array<double, 4> cubic_weights(double place) {
  const double a = place, b = place - 1, c = place - 2, d = place - 3;
  return {-b * c * d / 6, a * c * d / 2, -a * b * d / 2, a * b * c / 6};
}

/// Nodes spaced evenly in the logarithm.
struct Axis {
  double low, high;
  int nodes;

  double at(int node) const { return low * std::pow(high / low, node / (nodes - 1.0)); }
  /// The first of the four nodes around a value, and their weights.
  std::pair<int, std::array<double, 4>> around(double value) const {
    const double place = (nodes - 1) * std::log(value / low) / std::log(high / low);
    const int first = std::clamp(static_cast<int>(place) - 1, 0, nodes - 4);
    return {first, cubic_weights(place - first)};
  }
};

constexpr Axis kWords{2, kMaxSymbols, 22}, kTemperatures{kColdestY, kWarmestY, 26};

std::vector<Hazard> make_log_hazards() {
  constexpr int kFine = 3, kRules = kFine * Vocabulary::kPoints;
  constexpr double kFineStep = Vocabulary::kStep / kFine, kLeastUnseen = 1e-3;
  // The share of a rule's uses that are repeats, at each mean number of uses.
  std::vector<double> repeats(kRules);
  for (int i = 0; i < kRules; ++i) {
    const double uses = std::exp(kLogFewUses + i * kFineStep);
    repeats[i] = 1 + std::expm1(-uses) / uses;
  }
  std::vector<Hazard> table;
  for (int t = 0; t < kWords.nodes; ++t) {
    const double T = kWords.at(t);
    for (int y = 0; y < kTemperatures.nodes; ++y) {
      const std::vector<double> law =
          theory::typical_rule_law(theory::Row::surface(T, kTemperatures.at(y)), kFineStep, kRules);
      Hazard& row = table.emplace_back();
      for (int point = 0; point < Vocabulary::kPoints; ++point) {
        double fresh = 1;
        for (int i = 0; i <= kFine * point; ++i) fresh -= law[i] * repeats[kFine * point - i];
        const double seen = fresh * std::exp(kLogFewUses + point * Vocabulary::kStep) / T;
        row[point] = std::log(-T * std::log1p(-std::min(seen, 1 - kLeastUnseen)));
      }
    }
  }
  return table;
}

}  // namespace

std::vector<SymbolClass> symbol_classes(HiddenLayer layer, double N) {
  // That of the Poisson–Dirichlet law, which is 0 unless the layer is frozen.
  const double participation = std::max(1 - std::sqrt(8 * layer.x), 0.0);
  std::vector<SymbolClass> classes;
  classes.reserve(40);
  double others = N, rest = 1;
  if (!layer.uniform_root) {
    // The leaves at each depth share few symbols, until these are a good part of all.
    constexpr double kAtRoot = 2 * Bernoulli{}.p_emit - 1;
    for (double count = 1, share = kAtRoot; count < 2 * N; share *= 1 - kAtRoot) {
      const double apart = std::exp(-4 * count / N) - std::exp(-8.0);
      classes.push_back({apart * count, share / count});
      others -= apart * count;
      rest -= apart * share;
      if (participation == 0) break;
      count *= 2 / participation;
    }
    for (SymbolClass& near_root : classes) near_root.share += rest / N;
  }
  // Deep in the trees the shares have the relative variance p / (2 − p). They are taken to be lognormal.
  const double spread = std::sqrt(-3 * std::log1p(-participation / 2));
  const double middle = rest / N * 3 / (2 + std::cosh(spread));
  classes.push_back({others / 6, middle * std::exp(-spread)});
  classes.push_back({others * 2 / 3, middle});
  classes.push_back({others / 6, middle * std::exp(spread)});
  return classes;
}

Vocabulary::Vocabulary(double T, double y) : T_(T) {
  static const std::vector<Hazard> table = make_log_hazards();
  const auto [first_T, by_T] = kWords.around(T);
  const auto [first_y, by_y] = kTemperatures.around(y);
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 4; ++j) {
      const Hazard& row = table[(first_T + i) * kTemperatures.nodes + first_y + j];
      const double weight = by_T[i] * by_y[j];
      for (int point = 0; point < kPoints; ++point) hazard_[point] += weight * row[point];
    }
  }
  for (double& value : hazard_) value = std::exp(value);
}

std::vector<double> Vocabulary::types(std::span<const SymbolClass> symbols, double tokens,
                                      std::span<const int> steps) const {
  std::vector<double> sums(steps.size());
  for (const SymbolClass& one : symbols) {
    const double place = (std::log(tokens * one.share) - kLogFewUses) / kStep;
    const int first = static_cast<int>(std::floor(place)) - 1;
    const std::array<double, 4> weights = cubic_weights(place - first);
    for (std::size_t i = 0; i < steps.size(); ++i) {
      double hazard = 0;
      if (const int at = first - steps[i]; at < 0) {
        hazard = tokens * one.share * std::exp(-steps[i] * kStep);
      } else {
        for (int j = 0; j < 4; ++j) hazard += weights[j] * hazard_[std::min(at + j, kPoints - 1)];
      }
      sums[i] += one.count * hazard;
    }
  }
  for (double& sum : sums) sum = -T_ * std::expm1(-sum / T_);
  return sums;
}

}  // namespace randlang
