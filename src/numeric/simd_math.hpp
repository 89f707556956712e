#pragma once

// Elementary functions on vectors. They use only correctly rounded operations in a fixed order, so their
// bits are the same on every machine. Seeded grammars are defined through them: do not change them.

#include <cstddef>
#include <initializer_list>

#include "numeric/simd.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang {
inline namespace RANDLANG_ISA_SPACE {

using Words = Vec<std::uint64_t>;

inline constexpr double kLog2High = 0x1.62e42feep-1, kLog2Low = 0x1.a39ef35793c76p-33;

/// Horner's rule; the coefficients run from the highest power down.
template <class... Rest>
[[gnu::always_inline]] inline Doubles polynomial(Doubles x, double top, Rest... rest) {
  Doubles sum = splat(top);
  ((sum = sum * x + rest), ...);
  return sum;
}

/// Exact, for integers below 2^52.
[[gnu::always_inline]] inline Doubles small_to_double(Words n) {
  return reinterpret_cast<Doubles>(n | 0x4330000000000000) - 0x1p52;
}

[[gnu::always_inline]] inline Doubles sqrt(Doubles x) {
#if RANDLANG_VECTOR_BITS == 512
  return _mm512_maskz_sqrt_pd(0xFF, x);
#elif RANDLANG_VECTOR_BITS == 256
  return _mm256_sqrt_pd(x);
#else
  return Doubles{std::sqrt(x[0]), std::sqrt(x[1])};
#endif
}

/// 2 (atanh(s) − s) / s³ for |s| ≤ 0.172, as a series in z = s².
[[gnu::always_inline]] inline Doubles atanh_tail(Doubles z) {
  return polynomial(z, 2.0 / 21, 2.0 / 19, 2.0 / 17, 2.0 / 15, 2.0 / 13, 2.0 / 11, 2.0 / 9, 2.0 / 7, 2.0 / 5,
                    2.0 / 3);
}

/// For positive normal numbers.
[[gnu::always_inline]] inline Doubles log(Doubles x) {
  constexpr std::uint64_t kRootHalf = 0x3FE6A09E667F3BCD, kOne = 0x3FF0000000000000;
  const Words bits = reinterpret_cast<Words>(x) + (kOne - kRootHalf);
  const Doubles power = small_to_double(bits >> 52) - 1023.0;
  const Doubles m = reinterpret_cast<Doubles>((bits & 0x000FFFFFFFFFFFFF) + kRootHalf);
  const Doubles s = (m - 1.0) / (m + 1.0), z = s * s;
  return power * kLog2High + (2.0 * s + (s * z * atanh_tail(z) + power * kLog2Low));
}

/// For x ≤ 709. Below −708, where the result would be subnormal, it is 0.
[[gnu::always_inline]] inline Doubles exp(Doubles x) {
  constexpr double kRound = 0x1.8p52;
  const Doubles shifted = x * 0x1.71547652b82fep0 + kRound, power = shifted - kRound;
  const Doubles r = x - power * kLog2High - power * kLog2Low;
  const Doubles series =
      polynomial(r, 1.0 / 6227020800, 1.0 / 479001600, 1.0 / 39916800, 1.0 / 3628800, 1.0 / 362880,
                 1.0 / 40320, 1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 0.5, 1.0, 1.0);
  const Words scaled = reinterpret_cast<Words>(series) + (reinterpret_cast<Words>(shifted) << 52);
  return x < -708.0 ? Doubles{} : reinterpret_cast<Doubles>(scaled);
}

}  // namespace RANDLANG_ISA_SPACE
}  // namespace randlang
RANDLANG_KERNELS_END
