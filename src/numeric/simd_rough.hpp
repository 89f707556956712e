#pragma once

// Functions in single precision, for decisions that keep a margin: their last bits differ between
// instruction sets. The polynomials are minimax fits, and each stated error includes rounding.

#include <array>

#include "numeric/simd_lanes.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang {
inline namespace RANDLANG_ISA_SPACE {

using SignedInts = Vec<std::int32_t>;

/// Estrin's scheme, whose chains are short; the coefficients run from the constant up.
template <std::size_t Terms>
[[gnu::always_inline]] inline Floats rough_polynomial(Floats x, const Floats (&terms)[Terms]) {
  if constexpr (Terms == 1) {
    return terms[0];
  } else {
    Floats pairs[(Terms + 1) / 2];
    for (std::size_t i = 0; i < Terms; i += 2)
      pairs[i / 2] = i + 1 < Terms ? multiply_add(terms[i + 1], x, terms[i]) : terms[i];
    return rough_polynomial(x * x, pairs);
  }
}

template <class... Terms>
[[gnu::always_inline]] inline Floats rough_polynomial(Floats x, float constant, Terms... terms) {
  return rough_polynomial(x, {splat(constant), splat(terms)...});
}

/// The `uniform` of each hash and what it lacks of 1, both within 2^−32 and a rounding.
struct RoughUniform {
  /// Below this a number may be off by more than 4e-6 of itself.
  static constexpr float kLeast = 0x1p-14F;

  [[gnu::always_inline]] explicit RoughUniform(const std::uint64_t* hashes)
      : value(of(load_alternate<1>(hashes))), rest(of(~load_alternate<1>(hashes))) {}

  Floats value, rest;

 private:
  [[gnu::always_inline]] static Floats of(Ints bits) {
    const Floats whole = __builtin_convertvector(reinterpret_cast<SignedInts>(bits >> 1), Floats);
    return multiply_add(whole, splat(0x1p-31F), splat(0x1p-32F));
  }
};

/// Within 5e-7 of itself, for positive normal numbers. Near 1 it reads `rest`, which is 1 − x.
[[gnu::always_inline]] inline Floats rough_log(Floats x, Floats rest) {
  constexpr std::uint32_t kRootHalf = 0x3F3504F3;
  const Ints bits = reinterpret_cast<Ints>(x) - kRootHalf;
  const SignedInts power = reinterpret_cast<SignedInts>(bits) >> 23;
  const Floats f = power == 0 ? -rest : reinterpret_cast<Floats>((bits & 0x7FFFFF) + kRootHalf) - 1.0F;
  const Floats series = rough_polynomial(f, 0.999999918F, -0.500003443F, 0.333356069F, -0.249715565F,
                                         0.198842646F, -0.172125062F, 0.163379346F, -0.103781861F);
  return multiply_add(f, series, __builtin_convertvector(power, Floats) * 0.693147181F);
}

[[gnu::always_inline]] inline Floats rough_log(Floats x) { return rough_log(x, 1.0F - x); }

/// Within 1.5e-5 of itself, for |x| ≤ 85.
[[gnu::always_inline]] inline Floats rough_exp(Floats x) {
  constexpr float kRound = 0x1.8p23F;
  const Floats twos = x * 1.44269504F, shifted = twos + kRound;
  const Floats series = rough_polynomial(twos - (shifted - kRound), 0.999999261F, 0.693121815F, 0.240247453F,
                                         0.0559178587F, 0.00957008128F);
  return reinterpret_cast<Floats>(reinterpret_cast<Ints>(series) + (reinterpret_cast<Ints>(shifted) << 23));
}

[[gnu::always_inline]] inline Floats rough_sqrt(Floats x) {
#if RANDLANG_VECTOR_BITS == 512
  return _mm512_maskz_sqrt_ps(0xFFFF, x);
#elif RANDLANG_VECTOR_BITS == 256
  return _mm256_sqrt_ps(x);
#else
  for (int i = 0; i < kLanes<float>; ++i) x[i] = std::sqrt(x[i]);
  return x;
#endif
}

/// The z that a standard normal exceeds with probability p in [1e-35, 1/2], within 5e-6, given log p.
[[gnu::always_inline]] inline Floats rough_upper_quantile(Floats log_p) {
  const Floats s = rough_sqrt(-2.0F * log_p);
  return s - rough_polynomial(1.0F / (s + 2.0F) - 0.19F, 0.678426862F, 3.46786813F, 2.63388638F, 10.8264491F,
                              8.20631818F, 68.5440239F, -53.079598F, 1352.89603F);
}

/// The same within 3e-6, given p. It is NaN within about 1e-4 of 0 and 1.
[[gnu::always_inline]] inline Floats rough_central_quantile(const RoughUniform& p) {
  const Floats y = rough_sqrt(p.value * p.rest);
  const Floats above = rough_polynomial(y, 5.0108508F, 1607.17451F, 68707.373F, 524558.107F, 457356.522F);
  const Floats below =
      rough_polynomial(y, 1.0F, 410.89255F, 22800.8341F, 261527.147F, 655606.6F, 316875.286F);
  return (y > 0.01F ? p.rest - p.value : splat(NAN)) * above / below;
}

/// The probability that a standard normal exceeds z ≤ 12.6, within 3e-5 of itself. NaN stays NaN.
[[gnu::always_inline]] inline Floats rough_tail(Floats z) {
  Floats size = z < 0.0F ? -z : z;
  size = size > 12.6F ? splat(12.6F) : size;
  const Floats t = 4.0F / (size + 4.0F);
  const Floats tail = rough_exp(-0.5F * size * size) * t *
                      rough_polynomial(t, 0.0992602855F, 0.106836945F, 0.0500708754F, 0.221160593F,
                                       -0.190574349F, 0.291778906F, -0.0785321813F);
  return z < 0.0F ? 1.0F - tail : tail;
}

}  // namespace RANDLANG_ISA_SPACE
}  // namespace randlang
RANDLANG_KERNELS_END
