#pragma once

#include <cmath>

#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/special.hpp"

namespace randlang::theory {

/// log of the number of ordered forests of `trees` binary trees with n branchings in all.
inline double log_forests(double trees, double n) {
  if (n < 0 || trees == 0) return n == 0 ? 0 : -kInfinity;
  return std::log(trees) + log_gamma(2 * n + trees) - log_gamma(n + 1) - log_gamma(n + trees + 1);
}

}  // namespace randlang::theory
