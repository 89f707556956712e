#include "randlang/numeric/fits.hpp"

#include <Eigen/QR>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "randlang/numeric/error.hpp"

namespace randlang {
namespace {

using Column = LeastSquares::Column;

double mean(const Column& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

Column logs(Column values) {
  for (double& value : values) value = std::log(value);
  return values;
}

}  // namespace

LeastSquares::LeastSquares(const std::vector<Column>& columns, const Column& y) {
  const auto points = std::ssize(y), size = std::ssize(columns);
  require(size > 0 && points >= size, "a fit needs at least as many points as coefficients");
  Eigen::MatrixXd design(points, size);
  for (Eigen::Index j = 0; j < size; ++j) {
    require(columns[j].size() == y.size(), "each column of a fit needs one entry for each point");
    design.col(j) = Eigen::Map<const Eigen::VectorXd>(columns[j].data(), points);
  }
  const Eigen::HouseholderQR<Eigen::MatrixXd> qr(design);
  // R⁻¹ Qᵀ, from the thin Q: the full one would take points² numbers.
  Eigen::MatrixXd solver = (qr.householderQ() * Eigen::MatrixXd::Identity(points, size)).transpose();
  qr.matrixQR().topRows(size).triangularView<Eigen::Upper>().solveInPlace(solver);
  for (Eigen::Index j = 0; j < size; ++j) {
    if (std::abs(qr.matrixQR()(j, j)) <= 1e-13 * design.col(j).norm()) solver.fill(NAN);
  }
  Eigen::VectorXd residuals = Eigen::Map<const Eigen::VectorXd>(y.data(), points);
  for (Eigen::Index j = 0; j < size; ++j) {
    const Column& row = weights.emplace_back(solver.row(j).begin(), solver.row(j).end());
    coefficients.push_back(std::inner_product(row.begin(), row.end(), y.begin(), 0.0));
    unit_variances.push_back(solver.row(j).squaredNorm());
    residuals -= coefficients.back() * design.col(j);
  }
  squares = residuals.squaredNorm();
  freedom = static_cast<double>(points - size);
}

Estimate jackknife(const Samples& samples, const std::function<double(const Column&)>& of_means) {
  require(!samples.empty() && !samples[0].empty(), "there is no value to average");
  const std::size_t replicas = samples[0].size();
  const auto others = static_cast<double>(replicas - 1);
  Column means, rest(samples.size()), without;
  for (const Column& sample : samples) {
    require(sample.size() == replicas, "every quantity needs a value from each replica");
    means.push_back(mean(sample));
  }
  if (replicas == 1) return {of_means(means), NAN};
  for (std::size_t i = 0; i < replicas; ++i) {
    for (std::size_t j = 0; j < rest.size(); ++j) rest[j] = means[j] + (means[j] - samples[j][i]) / others;
    without.push_back(of_means(rest));
  }
  const double centre = mean(without);
  for (double& value : without) value = (value - centre) * (value - centre);
  return {of_means(means), std::sqrt(others * mean(without))};
}

Estimate slope(const Column& x, const Samples& samples, bool of_logs) {
  require(samples.size() == x.size(), "a slope needs one sample for each x");
  const Column weights = LeastSquares({Column(x.size(), 1), logs(x)}, Column(x.size())).weights[1];
  return jackknife(samples, [&](const Column& means) {
    const Column y = of_logs ? logs(means) : means;
    return std::inner_product(weights.begin(), weights.end(), y.begin(), 0.0);
  });
}

Estimate crossing(const Column& x, const Samples& first, const Samples& second) {
  const std::size_t points = x.size();
  require(points >= 3 && first.size() == points && second.size() == points,
          "a crossing needs both curves at three or more x");
  Samples both = first;
  both.insert(both.end(), second.begin(), second.end());
  return jackknife(both, [&](const Column& means) -> double {
    Column gap, squared;
    for (std::size_t j = 0; j < points; ++j) {
      gap.push_back(std::log(means[points + j] / means[j]));
      squared.push_back(gap.back() * gap.back());
    }
    if (std::ranges::min(gap) > 0 || std::ranges::max(gap) < 0) return NAN;
    return std::exp(LeastSquares({Column(points, 1), gap, squared}, logs(x)).coefficients[0]);
  });
}

Column binned_mean(std::span<const double> x, std::span<const double> y, std::span<const double> weights,
                   std::span<const double> edges) {
  require(y.size() == x.size() && weights.size() == x.size(), "give one y and one weight for each x");
  require(edges.size() >= 2 && std::ranges::is_sorted(edges), "give two or more edges, in rising order");
  Column sums(edges.size() - 1), totals(sums.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    const auto above = std::ranges::upper_bound(edges, x[i]);
    if (weights[i] == 0 || above == edges.begin() || above == edges.end()) continue;
    const auto bin = above - edges.begin() - 1;
    sums[bin] += weights[i] * y[i];
    totals[bin] += weights[i];
  }
  std::ranges::transform(sums, totals, sums.begin(), std::divides());
  return sums;
}

}  // namespace randlang
