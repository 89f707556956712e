#pragma once

#include <functional>
#include <span>
#include <vector>

#include "randlang/numeric/estimate.hpp"

namespace randlang {

/// The least-squares fit of y by a few columns. Columns that depend on each other give NaN.
struct LeastSquares {
  using Column = std::vector<double>;

  LeastSquares(const std::vector<Column>& columns, const Column& y);

  /// The residual sum of squares over the degrees of freedom; 0 if there are none.
  double scatter() const { return freedom > 0 ? squares / freedom : 0; }

  std::vector<double> coefficients;
  /// coefficients[j] = Σ_i weights[j][i] y[i].
  std::vector<Column> weights;
  /// The variance of each coefficient if the points are independent, with variance 1.
  std::vector<double> unit_variances;
  double squares = 0, freedom = 0;
};

/// samples[j][i] is quantity j in replica i. Replicas are independent; the quantities of one need not be.
using Samples = std::vector<std::vector<double>>;

/// A function of the quantities' means. Its error comes from leaving out each replica in turn, with all its
/// quantities, and is NaN if there is only one.
Estimate jackknife(const Samples& samples, const std::function<double(const std::vector<double>&)>& of_means);

/// The least-squares slope against log x of the means, or of their logs, which is the exponent of a power.
Estimate slope(const std::vector<double>& x, const Samples& samples, bool of_logs);

/// The x at which two positive mean curves meet: log x is fitted by a parabola in the log of their ratio.
/// NaN unless they change order within the points, of which there must be three.
Estimate crossing(const std::vector<double>& x, const Samples& first, const Samples& second);

/// The weighted mean of the y whose x lies in each [edges[k], edges[k + 1]); NaN where there is no weight.
std::vector<double> binned_mean(std::span<const double> x, std::span<const double> y,
                                std::span<const double> weights, std::span<const double> edges);

}  // namespace randlang
