#include "randlang/numeric/collapse.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "numeric/master_curve.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/special.hpp"
#include "randlang/numeric/student.hpp"

namespace randlang {
namespace {

using Column = MasterCurve::Column;
using Free = MasterCurve::Free;
using Points = std::vector<CollapsePoint>;
using enum MasterCurve::Parameter;
/// For each size in rising order, its points by rising control.
using Curves = std::vector<std::vector<std::size_t>>;

constexpr double kLeastChance = 0.01;
constexpr std::size_t kMostPoints = 1000;

double dot(const Column& a, const Column& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

Curves curves_of(const Points& points, bool exact) {
  require(points.size() <= kMostPoints, "a collapse takes up to ", kMostPoints, " points, not ",
          points.size());
  std::map<double, std::map<double, std::size_t>> sorted;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const CollapsePoint& one = points[i];
    require(one.size > 0 && std::isfinite(one.size), "a size must be positive and finite, not ", one.size);
    const double sum = std::accumulate(one.samples.begin(), one.samples.end(), one.control + one.mean.value);
    require(exact || one.samples.size() >= 4, "a collapse needs at least 4 grammars at each point, not ",
            one.samples.size());
    require(std::isfinite(sum + one.mean.error) && one.mean.error >= 0, "a collapse needs finite numbers");
    require(std::set(one.replicas.begin(), one.replicas.end()).size() == one.samples.size() &&
                one.replicas.size() == one.samples.size(),
            "each sample of a point needs a replica of its own");
    require(sorted[one.size].emplace(one.control, i).second, "a collapse takes each point once");
  }
  require(sorted.size() >= 3, "a collapse needs at least 3 sizes, not ", sorted.size());
  Curves curves;
  for (const auto& [size, curve] : sorted) {
    require(curve.size() >= 5, "a collapse needs at least 5 points at each size, not ", curve.size());
    curves.emplace_back();
    for (const auto& [control, i] : curve) curves.back().push_back(i);
  }
  return curves;
}

// Maps the range of some numbers to [−1, 1].
struct Range {
  explicit Range(const Column& values)
      : middle(std::midpoint(std::ranges::min(values), std::ranges::max(values))),
        half(std::ranges::max(values) - middle) {}
  double reduced(double value) const { return (value - middle) / half; }
  double middle, half;
};

// A point's own error is too noisy a weight: a small one would be rewarded. So neighbours are pooled.
Column weights_of(const Points& points, const Curves& curves, bool exact) {
  const auto square = [&](std::size_t i) {
    return std::pow(exact ? points[i].mean.value : points[i].mean.error, 2);
  };
  Column variances(points.size());
  for (const auto& curve : curves) {
    for (std::size_t k = 0; k < curve.size(); ++k) {
      const std::size_t first = k < 2 ? 0 : k - 2, end = std::min(k + 3, curve.size());
      for (std::size_t j = first; j < end; ++j)
        variances[curve[k]] += square(curve[j]) / static_cast<double>(end - first);
    }
  }
  // Where no replica differs from the others, the least variance seen elsewhere stands in.
  double least = INFINITY;
  for (const double variance : variances) least = variance > 0 ? std::min(least, variance) : least;
  require(std::isfinite(least), "the quantity is 0 everywhere");
  for (double& variance : variances) variance = 1 / std::sqrt(std::max(variance, least));
  return variances;
}

// The covariance of the weighted means.
class Noise {
 public:
  Noise(const Points& points, const Column& weights) : covariance_(points.size(), Column(points.size())) {
    std::map<std::uint64_t, std::vector<std::pair<std::size_t, double>>> by_replica;
    for (std::size_t i = 0; i < points.size(); ++i) {
      Column deviations = points[i].samples;
      const auto count = static_cast<double>(deviations.size());
      const double mean = std::accumulate(deviations.begin(), deviations.end(), 0.0) / count;
      for (double& one : deviations) one -= mean;
      const double norm = std::sqrt(dot(deviations, deviations));
      const double error = count > 1 ? weights[i] * points[i].mean.error / student_factor(count - 1) : 0;
      degrees_ = std::min(degrees_, count - 1);
      // f is only approximated, so a misfit of a twentieth of a bar is never significant.
      covariance_[i][i] = 0.05 * 0.05 + (norm > 0 ? 0 : error * error);
      for (std::size_t k = 0; norm > 0 && k < deviations.size(); ++k)
        by_replica[points[i].replicas[k]].emplace_back(i, deviations[k] * error / norm);
    }
    for (const auto& [replica, shares] : by_replica)
      for (const auto& [i, a] : shares)
        for (const auto& [j, b] : shares) covariance_[i][j] += a * b;
  }

  /// Of a weighted sum of the points, widened for few replicas.
  double error(const Column& weights) const {
    return std::sqrt(dot(weights, times(weights))) * student_factor(degrees_);
  }

