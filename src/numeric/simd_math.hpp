#pragma once

// Elementary functions on vectors. They use only correctly rounded operations in a fixed order, so their
// bits are the same on every machine. Seeded grammars are defined through them: do not change them.

#include <cstddef>

#include "numeric/simd.hpp"
#include "randlang/numeric/random.hpp"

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

/// The z > 0 that a standard normal exceeds with probability p, within 2e-15, given log p for p in [1e-40,
/// 1/2]. The correction to sqrt(−2 log p) is a rational function fitted by least squares.
[[gnu::always_inline]] inline Doubles upper_quantile(Doubles log_p) {
  const Doubles s = sqrt(-2.0 * log_p), t = s - 1.0;
  return s - polynomial(t, 6.319141741080275e-10, 1.6565244087381068e-06, 0.000186426549455505,
                        0.005879925016643659, 0.07599599279918369, 0.49088299452478645, 1.744332088316534,
                        3.3992929674157732, 3.3349530828060856, 1.2702880207306408) /
                 polynomial(t, 2.4016990245854475e-07, 3.6323105996978065e-05, 0.0014627007502818546,
                            0.02396101699323638, 0.19694683645221578, 0.9114399524601977, 2.4646960320158104,
                            3.810027883858963, 3.07950764419058, 1.0);
}

/// Turns tails into the standard normals that have them. A tail p > 0 is the probability above z, and a tail
/// −p is the probability below it. Two short loops overlap better in the processor than one long one.
inline void normal_scores(const double* tails, std::size_t count, double* z) {
  for (std::size_t i = 0; i < count; i += kLanes<double>) {
    const Doubles tail = load(tails + i), p = tail < 0.0 ? -tail : tail;
    store(z + i, log(p > 1e-40 ? p : splat(1e-40)));
  }
  for (std::size_t i = 0; i < count; i += kLanes<double>) {
    const Doubles size = upper_quantile(load(z + i));
    store(z + i, load(tails + i) < 0.0 ? -size : size);
  }
}

/// The tail, for normal_scores, of the point with the given probabilities above and below it.
[[gnu::always_inline]] inline Doubles nearer_tail(Doubles above, Doubles below) {
  return above <= below ? above : -below;
}

/// As in random.hpp, lane by lane.
[[gnu::always_inline]] inline Words mix(Words z) {
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
  return z ^ (z >> 31);
}

[[gnu::always_inline]] inline Words derive(Words key, std::uint64_t index) {
  return mix(key + (index + 1) * kGoldenStep);
}

[[gnu::always_inline]] inline Words derive(Words key, Words index) {
  return mix(key + (index + 1) * kGoldenStep);
}

/// From 2^−53 to 1 − 2^−53.
[[gnu::always_inline]] inline Doubles uniform(Words bits) {
  return (small_to_double(bits >> 12) + 0.5) * 0x1p-52;
}

}  // namespace RANDLANG_ISA_SPACE
}  // namespace randlang
RANDLANG_KERNELS_END
