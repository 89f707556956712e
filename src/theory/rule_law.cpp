#include "theory/rule_law.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/special.hpp"
#include "randlang/theory/row_average.hpp"
#include "theory/integrals.hpp"

namespace randlang::theory {
namespace {

// Above this logit, P is 1.
constexpr double kCertain = 40;

struct LogitNormal {
  double K, mean, deviation;

  /// Calls visit(−log P, mass) for the nodes of the integral K E[P f(P)], and returns K E[P].
  template <class Visit>
  double integrate(double resolution, const Visit& visit) const {
    const double step = 1 / std::hypot(1 / resolution, 2 / deviation);
    const double log_norm = std::log(K * (step / deviation) / std::sqrt(2 * std::numbers::pi));
    const double offset = std::min(deviation * deviation, -std::min(mean, 0.0));
    const double last = std::floor((kCertain - mean - offset) / step);
    const double sum = sum_outwards([&](int j) {
      if (j > last) return 0.0;
      const double z = (offset + j * step) / deviation, surprise = log_add(0, -mean - z * deviation);
      const double mass = std::exp(log_norm - z * z / 2 - surprise);
      visit(surprise, mass);
      return mass;
    });
    const double certain = K * normal_tail((offset + (last + 0.5) * step) / deviation);
    visit(0.0, certain);
    return sum + certain;
  }

  double entropy() const {
    double sum = 0;
    integrate(0.4, [&](double surprise, double mass) { sum += surprise * mass; });
    return sum;
  }
};

/// The law of this deviation under which the K probabilities add up to 1 on average.
LogitNormal normalised(double K, double deviation) {
  const auto log_total = [&](double mean) {
    return std::log(LogitNormal{K, mean, deviation}.integrate(0.4, [](double, double) {}));
  };
  const double low = log_scale_bound(K, deviation) - 1;
  return {K, find_root(log_total, {low, log_total(low)}, {1, log_total(1)}, 1e-11), deviation};
}

LogitNormal matched(const Row& row) {
  const double entropy = row_average(row).entropy, sigma = row.sigma();
  const auto gap = [&](double ratio) { return normalised(row.K(), ratio * sigma).entropy() - entropy; };
  const Point low{0.8, gap(0.8)}, high{1.5, gap(1.5)};
  // In a row so hot that the gap is lost in rounding, every P is 1/K whatever the deviation.
  const bool resolved = low.value > 0 && high.value < 0;
  return normalised(row.K(), resolved ? sigma * find_root(gap, low, high, 1e-7) : sigma);
}

std::vector<double> on_grid(const LogitNormal& logits, double step, std::size_t points) {
  std::vector<double> law(points + 1);
  const double total = logits.integrate(step, [&](double surprise, double mass) {
    const double place = surprise / step, i = std::floor(place);
    if (i >= points) return;
    law[i] += mass * (1 - (place - i));
    law[i + 1] += mass * (place - i);
  });
  law.pop_back();
  for (double& mass : law) mass /= total;
  return law;
}

}  // namespace

std::vector<double> picked_rule_law(const Row& row, double step, std::size_t points) {
  return on_grid(matched(row), step, points);
}

std::vector<double> typical_rule_law(const Row& row, double step, std::size_t points) {
  return on_grid(normalised(row.K(), row.sigma()), step, points);
}

}  // namespace randlang::theory
