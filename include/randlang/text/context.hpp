#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "randlang/numeric/estimate.hpp"

namespace randlang {

/// Code length in nats per token, at increasing context lengths.
struct ContextCurve {
  std::vector<double> context, loss;
  /// The standard error of each loss, or empty.
  std::vector<double> error;
  /// The standard error of loss[k] − loss[k + 1], or empty. When every context is scored on the same tokens
  /// these are far smaller than `error`, and nearly independent. The last is unused.
  std::vector<double> step_error;
};

/// Refuses columns of different lengths, contexts out of order, and numbers that are negative or not finite.
void validate(const ContextCurve& curve);

/// The mean curve of losses shaped (contexts, passages, tokens). Errors come from the scatter of passages.
ContextCurve mean_curve(std::vector<double> contexts, std::span<const double> losses, std::size_t passages);

enum class LossUnit { nats_per_token, bits_per_token, nats_per_character, bits_per_character, perplexity };

/// A curve given in `unit`, in nats per token.
ContextCurve in_nats(ContextCurve curve, LossUnit unit, std::span<const double> characters_per_token);

/// paper: constant − ½ log alpha(K/Na). logarithm: constant − slope log K. power: limit + amplitude
/// K^−exponent.
enum class ContextLaw { paper, logarithm, power };

struct ContextFit {
  ContextLaw law = ContextLaw::logarithm;
  std::vector<std::pair<std::string, Estimate>> parameters;
  double first_context = 0, last_context = 0;
  std::size_t points = 0;
  /// The root mean square of the residuals, in nats per token.
  double rms = 0;
  /// χ² + 2 × parameters, less the least such value among the laws compared. The best law has 0.
  /// If every law leaves more than the errors allow, χ² is in units of the least χ² per degree of freedom.
  double aic = 0;
  /// Whether Na, or the exponent, lies at an end of its range. The errors are then NaN, as they are if the
  /// curve hardly fixes that parameter, or if the law misses the points by far more than their errors.
  bool at_limit = false;
  /// χ² per degree of freedom, if the curve has errors. It is near 1 if the law describes the curve.
  std::optional<double> reduced_chi2 = std::nullopt;

  /// NaN where the law does not exist.
  double operator()(double context) const;
};

struct ContextFits {
  /// The three laws on the contexts at which the paper's exists, best first.
  std::vector<ContextFit> common;
  /// The logarithm and the power law on every context, best first.
  std::vector<ContextFit> whole;
};

inline constexpr std::size_t kMinContextPoints = 4;

/// Fits the points from `min_context` on; refused if they are too few, or differ by no more than noise. The
/// paper's law starts at 58.99 Na. With a `min_context` of 0 it may leave out the shortest contexts, and
/// starts where its χ² per degree of freedom is least; otherwise it must cover every point.
ContextFits fit_context(const ContextCurve& curve, double min_context = 0);

}  // namespace randlang
