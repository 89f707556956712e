#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "randlang/numeric/estimate.hpp"

// Finite-size scaling: y = L^power f((t − critical) L^(1/nu)), for sizes L, a control parameter t and an
// unknown smooth f. docs/collapse.md gives the method.
namespace randlang {

struct CollapsePoint {
  double size = 0, control = 0;
  /// With an error that is widened for few replicas, as `average` gives it. Exact data have errors of 0.
  Estimate mean;
  /// What each replica gave. They tell only how points that share replicas err together.
  std::vector<double> samples;
  std::vector<std::uint64_t> replicas;
};

/// Parameters that are not to be fitted.
struct HeldParameters {
  std::optional<double> critical, nu, power;
};

struct Collapse {
  /// The best fit. An error is 0 for a held parameter, and NaN unless the data collapse and fix it.
  Estimate critical, nu, power;
  /// The misfit over what the noise would give: near 1 if the data collapse. NaN for exact data.
  double quality = NAN;
  /// The chance that noise gives a worse one.
  double p_value = NAN;
  bool collapses = false;
  /// For each point, (t − critical) L^(1/nu) and L^power.
  std::vector<double> scaled, units;
  /// f at evenly spread places over the range of the points.
  std::vector<double> curve_at, curve;
};

/// Needs three sizes, each with five values of the control, and four replicas at each point.
Collapse fit_collapse(const std::vector<CollapsePoint>& points, const HeldParameters& held = {});

}  // namespace randlang
