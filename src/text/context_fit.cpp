#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "randlang/numeric/error.hpp"
#include "randlang/numeric/fits.hpp"
#include "randlang/numeric/parallel.hpp"
#include "randlang/numeric/student.hpp"
#include "randlang/text/context.hpp"
#include "randlang/theory/closed_forms.hpp"
#include "text/search.hpp"

namespace randlang {
namespace {

using Column = LeastSquares::Column;

constexpr double kNone = std::numeric_limits<double>::quiet_NaN();
constexpr double kSmallestNa = 1e-9, kSmallestExponent = 0.01, kLargestExponent = 4;
/// The paper's law is started at no more places than this, spread evenly in log K.
constexpr double kMaxStarts = 48;
/// Losses are found in single precision, so differences below this many nats are rounding.
constexpr double kLeastChange = 1e-5;
/// Linearised errors hold while that of Na, or of the exponent, is below this share of it.
constexpr double kLinearShare = 0.5;
/// A law with a larger χ² per degree of freedom is wrong, and its parameters have no true values to cover.
constexpr double kWorstFit = 5;

/// The largest Na at which the paper's law exists at this context, with room for rounding.
double largest_na(double context) { return context / theory::min_scaling_G() * (1 - 1e-12); }

bool all_positive(std::span<const double> values) {
  return !values.empty() && std::ranges::all_of(values, [](double value) { return value > 0; });
}

/// The points of a curve from one of them on.
class Tail {
 public:
  Tail(const ContextCurve& curve, std::size_t first)
      : context(std::span(curve.context).subspan(first)), loss(std::span(curve.loss).subspan(first)) {
    if (curve.error.empty() || !all_positive(std::span(curve.error).subspan(first))) return;
    error_ = std::span(curve.error).subspan(first);
    if (curve.step_error.empty()) return;
    const auto steps = std::span(curve.step_error).subspan(first, context.size() - 1);
    if (all_positive(steps)) step_error_ = steps;
  }

  bool has_errors() const { return !error_.empty(); }

  /// f at each context, combined and scaled so that the entries have independent errors of 1.
  template <class F>
  Column whitened(const F& f) const {
    Column values(context.size());
    std::ranges::transform(context, values.begin(), f);
    return whiten(std::move(values));
  }
  Column ones() const { return whiten(Column(context.size(), 1)); }
  Column losses() const { return whiten({loss.begin(), loss.end()}); }

  /// Whether a slope in log K or in 1/K, or failing that any change, stands three errors clear of the noise.
  bool changes() const {
    if (std::ranges::max(loss) - std::ranges::min(loss) < kLeastChange) return false;
    const LeastSquares steady({ones(), whitened([](double K) { return std::log(K); })}, losses());
    const LeastSquares early({ones(), whitened([](double K) { return 1 / K; })}, losses());
    const LeastSquares& line = early.squares < steady.squares ? early : steady;
    const double gain = LeastSquares({ones()}, losses()).squares - line.squares;
    if (!has_errors()) return gain > 9 * line.scatter();
    return gain > 9 || line.squares > line.freedom + 6 * std::sqrt(2 * line.freedom);
  }

  std::span<const double> context, loss;

 private:
  Column whiten(Column values) const {
    if (step_error_.empty()) {
      for (std::size_t k = 0; k < error_.size(); ++k) values[k] /= error_[k];
      return values;
    }
    // The steps fix the shape. The mean fixes the level, and its error is about that of one point.
    const double level =
        std::reduce(values.begin(), values.end()) / std::reduce(error_.begin(), error_.end());
    for (std::size_t k = 0; k < step_error_.size(); ++k)
      values[k] = (values[k] - values[k + 1]) / step_error_[k];
    values.back() = level;
    return values;
  }

