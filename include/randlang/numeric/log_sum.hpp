#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

namespace randlang {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// log(e^a + e^b).
inline double log_add(double a, double b) {
  const double top = std::max(a, b);
  return top == -kInfinity ? top : top + std::log1p(std::exp(std::min(a, b) - top));
}

/// log Σ e^v; minus infinity for an empty sum.
double log_sum_exp(std::span<const double> values);

}  // namespace randlang
