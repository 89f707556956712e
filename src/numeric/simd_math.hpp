#pragma once

// Elementary functions on vectors. They use only correctly rounded operations in a fixed order, so their
// bits are the same on every machine. Seeded grammars are defined through them: do not change them.

#include <array>
#include <cstddef>

#include "numeric/simd.hpp"
#include "randlang/numeric/random.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang {
inline namespace RANDLANG_ISA_SPACE {

using Words = Vec<std::uint64_t>;

inline constexpr double kLog2High = 0x1.62e42feep-1, kLog2Low = 0x1.a39ef35793c76p-33;

/// Vectors that go through a formula side by side, since each step of one alone waits for the last.
template <std::size_t K>
struct Bunch {
  static constexpr std::size_t kValues = K * kLanes<double>;
  Doubles at[K];

  [[gnu::always_inline]] void read(const double* from) {
    for (std::size_t k = 0; k < K; ++k) at[k] = load(from + k * kLanes<double>);
  }
  [[gnu::always_inline]] void write(double* to) const {
    for (std::size_t k = 0; k < K; ++k) store(to + k * kLanes<double>, at[k]);
  }
};

/// Calls step(bunch, i) for the values from i on, which it may change. The last vector may pass `count`.
template <class Step>
[[gnu::always_inline]] inline void in_bunches(const double* values, std::size_t count, const Step& step) {
  std::size_t i = 0;
  for (Bunch<4> bunch; i + Bunch<4>::kValues <= count; i += Bunch<4>::kValues) {
    bunch.read(values + i);
    step(bunch, i);
  }
  for (Bunch<1> bunch; i < count; i += Bunch<1>::kValues) {
    bunch.read(values + i);
    step(bunch, i);
  }
}

/// Horner's rule; the coefficients run from the highest power down.
template <std::size_t K, std::size_t Terms>
[[gnu::always_inline]] inline Bunch<K> polynomial(const Bunch<K>& x, const std::array<double, Terms>& terms) {
  Bunch<K> sum;
  for (Doubles& one : sum.at) one = splat(terms[0]);
  if constexpr (K == 1) {
#pragma GCC unroll 16
    for (std::size_t i = 1; i < Terms; ++i) sum.at[0] = sum.at[0] * x.at[0] + terms[i];
  } else {
    // Unrolled, the vectors would be put one after the other again.
#pragma GCC unroll 1
    for (std::size_t i = 1; i < Terms; ++i) {
      for (std::size_t k = 0; k < K; ++k) sum.at[k] = sum.at[k] * x.at[k] + terms[i];
    }
  }
  return sum;
}

template <class... Terms>
[[gnu::always_inline]] inline Doubles polynomial(Doubles x, Terms... terms) {
  return polynomial(Bunch<1>{x}, std::array{terms...}).at[0];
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

/// 2 (atanh(s) − s) / s³ for |s| ≤ 0.172, as a series in s².
inline constexpr std::array kAtanhTail{2.0 / 21, 2.0 / 19, 2.0 / 17, 2.0 / 15, 2.0 / 13,
                                       2.0 / 11, 2.0 / 9,  2.0 / 7,  2.0 / 5,  2.0 / 3};

/// For positive normal numbers.
template <std::size_t K>
[[gnu::always_inline]] inline Bunch<K> log(const Bunch<K>& x) {
  constexpr std::uint64_t kRootHalf = 0x3FE6A09E667F3BCD, kOne = 0x3FF0000000000000;
  Bunch<K> power, s, z;
  for (std::size_t k = 0; k < K; ++k) {
    const Words bits = reinterpret_cast<Words>(x.at[k]) + (kOne - kRootHalf);
    power.at[k] = small_to_double(bits >> 52) - 1023.0;
    const Doubles m = reinterpret_cast<Doubles>((bits & 0x000FFFFFFFFFFFFF) + kRootHalf);
    s.at[k] = (m - 1.0) / (m + 1.0);
    z.at[k] = s.at[k] * s.at[k];
  }
  Bunch<K> out = polynomial(z, kAtanhTail);
  for (std::size_t k = 0; k < K; ++k) {
    const Doubles small = s.at[k] * z.at[k] * out.at[k] + power.at[k] * kLog2Low;
    out.at[k] = power.at[k] * kLog2High + (2.0 * s.at[k] + small);
  }
  return out;
}

[[gnu::always_inline]] inline Doubles log(Doubles x) { return log(Bunch<1>{x}).at[0]; }

inline constexpr std::array kExpSeries{
    1.0 / 6227020800, 1.0 / 479001600, 1.0 / 39916800, 1.0 / 3628800, 1.0 / 362880, 1.0 / 40320, 1.0 / 5040,
    1.0 / 720,        1.0 / 120,       1.0 / 24,       1.0 / 6,       0.5,          1.0,         1.0};

/// For x ≤ 709. Below −708, where the result would be subnormal, it is 0.
template <std::size_t K>
[[gnu::always_inline]] inline Bunch<K> exp(const Bunch<K>& x) {
  constexpr double kRound = 0x1.8p52;
  Bunch<K> shifted, r;
  for (std::size_t k = 0; k < K; ++k) {
    shifted.at[k] = x.at[k] * 0x1.71547652b82fep0 + kRound;
    const Doubles power = shifted.at[k] - kRound;
    r.at[k] = x.at[k] - power * kLog2High - power * kLog2Low;
  }
  Bunch<K> out = polynomial(r, kExpSeries);
  for (std::size_t k = 0; k < K; ++k) {
    const Words scaled = reinterpret_cast<Words>(out.at[k]) + (reinterpret_cast<Words>(shifted.at[k]) << 52);
    out.at[k] = x.at[k] < -708.0 ? Doubles{} : reinterpret_cast<Doubles>(scaled);
  }
  return out;
}

[[gnu::always_inline]] inline Doubles exp(Doubles x) { return exp(Bunch<1>{x}).at[0]; }

inline constexpr std::array kQuantileNumerator{
    6.319141741080275e-10, 1.6565244087381068e-06, 0.000186426549455505, 0.005879925016643659,
    0.07599599279918369,   0.49088299452478645,    1.744332088316534,    3.3992929674157732,
    3.3349530828060856,    1.2702880207306408};
inline constexpr std::array kQuantileDenominator{2.4016990245854475e-07, 3.6323105996978065e-05,
                                                 0.0014627007502818546,  0.02396101699323638,
                                                 0.19694683645221578,    0.9114399524601977,
                                                 2.4646960320158104,     3.810027883858963,
                                                 3.07950764419058,       1.0};

/// The z > 0 that a standard normal exceeds with probability p, within 2e-15, given log p for p in [1e-40,
/// 1/2]. The correction to sqrt(−2 log p) is a rational function fitted by least squares.
template <std::size_t K>
[[gnu::always_inline]] inline Bunch<K> upper_quantile(const Bunch<K>& log_p) {
  Bunch<K> s, t;
  for (std::size_t k = 0; k < K; ++k) {
    s.at[k] = sqrt(-2.0 * log_p.at[k]);
    t.at[k] = s.at[k] - 1.0;
  }
  const Bunch<K> above = polynomial(t, kQuantileNumerator), below = polynomial(t, kQuantileDenominator);
  for (std::size_t k = 0; k < K; ++k) s.at[k] -= above.at[k] / below.at[k];
  return s;
}

/// Turns tails into the standard normals that have them. A tail p > 0 is the probability above z, and a tail
/// −p is the probability below it. Two short loops overlap better in the processor than one long one.
inline void normal_scores(const double* tails, std::size_t count, double* z) {
  in_bunches(tails, count, [z](auto bunch, std::size_t i) {
    for (Doubles& tail : bunch.at) {
      const Doubles p = tail < 0.0 ? -tail : tail;
      tail = p > 1e-40 ? p : splat(1e-40);
    }
    log(bunch).write(z + i);
  });
  in_bunches(z, count, [tails, z](const auto& log_p, std::size_t i) {
    for (const Doubles size : upper_quantile(log_p).at) {
      store(z + i, load(tails + i) < 0.0 ? -size : size);
      i += kLanes<double>;
    }
  });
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
