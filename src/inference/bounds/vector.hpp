#pragma once

#include "inference/bounds/cells.hpp"

namespace randlang::inference::bounds {

/// Covers a float's rounding, and that of a sum of up to 10⁹ doubles.
inline constexpr double kOutwards = 0x1p-22;
/// No weight is scaled by more bits than this at once, which keeps products within a double.
inline constexpr std::int64_t kMostScale = 500;

/// Bounds on a weight, in units of 2^power.
struct Weight {
  double low = 0, high = 0;
  std::int64_t power = 0;
};

/// Bounds on a weight for every symbol, in units of 2^power. An empty one is exactly 0.
struct Vector {
  struct Value {
    float low, high;
  };

  /// Rounds outwards. All of `highs` is first raised by `floor`.
  static Vector of(std::span<const double> lows, std::span<const double> highs, double floor,
                   std::int64_t power);

  bool empty() const { return values.empty(); }
  /// Takes in another bound on the sum of the true weights.
  void limit_sum(Weight most);
  /// Σ over the symbols of its weight times the other's.
  Weight dot(const Cell& cell, std::span<const Entry> entries) const;
  Weight dot(const Vector& other) const;

  Buffer<Value> values;
  std::int64_t power = 0;
  double top = 0, sum = 0;  ///< at least the largest true weight, and the sum of them all
  double floor = 0;         ///< the part of each `high` that stands for skipped terms; no bound rests on it
};

}  // namespace randlang::inference::bounds