  std::span<const double> error_, step_error_;
};

/// A fit whose errors still lack the scale of the residuals.
struct Trial {
  ContextFit fit;
  double squares = 0;
  double scatter() const { return squares / static_cast<double>(fit.points - fit.parameters.size()); }
};

Trial finish(const Tail& tail, ContextLaw law, std::initializer_list<std::pair<const char*, double>> values,
             const LeastSquares& linearised, double squares, bool at_limit) {
  Trial trial{{law, {}, tail.context.front(), tail.context.back(), tail.context.size(), 0, 0, at_limit},
              squares};
  ContextFit& fit = trial.fit;
  for (const auto& [name, value] : values) fit.parameters.emplace_back(name, Estimate{value, 0});
  if (tail.has_errors()) fit.reduced_chi2 = trial.scatter();
  // Without errors, the noise is judged from few residuals.
  const double scale = tail.has_errors() ? std::sqrt(std::max(1.0, trial.scatter()))
                                         : std::sqrt(trial.scatter()) * student_factor(linearised.freedom);
  const auto error = [&](std::size_t j) { return scale * std::sqrt(linearised.unit_variances[j]); };
  const std::size_t last = values.size() - 1;
  const bool linear =
      law == ContextLaw::logarithm || error(last) < kLinearShare * fit.parameters[last].second.value;
  const bool holds = linear && !at_limit && fit.reduced_chi2.value_or(0) < kWorstFit;
  for (std::size_t j = 0; j <= last; ++j) fit.parameters[j].second.error = holds ? error(j) : kNone;
  for (std::size_t k = 0; k < fit.points; ++k) fit.rms += std::pow(tail.loss[k] - fit(tail.context[k]), 2);
  fit.rms = std::sqrt(fit.rms / static_cast<double>(fit.points));
  return trial;
}

Trial fit_logarithm(const Tail& tail) {
  const LeastSquares line({tail.ones(), tail.whitened([](double K) { return -std::log(K); })}, tail.losses());
  return finish(tail, ContextLaw::logarithm,
                {{"constant", line.coefficients[0]}, {"slope", line.coefficients[1]}}, line, line.squares,
                false);
}

Trial fit_power(const Tail& tail) {
  const auto decay = [&](double exponent) {
    return tail.whitened([=](double K) { return std::pow(K, -exponent); });
  };
  const auto solve = [&](double exponent) {
    return LeastSquares({tail.ones(), decay(exponent)}, tail.losses());
  };
  const Minimum best =
      least_of([&](double e) { return solve(e).squares; }, kSmallestExponent, kLargestExponent);
  const LeastSquares line = solve(best.at);
  const double amplitude = line.coefficients[1];
  const Column slope =
      tail.whitened([&](double K) { return -amplitude * std::log(K) * std::pow(K, -best.at); });
  return finish(tail, ContextLaw::power,
                {{"limit", line.coefficients[0]}, {"amplitude", amplitude}, {"exponent", best.at}},
                LeastSquares({tail.ones(), decay(best.at), slope}, tail.losses()), line.squares,
                best.at_limit);
}

Trial fit_paper(const Tail& tail, double smallest_na) {
  const auto solve = [&](double Na) {
    Column rest = tail.whitened([=](double K) { return theory::code_length(K, Na); });
    std::ranges::transform(tail.losses(), rest, rest.begin(), std::minus());
    return LeastSquares({tail.ones()}, rest);
  };
  const Minimum best =
      least_of([&](double Na) { return solve(Na).squares; }, smallest_na, largest_na(tail.context[0]));
  const double Na = best.at, step = 1e-5 * Na;
  const LeastSquares level = solve(Na);
  const Column slope = tail.whitened(
      [&](double K) { return (theory::code_length(K, Na) - theory::code_length(K, Na - step)) / step; });
  return finish(tail, ContextLaw::paper, {{"constant", level.coefficients[0]}, {"Na", Na}},
                LeastSquares({tail.ones(), slope}, tail.losses()), level.squares, best.at_limit);
}

/// Best first. Without errors, the unit of χ² is the least scatter that any of the laws leaves.
std::vector<ContextFit> ranked(const Tail& tail, std::vector<Trial> trials) {
  // Residuals below this are rounding, and tell no law from another.
  constexpr double kRounding = 1e-14;
  const double least_scatter = std::ranges::min(trials, {}, &Trial::scatter).scatter();
  const double unit = std::max(least_scatter, tail.has_errors() ? 1 : kRounding);
  std::vector<ContextFit> fits;
  for (Trial& trial : trials) {
    trial.fit.aic = trial.squares / unit + 2.0 * static_cast<double>(trial.fit.parameters.size());
    fits.push_back(std::move(trial.fit));
  }
  std::ranges::stable_sort(fits, {}, &ContextFit::aic);
  const double best = fits[0].aic;
  for (ContextFit& fit : fits) fit.aic -= best;
  return fits;
}

}  // namespace

double ContextFit::operator()(double context) const {
  const auto value = [&](std::size_t j) { return parameters.at(j).second.value; };
  if (!(context > 0 && std::isfinite(context))) return kNone;
  if (law == ContextLaw::logarithm) return value(0) - value(1) * std::log(context);
  if (law == ContextLaw::power) return value(0) + value(1) * std::pow(context, -value(2));
  return value(1) <= largest_na(context) ? theory::code_length(context, value(1), value(0)) : kNone;
}

ContextFits fit_context(const ContextCurve& curve, double min_context) {
  validate(curve);
  require(min_context >= 0, "min_context must not be negative");
  const std::vector<double>& K = curve.context;
  const auto first =
      static_cast<std::size_t>(std::ranges::lower_bound(K, std::max(min_context, 1.0)) - K.begin());
  require(K.size() - first >= kMinContextPoints, "a fit needs at least ", kMinContextPoints, " contexts of ",
          std::max(min_context, 1.0), " or more, and there are ", K.size() - first);
  const Tail all(curve, first);
  require(all.changes(), "the loss changes with the context by no more than its noise");
  Trial paper = fit_paper(all, kSmallestNa);
  std::size_t start = first;
  const double spacing = std::pow(K.back() / K[first], 1 / kMaxStarts);
  for (std::size_t tried = first, i = first + 1; min_context == 0 && i + kMinContextPoints <= K.size(); ++i) {
    if (K[i] < K[tried] * spacing || !Tail(curve, i).changes()) continue;
    poll_interrupt();
    Trial later = fit_paper(Tail(curve, i), largest_na(K[tried]));
    tried = i;
    if (later.scatter() >= paper.scatter()) continue;
    paper = std::move(later);
    start = i;
  }
  const Tail tail(curve, start);
  return {ranked(tail, {paper, fit_logarithm(tail), fit_power(tail)}),
          ranked(all, {fit_logarithm(all), fit_power(all)})};
}

}  // namespace randlang
