#pragma once

#include <cmath>

namespace randlang::theory {

/// Calls term(j) for j = 0, 1, 2, ... and j = −1, −2, ..., each way until the terms no longer count, and
/// returns their sum. They must be positive at 0 and have one peak.
template <class Term>
double sum_outwards(const Term& term) {
  double sum = 0;
  for (const int direction : {1, -1}) {
    for (int j = direction > 0 ? 0 : -1;; j += direction) {
      const double value = term(j);
      sum += value;
      if (!(value > 1e-18 * sum)) break;
    }
  }
  return sum;
}

/// Chernoff's bound: an s at which K E[min(1, e^(s + X))] ≤ 1, though not by far, if X has deviation sigma.
inline double log_scale_bound(double K, double sigma) {
  const double z = std::sqrt(2 * std::log(K));
  return sigma < z ? -(z * z + sigma * sigma) / 2 : -sigma * z;
}

}  // namespace randlang::theory
