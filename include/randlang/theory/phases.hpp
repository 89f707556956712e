#pragma once

#include <optional>
#include <string>
#include <vector>

#include "randlang/theory/row.hpp"

namespace randlang::theory {

inline constexpr double kFreezingPoint = 1.0 / 8;
inline constexpr double kBabblingPoint = 1.0 / 2;

/// "frozen", "transition" or "babbling". A boundary belongs to the warmer phase.
std::string phase(const Row& row);

/// For x ≤ 1/8, the first that applies of "single tree" (n ≤ N), "saturation" (x < x_lo), "critical"
/// (a ≥ 1/2), "scaling" (G ≥ 58.99) and "short corpus". Above, "all distinct" or "square root".
std::string regime(const RowUsage& usage);

/// One of the six random-energy sums on which the paramagnetic solution rests.
struct Threshold {
  std::string name;
  double log_terms = 0;
  double eps = 0;               ///< Each term has log-variance 1/(2 eps)
  double strength = 0;          ///< eps × log_terms
  bool self_averaging = false;  ///< strength > 1/4
  bool gaussian = false;        ///< strength > 1
  /// The x above which each of the two holds, at this surface temperature; none if it fails at every x.
  std::optional<double> x_self_averaging, x_gaussian;
};

/// S1 to S6; without a surface layer, S1 and S5.
std::vector<Threshold> thresholds(const Row& hidden, const std::optional<Row>& surface);

/// The root's term in the paramagnetic H_a, relative to the bulk and summed over heads: m/(l − 2m).
double root_weight(double mean_length);

}  // namespace randlang::theory
