#include "randlang/theory/gaussian.hpp"

#include <cmath>
#include <numbers>

#include "randlang/numeric/special.hpp"
#include "randlang/theory/phases.hpp"

namespace randlang::theory {
namespace {

double normal_density(double value, double deviation) {
  const double z = value / deviation;
  return std::exp(-z * z / 2) / (deviation * std::sqrt(2 * std::numbers::pi));
}

/// d², where it is the small parameter of an expansion.
double small_variance(const Row& row) {
  require_range(row.x() > kBabblingPoint, "the high-temperature expansion needs ",
                row.children() == 2 ? "x > 1/2" : "y > 1");
  return gaussian_match(row.eps()).relative_variance;
}

/// One layer's part of log Z. A rule at a root has a known head; any other has one of N.
void add_layer(HighTemperature& total, const Row& row, double N, double uses, double at_root) {
  const double annealed = uses * mean_sparsity(row.eps()) / 2;
  total.annealed += annealed;
  total.quenched += annealed - small_variance(row) / (2 * row.K()) * ((uses - at_root) / N + at_root);
}

}  // namespace

double mean_sparsity(double eps) {
  require(eps >= 1e-300 && eps <= 1e300, "eps must be positive and finite, not ", eps);
  return 0.5 / eps;
}

std::vector<double> weight_cumulants(double eps, int order) {
  require(order >= 1 && order <= 100, "order must be from 1 to 100, not ", order);
  // Cumulant j is a_1^j d^(2j − 2) J_j(1 + d²), where J_j counts trees by their inversions. Unlike the
  // recursion over moments, that of J adds positive terms only. `trees` holds J_j/(j − 1)!.
  const double variance = mean_sparsity(eps), mean = std::exp(variance / 2), d2 = std::expm1(variance);
  std::vector<double> trees{1}, cumulants;
  for (int j = 1; j <= order; ++j) {
    cumulants.push_back(mean * std::pow(mean * d2, j - 1) * trees.back() / j);
    require_range(std::isfinite(cumulants.back()), "a_", j,
                  " is too large for a double at eps = ", Rounded{eps});
    double next = 0, powers = 0;
    for (int i = 0; i < j; ++i) {
      powers += std::exp(i * variance);
      next += powers * trees[i] * trees[j - 1 - i] / j;
    }
    trees.push_back(next);
  }
  return cumulants;
}

GaussianMatch gaussian_match(double eps) {
  const double variance = mean_sparsity(eps), mean = std::exp(variance / 2), d2 = std::expm1(variance);
  require_range(std::isfinite(d2),
                "the variance of a weight is too large for a double at eps = ", Rounded{eps});
  return {.mean = mean,
          .deviation = mean * std::sqrt(d2),
          .relative_variance = d2,
          .negative_probability = normal_tail(1 / std::sqrt(d2))};
}

double lognormal_density(double weight, double eps) {
  require(!std::isnan(weight), "a weight must be a number, not nan");
  const double deviation = std::sqrt(mean_sparsity(eps));
  return weight > 0 ? normal_density(std::log(weight), deviation) / weight : 0;
}

double gaussian_density(double weight, double eps) {
  require(!std::isnan(weight), "a weight must be a number, not nan");
  const GaussianMatch law = gaussian_match(eps);
  return normal_density(weight - law.mean, law.deviation);
}

HighTemperature high_temperature_log_partition(const Row& hidden, const std::optional<Row>& surface,
                                               double sentences, double words, double one_word) {
  require(sentences >= 1 && words <= 1e18, "a forest needs a sentence, and has at most 1e18 words");
  const double longer = sentences - one_word;
  require(one_word >= 0 && longer >= 0 && words >= sentences + longer && (longer > 0 || words == sentences),
          "no forest has ", words, " words in ", sentences, " sentences, ", one_word, " of them of one word");
  HighTemperature total;
  add_layer(total, hidden, hidden.size(), words - sentences, longer);
  if (surface) add_layer(total, *surface, hidden.size(), words, one_word);
  return total;
}

double high_temperature_q2(const Row& hidden, double root_share) {
  require(root_share >= 0 && root_share <= 1, "root_share must be from 0 to 1, not ", root_share);
  const double r2 = root_share * root_share;
  return (hidden.K() - 1) * (r2 + (1 - r2) / hidden.size()) * small_variance(hidden);
}

}  // namespace randlang::theory