  struct Misfit {
    double expected, degrees;
  };

  /// The mean sum of squares that a fit by these columns leaves, and the degrees of the χ² most like its law.
  Misfit misfit(const std::vector<Column>& columns) const {
    const std::size_t points = covariance_.size();
    const LeastSquares fit(columns, Column(points));
    std::vector<Column> rest = covariance_;
    for (std::size_t k = 0; k < columns.size(); ++k) {
      const Column taken = times(fit.weights[k]);
      for (std::size_t i = 0; i < points; ++i)
        for (std::size_t j = 0; j < points; ++j) rest[i][j] -= columns[k][i] * taken[j];
    }
    double trace = 0, squares = 0;
    for (std::size_t i = 0; i < points; ++i) {
      trace += rest[i][i];
      for (std::size_t j = 0; j < points; ++j) squares += rest[i][j] * rest[j][i];
    }
    // Wishart's moments remove the bias that a sampled covariance has in both traces.
    const double m = degrees_, ratio = trace * trace / squares;
    const double degrees = ratio < m ? ((m + 1) * ratio - 2) / (m - ratio) : INFINITY;
    return {trace, std::clamp(degrees, 1.0, fit.freedom)};
  }

  /// The tail of Fisher's law, by Paulson's approximation.
  double chance(double quality, double degrees) const {
    const double a = 2 / (9 * degrees), b = a / degrees_, root = std::cbrt(quality);
    return normal_tail(((1 - b) * root - (1 - a)) / std::sqrt(b * root * root + a));
  }

 private:
  Column times(const Column& vector) const {
    Column product;
    for (const Column& row : covariance_) product.push_back(dot(row, vector));
    return product;
  }

