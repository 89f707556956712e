// Write 1/S^n, for the sum S of the row, as a Gamma integral over t = e^s. The weights then decouple:
//
//     P = (1/Γ(n)) ∫ ds psi_0(s)^(K − p) Π psi_k(s),        psi_k(s) = E exp(k u − e^u),   u = s + X.
//
// Every factor is log-concave, in u and in s. So each integrand is smooth with one peak, and the trapezoid
// rule, with steps that scale with the peak, converges exponentially at a cost that does not grow with K or
// n.

#include "randlang/theory/evidence.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "randlang/numeric/parallel.hpp"
#include "randlang/numeric/special.hpp"
#include "theory/integrals.hpp"

namespace randlang::theory {
namespace {

using std::numbers::pi;

/// log E[exp(k u − e^u + tilt(u, X/sigma))], less k log k − k. The tilt must not move the peak far.
template <class Tilt>
double log_tilted(double k, double s, double sigma, const Tilt& tilt) {
  // The peak has X = sigma² (k − e^u). Of its two forms, each is free of cancellation on one side of W = 1.
  const double variance = sigma * sigma, W = lambert_w0_of_exp(std::log(variance) + s + k * variance);
  const double X = W < 1 ? k * variance - W : std::log(W / variance) - s, u = s + X;
  const double rate = W < 1 ? std::exp(u) : W / variance;
  const double step = 1 / std::sqrt(16 + 2 / variance + 2 * rate);
  const double sum = sum_outwards([&](int j) {
    const double d = j * step;
    return std::exp(tilt(u + d, (X + d) / sigma) - d * d / (2 * variance) - rate * (std::expm1(d) - d));
  });
  const double offset = k > 0 ? u - std::log(k) : 0, gamma = k > 0 ? k * (std::expm1(offset) - offset) : rate;
  return std::log(sum * step / (sigma * std::sqrt(2 * pi))) - X * X / (2 * variance) - gamma;
}

/// log psi_k, less k log k − k.
double log_used(double k, double s, double sigma) {
  return log_tilted(k, s, sigma, [](double, double) { return 0.0; });
}

/// log psi_0. Left of s = 0 it comes from 1 − psi_0, since its power K may be huge.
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

/// log Γ(n) − (n log n − n), without the cancellation.
double stirling_rest(double n) {
  return n < 1e3 ? log_gamma(n) - n * (std::log(n) - 1)
                 : std::log(2 * pi / n) / 2 + (1 - 1 / (30 * n * n)) / (12 * n);
}

/// log ∫ e^f for a concave f, whose peak is no narrower than `width`. The search for it begins at `start`.
double log_integral(const std::function<double(double)>& f, double start, double width) {
  const auto beyond_peak = [&](double reach) {
    while (f(start + 2 * reach) > f(start + reach)) reach *= 2;
    return 2 * reach;
  };
  const auto peak_near = [&](double centre, double left, double right) {
    return centre + find_minimum([&](double d) { return -f(centre + d); }, left, right).x;
  };
  // One search gives about eight digits, which may be too few for a narrow peak.
  const double shift = peak_near(start, beyond_peak(-1), beyond_peak(1)) - start;
  const double doubt = 1e-6 * (1 + std::abs(shift));
  const double peak = doubt > width ? peak_near(start + shift, -doubt, doubt) : start + shift, top = f(peak);
  while (std::min(f(peak - width), f(peak + width)) > top - 2) width *= 2;
  const double step = width / 12;
  return top + std::log(step * sum_outwards([&](int j) { return std::exp(f(peak + j * step) - top); }));
}

}  // namespace

double log_evidence(const Row& row, std::span<const double> counts) {
  std::map<double, double> spectrum;
  double n = 0, p = 0;
  for (const double k : counts) {
    require(k >= 0 && k == std::floor(k), "counts must be whole numbers from 0 up, not ", k);
    if (k == 0) continue;
    ++spectrum[k];
    ++p;
    n += k;
  }
  require(n <= 1e12, "counts must add up to at most 1e12, not ", n);
  require(p <= row.K(), "a head has ", row.K(), " rules, and counts has ", p, " that are used");
  if (n == 0) return 0;

  const double sigma = row.sigma(), unused = row.K() - p;
  const auto log_integrand = [&](double s) {
    poll_interrupt();
    double sum = unused * log_unused(s, sigma);
    for (const auto& [k, rules] : spectrum) sum += rules * log_used(k, s, sigma);
    return sum;
  };
  // Σ (k log k − k) − log Γ(n)
  double constant = -stirling_rest(n);
  for (const auto& [k, rules] : spectrum) {
    constant += rules * k * (2 * k > n ? std::log1p((k - n) / n) : std::log(k / n));
  }
  return constant + log_integral(log_integrand, log_scale_bound(row.K(), sigma), 1 / std::sqrt(n));
}

}  // namespace randlang::theory
