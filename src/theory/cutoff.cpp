#include "randlang/theory/cutoff.hpp"

#include <cmath>
#include <numbers>

#include "randlang/numeric/special.hpp"

namespace randlang::theory {
namespace {

/// The argument of erfc in g_k.
double distance(const Cutoff& cut, double k) {
  require(k > 0 && k <= 1e18, "k must be above 0 and at most 1e18, not ", k);
  return (k - cut.a) / (2 * std::sqrt(cut.eps));
}

/// log(2 − erfc √(w/2)), for the exact w.
double log_norm(const Cutoff& cut) { return std::numbers::ln2 + std::log1p(-std::exp(-cut.log_K)); }

}  // namespace

double Cutoff::log_moment(double k) const {
  const double u = distance(*this, k);
  if (u >= 0) return log_scaled_moment(k) + k * X_star - log_K;
  return k * k / (4 * eps) + (asymptotic ? 0 : log_erfc(u) - log_norm(*this));
}

double Cutoff::log_scaled_moment(double k) const {
  const double u = distance(*this, k);
  if (!asymptotic) return log_K - w / 2 + log_erfcx(u) - log_norm(*this);
  require_range(u != 0, "the asymptotic moment has a pole at k = a = ", a);
  return u > 0 ? std::log(a / (k - a)) : log_K - w / 2 + u * u;
}

double Cutoff::depth(double k) const { return erfcx_excess(distance(*this, k)) / std::sqrt(eps); }

Cutoff cutoff(const Row& row, bool asymptotic) {
  require_range(asymptotic || row.K() > 2, "the exact cutoff needs more than 2 weights in a row");
  const double w = asymptotic ? lambert_w0_of_exp(2 * row.log_K() - std::log(2 * std::numbers::pi))
                              : 2 * std::pow(erfc_inverse(2 / row.K()), 2);
  const double eps = row.eps(), a = std::sqrt(2 * w * eps);
  return {
      .w = w, .a = a, .X_star = a / (2 * eps), .eps = eps, .log_K = row.log_K(), .asymptotic = asymptotic};
}

double scaled_length(const RowUsage& usage, bool asymptotic) {
  return usage.n / (usage.N * cutoff(usage.row, asymptotic).a);
}

double temperature_at(const Row& row, double a, bool asymptotic) {
  require(a > 0 && a <= 1e18, "a must be above 0 and at most 1e18, not ", a);
  return a * a * std::log(row.size()) / (2 * cutoff(row, asymptotic).w);
}

}  // namespace randlang::theory
