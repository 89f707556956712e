#pragma once

// Vectors for *_kernel.cpp files, which the build compiles once for each instruction set:
//
//   #include <...>                  // every other header comes before RANDLANG_KERNELS_BEGIN
//   #include "numeric/simd.hpp"
//   RANDLANG_KERNELS_BEGIN
//   namespace randlang {
//   namespace { ... helpers ... }   // internal linkage keeps the versions apart
//   template <> void scale_kernel<kIsa>(std::span<double> values, double factor) { ... }
//   }
//   RANDLANG_KERNELS_END
//
// A pragma sets the instruction set, not a flag, so that inline functions of other headers stay portable.
// A header shared between kernels opens a region of its own and puts its code in `inline namespace
// RANDLANG_ISA_SPACE`. Plain loops in a region are vectorised for its instruction set too.

#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "numeric/dispatch.hpp"

#ifndef RANDLANG_VECTOR_BITS
#define RANDLANG_VECTOR_BITS 128
#endif

#define RANDLANG_PRAGMA(...) _Pragma(#__VA_ARGS__)
#ifdef __clang__
#define RANDLANG_TARGET(features) \
  RANDLANG_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define RANDLANG_TARGET_END RANDLANG_PRAGMA(clang attribute pop)
#else
#define RANDLANG_TARGET(features) RANDLANG_PRAGMA(GCC push_options) RANDLANG_PRAGMA(GCC target(features))
#define RANDLANG_TARGET_END RANDLANG_PRAGMA(GCC pop_options)
#endif

#if RANDLANG_VECTOR_BITS == 512
#define RANDLANG_ISA_SPACE avx512
#define RANDLANG_KERNELS_BEGIN RANDLANG_TARGET("avx2,fma,bmi,bmi2,avx512f,avx512dq,avx512bw,avx512vl")
#define RANDLANG_KERNELS_END RANDLANG_TARGET_END
#elif RANDLANG_VECTOR_BITS == 256
#define RANDLANG_ISA_SPACE avx2
#define RANDLANG_KERNELS_BEGIN RANDLANG_TARGET("avx2,fma,bmi,bmi2")
#define RANDLANG_KERNELS_END RANDLANG_TARGET_END
#else
#define RANDLANG_ISA_SPACE baseline
#define RANDLANG_KERNELS_BEGIN
#define RANDLANG_KERNELS_END
#endif

RANDLANG_KERNELS_BEGIN
namespace randlang {
inline namespace RANDLANG_ISA_SPACE {

inline constexpr Isa kIsa = Isa::RANDLANG_ISA_SPACE;
inline constexpr int kVectorBytes = RANDLANG_VECTOR_BITS / 8;

template <class T>
inline constexpr int kLanes = kVectorBytes / sizeof(T);

template <class T, int Lanes>
struct VectorOf {
  using Type [[gnu::vector_size(Lanes * sizeof(T))]] = T;
};

/// Arithmetic, comparisons and ?: work lane by lane, and a scalar operand stands for all lanes.
template <class T, int Lanes = kLanes<T>>
using Vec = typename VectorOf<T, Lanes>::Type;

using Floats = Vec<float>;
using Doubles = Vec<double>;

/// Loads and stores need no alignment.
template <class T, int Lanes = kLanes<T>>
[[gnu::always_inline]] inline Vec<T, Lanes> load(const T* from) {
  Vec<T, Lanes> v;
  std::memcpy(&v, from, sizeof v);
  return v;
}

template <class T, class V>
[[gnu::always_inline]] inline void store(T* to, V v) {
  std::memcpy(to, &v, sizeof v);
}

template <class T>
[[gnu::always_inline]] inline Vec<T> splat(T value) {
  return value - Vec<T>{};
}

/// a · b + c, fused where the instruction set can, so the last bit differs between sets.
[[gnu::always_inline]] inline Floats multiply_add(Floats a, Floats b, Floats c) {
#if RANDLANG_VECTOR_BITS == 512
  return _mm512_fmadd_ps(a, b, c);
#elif RANDLANG_VECTOR_BITS == 256
  return _mm256_fmadd_ps(a, b, c);
#else
  return a * b + c;
#endif
}

[[gnu::always_inline]] inline Doubles multiply_add(Doubles a, Doubles b, Doubles c) {
#if RANDLANG_VECTOR_BITS == 512
  return _mm512_fmadd_pd(a, b, c);
#elif RANDLANG_VECTOR_BITS == 256
  return _mm256_fmadd_pd(a, b, c);
#else
  return a * b + c;
#endif
}

}  // namespace RANDLANG_ISA_SPACE
}  // namespace randlang
RANDLANG_KERNELS_END
