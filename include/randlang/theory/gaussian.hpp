#pragma once

#include <optional>
#include <vector>

#include "randlang/theory/row.hpp"

// The Gaussian model of arXiv 1902.07516, and the high-temperature results that both models share. A
// "weight" here is M/Mbar or O/Obar. replica.hpp goes beyond high temperature.
namespace randlang::theory {

/// a_1, ..., a_order: the cumulants of a lognormal weight, each over its factorial.
std::vector<double> weight_cumulants(double eps, int order = 3);

/// The normal law with the mean and variance of the lognormal one.
struct GaussianMatch {
  double mean = 0, deviation = 0;
  double relative_variance = 0;  ///< d² = e^(1/(2 eps)) − 1
  double negative_probability = 0;
};
GaussianMatch gaussian_match(double eps);

double lognormal_density(double weight, double eps);
double gaussian_density(double weight, double eps);

/// The ensemble mean of the sparsity, s_d or s_s.
double mean_sparsity(double eps);

/// log Z on a fixed forest, under the global measure.
struct HighTemperature {
  double annealed = 0;  ///< log Z_0
  double quenched = 0;  ///< The mean of log Z, to second order in d
};

/// `one_word` of the sentences have a single word. Needs x > 1/2 and y > 1.
HighTemperature high_temperature_log_partition(const Row& hidden, const std::optional<Row>& surface,
                                               double sentences, double words, double one_word = 0);

/// Q_2 = (N² − 1) d² [r² + (1 − r²)/N], if a share r of the branchings is at a fixed root. Needs x > 1/2.
double high_temperature_q2(const Row& hidden, double root_share);

}  // namespace randlang::theory
