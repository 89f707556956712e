#pragma once

#include <algorithm>

#include "randlang/inference/bounds.hpp"
#include "randlang/numeric/log_sum.hpp"

namespace randlang::inference::bounds {

/// Bounds on a log.
struct Interval {
  double low = -kInfinity, high = kInfinity;

  double width() const { return low == high ? 0 : high - low; }
  /// Whether the two are within kPrecision for each word.
  bool closed(std::size_t length) const { return width() <= kPrecision * length; }
  /// Takes in other bounds on the same number.
  void narrow(Interval other) { *this = {std::max(low, other.low), std::min(high, other.high)}; }
};

inline constexpr Interval kImpossible{-kInfinity, -kInfinity};

}  // namespace randlang::inference::bounds
