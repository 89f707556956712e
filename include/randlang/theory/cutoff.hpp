#pragma once

#include "randlang/theory/row.hpp"

namespace randlang::theory {

/// The largest log weight that a row typically holds, and the moments of the weights below it.
struct Cutoff {
  double w = 0;       ///< 2 eps X_*²
  double a = 0;       ///< 2 eps X_*, which tends to √(8x), or √(4y) (Eq 18)
  double X_star = 0;  ///< X_* or Y_*
  double eps = 0;
  double log_K = 0;
  bool asymptotic = false;

  /// log g_k, or log h_k: the mean of e^(kX) below the cutoff. Eq 19 and 20 if asymptotic.
  double log_moment(double k) const;
  /// log γ_k = log(K g_k) − k X_*.
  double log_scaled_moment(double k) const;
  /// X_* less the mean X of a rule that is used k times, by the exact moments.
  double depth(double k) const;
};

/// Exact: erfc √(w/2) = 2/K, which needs K > 2. Asymptotic: w = W₀(K²/2π).
Cutoff cutoff(const Row& row, bool asymptotic = false);

/// G = n/(N a), the corpus length in the units of the scaling regime.
double scaled_length(const RowUsage& usage, bool asymptotic = false);

/// The x, or y, at which a row of this size has the given a. Moment k changes form at a = k, and the two
/// branches of the energy meet at a = 1.
double temperature_at(const Row& row, double a, bool asymptotic = false);

}  // namespace randlang::theory
