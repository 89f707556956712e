#include "theory/rule_factors.hpp"

#include <cmath>
#include <numbers>

#include "randlang/numeric/special.hpp"
#include "theory/integrals.hpp"

namespace randlang::theory {
namespace {

using std::numbers::pi;

/// The peak of the integrand of psi_k, and the grid around it.
struct Peak {
  Peak(double k, double s, double sigma) : variance(sigma * sigma) {
    // It has X = sigma² (k − e^u). Of its two forms, each is free of cancellation on one side of W = 1.
    const double W = lambert_w0_of_exp(std::log(variance) + s + k * variance);
    X = W < 1 ? k * variance - W : std::log(W / variance) - s;
    u = s + X;
    rate = W < 1 ? std::exp(u) : W / variance;
    v = k > 0 ? u - std::log(k) : u;
    step = 1 / std::sqrt(16 + 2 / variance + 2 * rate);
    log_cell = std::log(step / (sigma * std::sqrt(2 * pi))) - X * X / (2 * variance) -
               (k > 0 ? k * (std::expm1(v) - v) : rate);
  }

  /// How far the log of the integrand falls over a distance d, whose e^d − 1 is `growth`.
  double fall(double d, double growth) const { return d * d / (2 * variance) + rate * (growth - d); }

  double variance, X, u, rate, v, step;
  double log_cell;  ///< of the integrand times the step, less k log k − k
};

/// log E[exp(k u − e^u + tilt(u, X/sigma))], less k log k − k. The tilt must not move the peak far.
template <class Tilt>
double log_tilted(double k, double s, double sigma, const Tilt& tilt) {
  const Peak peak(k, s, sigma);
  return peak.log_cell + std::log(sum_outwards([&](int j) {
           const double d = j * peak.step;
           return std::exp(tilt(peak.u + d, (peak.X + d) / sigma) - peak.fall(d, std::expm1(d)));
         }));
}

/// The factor of a used rule, and the mean of v.
std::pair<RuleFactor, double> used_factor(double k, double s, double sigma) {
  const Peak peak(k, s, sigma);
  const double up = std::expm1(peak.step), down = std::expm1(-peak.step);
  double growth = 0, shift = 0, rate = 0, tilted = 0;
  const double sum = sum_outwards([&](int j) {
    growth = j == 0 ? 0 : j == -1 ? down : growth + (1 + growth) * (j > 0 ? up : down);
    const double d = j * peak.step, term = std::exp(-peak.fall(d, growth));
    shift += term * d;
    rate += term * (1 + growth);
    tilted += term * (1 + growth) * d;
    return term;
  });
  const double scale = std::exp(peak.v) / sum;
  return {{peak.log_cell + std::log(sum), scale * rate, scale * (peak.v * rate + tilted)},
          peak.v + shift / sum};
}

/// log Γ(n) − (n log n − n), without the cancellation.
double stirling_rest(double n) {
  return n < 1e3 ? log_gamma(n) - n * (std::log(n) - 1)
                 : std::log(2 * pi / n) / 2 + (1 - 1 / (30 * n * n)) / (12 * n);
}

}  // namespace

double log_used(double k, double s, double sigma) {
  return log_tilted(k, s, sigma, [](double, double) { return 0.0; });
}

// Left of s = 0 it comes from 1 − psi_0.
double log_unused(double s, double sigma) {
  if (sigma < 1 && s >= 0) return log_used(0, s, sigma);
  const auto tilt = [&](double u, double z) {
    // A wide normal is integrated by parts, so that the range of u stays short.
    if (sigma >= 1)
      return std::log(sigma * std::sqrt(pi / 2)) + log_erfcx((s < 0 ? z : -z) / std::numbers::sqrt2);
    const double y = std::exp(u);
    return y > 0 ? y + std::log(-std::expm1(-y) / y) : 0;
  };
  const double found = log_tilted(1, s, sigma, tilt) - 1;
  return s < 0 ? std::log1p(-std::exp(found)) : found;
}

RuleFactor rule_factor(double k, double s, double sigma) {
  if (k > 0) return used_factor(k, s, sigma).first;
  // The integrand of psi_0, times e^u, is that of psi_1.
  const auto [once, mean] = used_factor(1, s, sigma);
  const double log = log_unused(s, sigma), rate = std::exp(once.log - 1 - log);
  return {log, rate, rate * mean};
}

double log_prefactor(std::span<const Repeats> repeats) {
  const double n = totals(repeats).uses;
  double sum = -stirling_rest(n);
  for (const auto& [k, rules] : repeats)
    sum += rules * k * (2 * k > n ? std::log1p((k - n) / n) : std::log(k / n));
  return sum;
}

}  // namespace randlang::theory