  std::vector<Column> covariance_;
  double degrees_ = INFINITY;
};

// The power that makes the first and the last size meet near a centre.
double rough_power(const MasterCurve::Data& data, const Curves& curves, double centre) {
  const auto near = [&](const auto& curve) {
    return data.y[std::ranges::min(curve, {}, [&](std::size_t i) { return std::abs(data.t[i] - centre); })];
  };
  const double power = std::log(near(curves.back()) / near(curves.front())) / 2;
  return std::isfinite(power) ? power : 0;
}

// The best of a grid for each of several centres, refined. A stiff f cannot fit the sizes one by one.
MasterCurve search(const MasterCurve::Data& data, const Curves& curves, MasterCurve::Parameters start,
                   const Free& free) {
  constexpr int kStiff = 4;
  std::vector<MasterCurve> found;
  for (const double centre : free[kCentre] ? Column{-0.7, -0.25, 0.25, 0.7} : Column{start[kCentre]}) {
    std::vector<MasterCurve> grid;
    const double power = free[kPower] ? rough_power(data, curves, centre) : start[kPower];
    for (const double stretch : free[kStretch] ? Column{0.2, 0.6, 1.2, 2.4} : Column{start[kStretch]})
      grid.emplace_back(data, MasterCurve::Parameters{centre, stretch, power}, kStiff);
    found.push_back(std::ranges::min_element(grid, {}, &MasterCurve::squares)->refined(free));
  }
  return *std::ranges::min_element(found, {}, &MasterCurve::squares);
}

// Mallows' rule for correlated noise picks the degree. Each coefficient has three points or more.
MasterCurve with_best_degree(const MasterCurve::Data& data, MasterCurve curve, const Free& free,
                             const Noise& noise) {
  const auto risk = [&](const MasterCurve& one) {
    return one.squares() - 2 * noise.misfit(one.jacobian({})).expected;
  };
  MasterCurve best = curve;
  double least = risk(best);
  for (const int degree : {6, 8, 11, 14, 18}) {
    if (3 * (degree + 1) > std::ssize(data.t)) break;
    curve = MasterCurve(data, curve.parameters(), degree).refined(free);
    if (const double now = risk(curve); now < least) {
      best = curve;
      least = now;
    }
  }
  return best;
}

// Whether each size has three points within the range of the next, or the next has three within its range.
bool overlap(const MasterCurve& fit, const Curves& curves) {
  const auto inside = [&](const auto& points, const auto& range) {
    return std::ranges::count_if(points, [&](std::size_t i) {
      return fit.argument(range.front()) <= fit.argument(i) && fit.argument(i) <= fit.argument(range.back());
    });
  };
  for (std::size_t k = 1; k < curves.size(); ++k)
    if (std::max(inside(curves[k], curves[k - 1]), inside(curves[k - 1], curves[k])) < 3) return false;
  return true;
}

// Linear theory gives the errors. Each is then tried: the parameter is moved three errors either way and the
// rest are fitted again. A misfit that rises less than it should widens the error, and one that hardly rises
// shows that the data do not fix the parameter.
MasterCurve::Parameters errors_of(const MasterCurve::Data& data, const MasterCurve& fit, const Free& free,
                                  const Noise& noise) {
  const LeastSquares linear(fit.jacobian(free), Column(data.t.size()));
  MasterCurve::Parameters errors{};
  for (std::size_t j = 0, k = 0; j < free.size(); ++j) {
    if (!free[j]) continue;
    const double error = noise.error(linear.weights[k]), step = 3 * error;
    const double due = step * step / linear.unit_variances[k++];
    Free others = free;
    others[j] = false;
    double rise = std::isfinite(error) ? due : 0;
    for (const double move : {-step, step}) {
      if (rise < due / 4) break;
      MasterCurve::Parameters moved = fit.parameters();
      moved[j] += move;
      rise = std::min(rise, MasterCurve(data, moved, fit.degree()).refined(others).squares() - fit.squares());
    }
    errors[j] = rise >= due / 4 ? error * std::sqrt(due / rise) : NAN;
  }
  return errors;
}

}  // namespace

Collapse fit_collapse(const Points& points, const HeldParameters& held) {
  const bool exact = std::ranges::all_of(points, [](const auto& one) { return one.mean.error == 0; });
  const Curves curves = curves_of(points, exact);
  require(std::isfinite(held.critical.value_or(0)), "critical must be finite");
  require(std::isfinite(held.power.value_or(0)), "power must be finite");
  require(held.nu.value_or(1) > 0 && std::isfinite(held.nu.value_or(1)), "nu must be positive and finite");

  MasterCurve::Data data{.t = {}, .s = {}, .y = {}, .weight = weights_of(points, curves, exact)};
  for (const CollapsePoint& one : points) {
    data.t.push_back(one.control);
    data.s.push_back(std::log(one.size));
    data.y.push_back(one.mean.value);
  }
  const Range control(data.t), size(data.s);
  for (double& t : data.t) t = control.reduced(t);
  for (double& s : data.s) s = size.reduced(s);

  const Free free = {!held.critical, !held.nu, !held.power};
  const MasterCurve::Parameters start = {control.reduced(held.critical.value_or(0)),
                                         size.half / held.nu.value_or(1), size.half * held.power.value_or(0)};
  const Noise noise(points, data.weight);
  MasterCurve fit = search(data, curves, start, free);
  require(std::isfinite(fit.squares()), "no curve can be fitted with these parameters held");
  fit = exact ? MasterCurve(data, fit.parameters(), std::min<int>(8, static_cast<int>(points.size()) / 3 - 1))
                    .refined(free)
              : with_best_degree(data, fit, free, noise);
  const auto [centre, stretch, power] = fit.parameters();

  Collapse result;
  MasterCurve::Parameters errors = {NAN, NAN, NAN};
  if (!exact) {
    Noise::Misfit misfit = noise.misfit(fit.jacobian(free));
    if (std::isnan(misfit.expected)) misfit = noise.misfit(fit.jacobian({}));  // A parameter has no effect.
    result.quality = fit.squares() / misfit.expected;
    result.p_value = noise.chance(result.quality, misfit.degrees);
    result.collapses = result.p_value >= kLeastChance;
  }
  if (result.collapses && overlap(fit, curves)) errors = errors_of(data, fit, free, noise);
  // The window must be seen to narrow, and around a point that lies within the data.
  const bool narrows = !free[kStretch] || stretch > 4 * errors[kStretch];
  const bool inside = !free[kCentre] || std::abs(centre) + 2 * errors[kCentre] < 1;
  if (!narrows || !inside) errors.fill(NAN);

  const auto estimate = [](const std::optional<double>& given, double value, double error) {
    return given ? Estimate{*given, 0} : Estimate{value, error};
  };
  result.critical =
      estimate(held.critical, control.middle + control.half * centre, control.half * errors[kCentre]);
  // The error of nu reaches the far end of the interval of 1/nu.
  result.nu = estimate(held.nu, size.half / stretch,
                       size.half * errors[kStretch] / (stretch * (stretch - 2 * errors[kStretch])));
  result.power = estimate(held.power, power / size.half, errors[kPower] / size.half);

  const double across = control.half * std::exp(size.middle / result.nu.value);
  const double up = std::exp(-size.middle * result.power.value);
  Column arguments;
  for (std::size_t i = 0; i < points.size(); ++i) {
    arguments.push_back(fit.argument(i));
    result.scaled.push_back(across * arguments.back());
    result.units.push_back(std::pow(points[i].size, result.power.value));
  }
  const Range drawn(arguments);
  constexpr int kSteps = 100;
  for (int k = -kSteps; k <= kSteps; ++k) {
    const double argument = drawn.middle + drawn.half * k / kSteps;
    result.curve_at.push_back(across * argument);
    result.curve.push_back(up * fit(argument));
  }
  return result;
}

}  // namespace randlang
