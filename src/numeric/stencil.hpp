#pragma once

#include <array>
#include <cmath>

namespace randlang {

/// Lagrange's interpolation of a smooth function from its values at the eight nearest whole numbers:
/// f(at) ≈ Σ weights[i] f(first + i). The error is at most 0.0011 of the eighth derivative.
struct Stencil {
  static constexpr int kSize = 8, kBelow = 3;

  explicit Stencil(double at) : first(static_cast<int>(std::floor(at)) - kBelow) {
    constexpr std::array<double, kSize> kScales{-1 / 5040.0, 1 / 720.0, -1 / 240.0, 1 / 144.0,
                                                -1 / 144.0,  1 / 240.0, -1 / 720.0, 1 / 5040.0};
    double before = 1, after = 1;
    for (int i = 0; i < kSize; ++i) {
      weights[i] = kScales[i] * before;
      before *= at - (first + i);
    }
    for (int i = kSize - 1; i >= 0; --i) {
      weights[i] *= after;
      after *= at - (first + i);
    }
  }

  int first;
  std::array<double, kSize> weights{};
};

}  // namespace randlang
