#pragma once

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

}  // namespace randlang::theory
