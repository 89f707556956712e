#include "randlang/theory/evidence.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "randlang/numeric/parallel.hpp"
#include "randlang/numeric/special.hpp"
#include "theory/integrals.hpp"
#include "theory/rule_factors.hpp"

namespace randlang::theory {
namespace {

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

std::vector<Repeats> repeats_of(const Row& row, std::span<const double> counts) {
  std::map<double, double> spectrum;
  for (const double k : counts) {
    require(k >= 0 && k == std::floor(k), "counts must be whole numbers from 0 up, not ", k);
    if (k > 0) ++spectrum[k];
  }
  std::vector<Repeats> repeats;
  repeats.reserve(spectrum.size());
  for (const auto& [k, rules] : spectrum) repeats.push_back({k, rules});
  const auto [n, p] = totals(repeats);
  require(n <= 1e12, "counts must add up to at most 1e12, not ", n);
  require(p <= row.K(), "a head has ", row.K(), " rules, and counts has ", p, " that are used");
  return repeats;
}

Repeats totals(std::span<const Repeats> repeats) {
  Repeats all;
  for (const auto& [k, rules] : repeats) all = {all.uses + k * rules, all.rules + rules};
  return all;
}

double log_evidence(const Row& row, std::span<const double> counts) {
  const std::vector<Repeats> repeats = repeats_of(row, counts);
  if (repeats.empty()) return 0;
  const Repeats all = totals(repeats);
  const double sigma = row.sigma();
  const auto log_integrand = [&](double s) {
    poll_interrupt();
    double sum = (row.K() - all.rules) * log_unused(s, sigma);
    for (const auto& [k, rules] : repeats) sum += rules * log_used(k, s, sigma);
    return sum;
  };
  return log_prefactor(repeats) +
         log_integral(log_integrand, log_scale_bound(row.K(), sigma), 1 / std::sqrt(all.uses));
}

}  // namespace randlang::theory
