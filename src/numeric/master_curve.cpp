#include "numeric/master_curve.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "randlang/numeric/parallel.hpp"

namespace randlang {
namespace {

// The asinh bends at half the width of the middle size's data.
constexpr double kBend = 2;

// The value and the derivative of a Chebyshev series, by Clenshaw's recurrence.
std::pair<double, double> chebyshev(const std::vector<double>& series, double z) {
  double b1 = 0, b2 = 0, d1 = 0, d2 = 0;
  for (std::size_t k = series.size() - 1; k > 0; --k) {
    d2 = std::exchange(d1, 2 * b1 + 2 * z * d1 - d2);
    b2 = std::exchange(b1, series[k] + 2 * z * b1 - b2);
  }
  return {series[0] + z * b1 - b2, b1 + z * d1 - d2};
}

}  // namespace

MasterCurve::MasterCurve(const Data& data, const Parameters& parameters, int degree)
    : data_(&data), parameters_(parameters), degree_(degree), basis_(degree + 1, Column(data.t.size())) {
  const std::size_t points = data.t.size();
  Column bent(points);
  for (std::size_t i = 0; i < points; ++i) bent[i] = std::asinh(kBend * argument(i));
  low_ = std::ranges::min(bent);
  high_ = std::ranges::max(bent);
  for (std::size_t i = 0; i < points; ++i) {
    const double z = (2 * bent[i] - low_ - high_) / (high_ - low_);
    basis_[0][i] = data.weight[i] * std::exp(parameters[kPower] * data.s[i]);
    for (int k = 1; k <= degree; ++k)
      basis_[k][i] = k == 1 ? z * basis_[0][i] : 2 * z * basis_[k - 1][i] - basis_[k - 2][i];
    residuals_.push_back(data.weight[i] * data.y[i]);
  }
  const LeastSquares fit(basis_, residuals_);
  coefficients_ = fit.coefficients;
  squares_ = std::isnan(fit.squares) ? INFINITY : fit.squares;
  for (int k = 0; k <= degree; ++k)
    for (std::size_t i = 0; i < points; ++i) residuals_[i] -= coefficients_[k] * basis_[k][i];
}

double MasterCurve::argument(std::size_t point) const {
  return (data_->t[point] - parameters_[kCentre]) * std::exp(parameters_[kStretch] * data_->s[point]);
}

double MasterCurve::place(double argument) const {
  return (2 * std::asinh(kBend * argument) - low_ - high_) / (high_ - low_);
}

double MasterCurve::operator()(double argument) const {
  return chebyshev(coefficients_, place(argument)).first;
}

std::vector<MasterCurve::Column> MasterCurve::jacobian(const Free& free) const {
  std::array<Column, 3> by;
  for (std::size_t i = 0; i < data_->t.size(); ++i) {
    const double u = argument(i), s = data_->s[i], unit = basis_[0][i];
    const auto [value, by_place] = chebyshev(coefficients_, place(u));
    const double by_argument = by_place * 2 * kBend / ((high_ - low_) * std::hypot(1.0, kBend * u));
    by[kCentre].push_back(-unit * by_argument * std::exp(parameters_[kStretch] * s));
    by[kStretch].push_back(unit * by_argument * u * s);
    by[kPower].push_back(unit * value * s);
  }
  std::vector<Column> columns;
  for (std::size_t j = 0; j < by.size(); ++j)
    if (free[j]) columns.push_back(std::move(by[j]));
  columns.insert(columns.end(), basis_.begin(), basis_.end());
  return columns;
}

MasterCurve MasterCurve::refined(const Free& free) const {
  MasterCurve best = *this;
  const auto moving = static_cast<std::size_t>(std::ranges::count(free, true));
  const std::size_t points = residuals_.size();
  // A step that fails raises the damping, and one that gains next to nothing is the last.
  for (double damping = 1e-3; moving > 0 && std::isfinite(best.squares_) && damping < 1e3;) {
    poll_interrupt();
    std::vector<Column> columns = best.jacobian(free);
    Column target = best.residuals_;
    target.resize(points + moving);
    for (std::size_t j = 0; j < columns.size(); ++j) {
      Column& column = columns[j];
      const double norm = std::sqrt(std::inner_product(column.begin(), column.end(), column.begin(), 0.0));
      column.resize(points + moving);
      if (j < moving) column[points + j] = damping * norm;
    }
    const LeastSquares step(columns, target);
    const double least_gain = 1e-6 * best.squares_;
    if (!(best.squares_ - step.squares > least_gain)) break;
    Parameters next = best.parameters_;
    const Parameters most = {kMostCentre, kMostStretch, INFINITY};
    for (std::size_t j = 0, k = 0; j < next.size(); ++j)
      if (free[j]) next[j] = std::clamp(next[j] + step.coefficients[k++], -most[j], most[j]);
    MasterCurve trial(*data_, next, degree_);
    const double gain = best.squares_ - trial.squares_;
    if (gain > 0) best = std::move(trial);
    if (gain > 0 && gain <= least_gain) break;
    damping = gain > 0 ? std::max(damping / 4, 1e-6) : 8 * damping;
  }
  return best;
}

}  // namespace randlang
