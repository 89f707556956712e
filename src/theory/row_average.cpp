// Let each rule ring at an exponential time of rate e^X. Rule i is first with probability P_i, at a time e^s
// such that S e^s is exponential with mean 1, whatever the weights are. With u = s + X for the winner:
//
//     E log S = −γ − E s,      E Σ P log P = γ + E u,      E Σ P² = E e^u.
//
// (s, u) has density K (1 − rung(s))^(K−1) normal(u − s) exp(u − e^u), where rung(s) is the chance that a
// given rule has rung by time e^s. It is smooth and has one peak, so the trapezoid rule converges
// exponentially, and its steps scale with the peak: the cost does not grow with K or sigma.

#include "randlang/theory/row_average.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "randlang/numeric/special.hpp"
#include "randlang/theory/cutoff.hpp"
#include "theory/integrals.hpp"

namespace randlang::theory {
namespace {

using std::numbers::egamma;

/// Integrals over u, at one s, of K normal(u − s) exp(u − e^u) times 1, X, u and e^u; and K rung(s).
struct Slice {
  double rung = 0, density = 0, X = 0, u = 0, exp_u = 0;
};

/// Sums term(u, X/sigma) du over a grid that starts near the peak of normal(u − s) exp(power u − e^u).
template <class Term>
double integrate(double s, double sigma, int power, const Term& term) {
  const double step = 1 / std::hypot(4, 2 / sigma);
  const double u0 = sigma < 1 ? s : std::min(s + power * sigma * sigma, 0.0), X0 = u0 - s;
  return step * sum_outwards([&](int j) { return term(u0 + j * step, (X0 + j * step) / sigma); });
}

Slice slice_at(double s, double sigma, double K) {
  const double log_norm = std::log(K) - std::log(sigma * std::sqrt(2 * std::numbers::pi));
  const auto weight = [&](int power, double u, double z) {
    return std::exp(log_norm - z * z / 2 + power * u - std::exp(u));
  };
  Slice slice;
  double total = 0;
  slice.density = integrate(s, sigma, 1, [&](double u, double z) {
    const double term = weight(1, u, z);
    total += term;
    slice.X += term * z * sigma;
    slice.u += term * u;
    return term;
  });
  if (total == 0) return {};
  slice.X *= slice.density / total;
  slice.u *= slice.density / total;
  slice.exp_u = integrate(s, sigma, 2, [&](double u, double z) { return weight(2, u, z); });
  // A wide normal is integrated by parts, so that the range of u stays short.
  slice.rung = integrate(s, sigma, 1, [&](double u, double z) {
    return sigma < 1 ? -std::exp(log_norm - z * z / 2) * std::expm1(-std::exp(u))
                     : K * std::exp(u - std::exp(u)) * normal_tail(z);
  });
  return slice;
}

/// An s near the peak, where K rung(s) is about 1. Newton's method, from Chernoff's bound on its left.
double peak_of(const Row& row) {
  const double sigma = row.sigma();
  double s = log_scale_bound(row.K(), sigma);
  for (;;) {
    const Slice slice = slice_at(s, sigma, row.K());
    const double shortfall = -std::log(slice.rung);
    if (!(shortfall > 0.1)) return s;
    s += shortfall * slice.rung / slice.density;
  }
}

double frozen_index(const Row& row) {
  const double a = cutoff(row).a;
  require_range(a < 1, "the frozen limit needs a < 1, and a = ", Rounded{a});
  return a;
}

}  // namespace

RowAverage row_average(const Row& row) {
  const double K = row.K(), sigma = row.sigma(), peak = peak_of(row);
  const Slice middle = slice_at(peak, sigma, K);
  const double step = 0.2 * middle.rung / middle.density;

  double shift = 0, X = 0, u = 0, exp_u = 0;
  const double total = sum_outwards([&](int j) {
    const Slice slice = slice_at(peak + j * step, sigma, K);
    const double others = std::exp((K - 1) * std::log1p(-std::min(slice.rung / K, 1.0)));
    shift += others * slice.density * j * step;
    X += others * slice.X;
    u += others * slice.u;
    exp_u += others * slice.exp_u;
    return others * slice.density;
  });
  const double entropy = std::min(-egamma - u / total, row.log_K());
  return {.mean_log_sum = -egamma - peak - shift / total,
          .mean_log_weight = X / total,
          .participation = exp_u / total,
          .entropy = entropy,
          .hidden_entropy = entropy / 2,
          .energy = row.log_K() - X / total};
}

FrozenLimit frozen_limit(const Row& row) {
  const double a = frozen_index(row), entropy = -egamma - digamma(1 - a);
  return {.index = a, .participation = 1 - a, .entropy = entropy, .hidden_entropy = entropy / 2};
}

double frozen_distinct(const RowUsage& usage) {
  const double a = frozen_index(usage.row), uses = usage.n / usage.N;
  require_range(uses >= 1, "the frozen limit needs n ≥ N, so that every head is used");
  return usage.N * std::exp(log_gamma_ratio(uses, a) - log_gamma(1 + a));
}

}  // namespace randlang::theory
