#include "inference/entropy/regression.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "randlang/numeric/student.hpp"

namespace randlang::inference::entropies {
namespace {

using Column = Regression::Column;

constexpr std::size_t kPointsForFeature = 8;
// A fit must not pass through a point because that alone has some feature.
constexpr double kMostLeverage = 0.7;

double dot(const Column& a, const Column& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}
double mean(const Column& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / values.size();
}

Column leverages(const std::vector<Column>& columns, const LeastSquares& fit) {
  Column sums(columns[0].size());
  for (std::size_t j = 0; j < columns.size(); ++j) {
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += columns[j][i] * fit.weights[j][i];
  }
  return sums;
}

}  // namespace

Regression::Regression(const std::vector<Column>& features, const Column& y) : squares_(y) {
  const std::size_t n = y.size();
  std::vector<Column> columns;
  Column leverage(n);
  for (std::size_t j = 0; j < features.size() && (used_.size() + 1) * kPointsForFeature <= n; ++j) {
    columns.push_back(features[j]);
    LeastSquares fit(columns, y);
    Column own = leverages(columns, fit);
    // The first test fails for a feature that the others nearly determine, and also for NaN.
    if (fit.unit_variances.back() * dot(features[j], features[j]) < 1e8 &&
        std::ranges::max(own) < kMostLeverage) {
      used_.push_back(j);
      means_.push_back(mean(features[j]));
      coefficients_ = std::move(fit.coefficients);
      solver_ = std::move(fit.weights);
      leverage = std::move(own);
    } else {
      columns.pop_back();
    }
  }
  for (std::size_t j = 0; j < columns.size(); ++j) {
    for (std::size_t i = 0; i < n; ++i) squares_[i] -= coefficients_[j] * columns[j][i];
  }
  mean_residual_ = mean(squares_);
  const double factor = n > 1 ? student_factor(n - 1.0 - used_.size()) : 1;
  for (std::size_t i = 0; i < n; ++i) {
    // A lone point is as uncertain as it is large.
    const double residual = squares_[i] - (n > 1 ? mean_residual_ : 0);
    squares_[i] = std::pow(factor * residual / (1 - std::max(leverage[i], n > 1 ? 1.0 / n : 0)), 2);
  }
}

bool Regression::uses(std::size_t feature) const { return std::ranges::count(used_, feature) > 0; }

double Regression::total(std::span<const double> sums, double count) const {
  double sum = count * mean_residual_;
  for (std::size_t j = 0; j < used_.size(); ++j) sum += coefficients_[j] * sums[used_[j]];
  return sum;
}

Column Regression::weights(std::span<const double> sums, double count) const {
  Column all(squares_.size(), count / squares_.size());
  for (std::size_t j = 0; j < used_.size(); ++j) {
    const double unmatched = sums[used_[j]] - count * means_[j];
    for (std::size_t i = 0; i < all.size(); ++i) all[i] += unmatched * solver_[j][i];
  }
  return all;
}

double Regression::variance(const Column& weights) const {
  double sum = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) sum += weights[i] * weights[i] * squares_[i];
  return sum;
}

}  // namespace randlang::inference::entropies
