#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "randlang/numeric/log_sum.hpp"

namespace randlang::inference {

/// A number ≥ 0 with the precision of a double and no limit to its range: digits · 2^(512 · scale), with
/// digits in [2^−256, 2^256). Most numbers share a scale, so a sum is nearly always one addition.
class Wide {
 public:
  constexpr Wide() = default;
  /// value · 2^power, for a finite value and a whole power.
  explicit Wide(double value, double power = 0) {
    if (value == 0 || power == -kInfinity) return;
    *this = Wide(Raw{}, value, 0).settled().settled();
    if (power == 0) return;
    const double scale = std::round(power / 512);
    *this = Wide(Raw{}, std::ldexp(digits_, static_cast<int>(power - 512 * scale)), scale_ + scale).settled();
  }

  static Wide from_log(double log) {
    if (log == -kInfinity) return {};
    const double scale = std::round(log / kLogBase);
    return Wide(Raw{}, std::exp(std::clamp(log - scale * kLogBase, -kLogBase, kLogBase)), scale).settled();
  }

  explicit operator bool() const { return digits_ != 0; }
  double log() const { return std::log(digits_) + scale_ * kLogBase; }
  /// The floor of the logarithm to base 2; −∞ for 0.
  double power() const { return digits_ == 0 ? -kInfinity : std::ilogb(digits_) + 512 * scale_; }
  /// This number times 2^power, rounded to a double.
  double value(double power = 0) const {
    const double total = 512 * scale_ + power;
    if (total == 0 || digits_ == 0) return digits_;
    return std::ldexp(digits_, static_cast<int>(std::clamp(total, -4096.0, 4096.0)));
  }

  friend Wide operator*(Wide a, Wide b) {
    return Wide(Raw{}, a.digits_ * b.digits_, a.scale_ + b.scale_).settled();
  }
  /// Needs b > 0.
  friend Wide operator/(Wide a, Wide b) {
    return Wide(Raw{}, a.digits_ / b.digits_, a.scale_ - b.scale_).settled();
  }
  friend Wide operator+(Wide a, Wide b) {
    if (a.scale_ == b.scale_) return Wide(Raw{}, a.digits_ + b.digits_, a.scale_).settled();
    if (a.scale_ < b.scale_) std::swap(a, b);
    if (a.scale_ - b.scale_ > 1) return a;
    return Wide(Raw{}, a.digits_ + b.digits_ * 0x1p-512, a.scale_).settled();
  }
  Wide& operator+=(Wide other) { return *this = *this + other; }
  friend bool operator<(Wide a, Wide b) {
    return a.scale_ == b.scale_ ? a.digits_ < b.digits_ : a.scale_ < b.scale_;
  }

 private:
  static constexpr double kLogBase = 512 * std::numbers::ln2;
  struct Raw {};
  constexpr Wide(Raw /*tag*/, double digits, double scale) : digits_(digits), scale_(scale) {}

  Wide settled() const {
    if (digits_ < 0x1p-256) [[unlikely]]
      return {Raw{}, digits_ * 0x1p512, scale_ - 1};
    if (digits_ >= 0x1p256) [[unlikely]]
      return {Raw{}, digits_ * 0x1p-512, scale_ + 1};
    return *this;
  }

  double digits_ = 0, scale_ = -kInfinity;
};

/// Whether `high` exceeds `low` by at most a relative tolerance. Two zeros are close.
inline bool close(Wide low, Wide high, double tolerance) { return !(low * Wide(1 + tolerance) < high); }

}  // namespace randlang::inference
