#pragma once

// Moving integers between the lanes of vectors. A mask has bit i set for lane i.

#include <array>
#include <bit>
#include <cstddef>

#include "numeric/simd.hpp"

namespace randlang {

// For each mask of a 256-bit vector, the 32-bit lanes to read so as to pack its chosen lanes, or to unpack
// them. Only the last three bits count, so in unpacking a fourth marks the chosen lanes.
template <int Lanes, bool Pack>
alignas(32) inline constexpr auto kLaneOrders = [] {
  constexpr int kParts = 8 / Lanes;
  std::array<std::array<std::uint32_t, 8>, 1 << Lanes> orders{};
  for (int mask = 0; mask < 1 << Lanes; ++mask) {
    for (int part = 0, packed = 0; part < 8; ++part) {
      if (mask >> (part / kParts) & 1)
        Pack ? orders[mask][packed++] = part : orders[mask][part] = 8 + packed++;
    }
  }
  return orders;
}();

}  // namespace randlang

RANDLANG_KERNELS_BEGIN
namespace randlang {
inline namespace RANDLANG_ISA_SPACE {

using Words = Vec<std::uint64_t>;
using Ints = Vec<std::uint32_t>;

template <class V>
inline constexpr int kCount = sizeof(V) / sizeof(V{}[0]);

template <class V, class Function, std::size_t... I>
[[gnu::always_inline]] inline V shuffle_by(V a, V b, Function /*place*/,
                                           std::index_sequence<I...> /*lanes*/) {
  return __builtin_shufflevector(a, b, Function{}(I)...);
}

/// Lane i of the result is lane place(i) of a followed by b.
template <class V, class Function>
[[gnu::always_inline]] inline V shuffle_by(V a, V b, Function place) {
  return shuffle_by(a, b, place, std::make_index_sequence<kCount<V>>{});
}

template <class V>
[[gnu::always_inline]] inline V lane_numbers() {
  V numbers{};
  for (int i = 0; i < kCount<V>; ++i) numbers[i] = i;
  return numbers;
}

/// Writes a0 b0 a1 b1 ...
template <class T>
[[gnu::always_inline]] inline void store_interleaved(T* to, Vec<T> a, Vec<T> b) {
#if RANDLANG_VECTOR_BITS == 256
  // Here and below, halves move through memory: shuffles across them are slow on early Zen.
  const auto x = __m256i(a), y = __m256i(b);
  auto* const halves = reinterpret_cast<__m128i*>(to);
  _mm256_storeu2_m128i(halves + 2, halves,
                       sizeof(T) == 8 ? _mm256_unpacklo_epi64(x, y) : _mm256_unpacklo_epi32(x, y));
  _mm256_storeu2_m128i(halves + 3, halves + 1,
                       sizeof(T) == 8 ? _mm256_unpackhi_epi64(x, y) : _mm256_unpackhi_epi32(x, y));
#else
  constexpr std::size_t kL = kLanes<T>;
  store(to, shuffle_by(a, b, [](std::size_t i) { return i / 2 + i % 2 * kL; }));
  store(to + kL, shuffle_by(a, b, [](std::size_t i) { return kL / 2 + i / 2 + i % 2 * kL; }));
#endif
}

/// Every second 32-bit number of two vectors' worth of memory, from number `First` on.
template <std::size_t First>
[[gnu::always_inline]] inline Ints load_alternate(const void* from) {
#if RANDLANG_VECTOR_BITS == 256
  const auto* halves = static_cast<const __m128i*>(from);
  return Ints(_mm256_shuffle_ps(__m256(_mm256_loadu2_m128i(halves + 2, halves)),
                                __m256(_mm256_loadu2_m128i(halves + 3, halves + 1)), First ? 0xDD : 0x88));
#else
  const auto* ints = static_cast<const std::uint32_t*>(from);
  return shuffle_by(load(ints), load(ints + kCount<Ints>), [](std::size_t i) { return 2 * i + First; });
#endif
}

[[gnu::always_inline]] inline Words load_widened(const std::uint32_t* from) {
#if RANDLANG_VECTOR_BITS == 512
  return Words(_mm512_maskz_cvtepu32_epi64(0xFF, _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from))));
#elif RANDLANG_VECTOR_BITS == 256
  return Words(_mm256_cvtepu32_epi64(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from))));
#else
  return Words{from[0], from[1]};
#endif
}

/// table[at[0]], table[at[1]], ... Plain loads beat the gather instructions of most processors.
[[gnu::always_inline]] inline Ints load_each(const std::uint32_t* table, const std::uint32_t* at) {
#if RANDLANG_VECTOR_BITS == 128
  return Ints{table[at[0]], table[at[1]], table[at[2]], table[at[3]]};
#else
  const auto one = [=](int i) { return _mm256_set1_epi32(static_cast<int>(table[at[i]])); };
  const auto two = [=](int i) { return _mm256_blend_epi32(one(i), one(i + 1), 0xAA); };
  const auto four = [=](int i) { return _mm256_blend_epi32(two(i), two(i + 2), 0xCC); };
  const auto eight = [=](int i) { return _mm256_blend_epi32(four(i), four(i + 4), 0xF0); };
#if RANDLANG_VECTOR_BITS == 256
  return Ints(eight(0));
#else
  return Ints(_mm512_inserti32x8(_mm512_castsi256_si512(eight(0)), eight(8), 1));
#endif
#endif
}

/// The same into memory, for any count. `out` may be `at`.
inline void gather(const std::uint32_t* table, const std::uint32_t* at, std::size_t count,
                   std::uint32_t* out) {
#pragma GCC unroll 16
  for (std::size_t i = 0; i < count; ++i) {
    std::uint32_t value = table[at[i]];
    asm("" : "+r"(value));  // keeps the compiler from vectorising the loop
    out[i] = value;
  }
}

/// The 64-bit products of the low halves.
[[gnu::always_inline]] inline Words multiply_halves(Words a, Words b) {
#if RANDLANG_VECTOR_BITS == 512
  return Words(_mm512_maskz_mul_epu32(0xFF, __m512i(a), __m512i(b)));
#elif RANDLANG_VECTOR_BITS == 256
  return Words(_mm256_mul_epu32(__m256i(a), __m256i(b)));
#else
  return (a & 0xFFFFFFFF) * (b & 0xFFFFFFFF);
#endif
}

/// bits · bound / 2^64, rounded down, for a bound below 2^32.
[[gnu::always_inline]] inline Words scale_bits(Words bits, std::uint64_t bound) {
  return (multiply_halves(bits >> 32, splat(bound)) + (multiply_halves(bits, splat(bound)) >> 32)) >> 32;
}

/// The mask of a comparison's result.
template <class V>
[[gnu::always_inline]] inline unsigned mask_of(V truth) {
#if RANDLANG_VECTOR_BITS == 512
  return kCount<V> == 8 ? _mm512_movepi64_mask(__m512i(truth)) : _mm512_movepi32_mask(__m512i(truth));
#elif RANDLANG_VECTOR_BITS == 256
  return kCount<V> == 4 ? _mm256_movemask_pd(__m256d(truth)) : _mm256_movemask_ps(__m256(truth));
#else
  unsigned mask = 0;
  for (int i = 0; i < kCount<V>; ++i) mask |= (truth[i] & 1U) << i;
  return mask;
#endif
}

#if RANDLANG_VECTOR_BITS == 256
template <class V>
[[gnu::always_inline]] inline V reorder(V v, const std::array<std::uint32_t, 8>& order) {
  return V(_mm256_permutevar8x32_epi32(__m256i(v), __m256i(load(order.data()))));
}
#endif

/// Writes the chosen lanes next to each other, and returns their end. It may write a whole vector.
template <class T>
[[gnu::always_inline]] inline T* store_packed(T* to, Vec<T> v, unsigned mask) {
  mask &= (1U << kLanes<T>)-1;
#if RANDLANG_VECTOR_BITS == 512
  const auto bits = __m512i(v);
  store(to, sizeof(T) == 8 ? _mm512_mask_compress_epi64(bits, mask, bits)
                           : _mm512_mask_compress_epi32(bits, mask, bits));
#elif RANDLANG_VECTOR_BITS == 256
  store(to, reorder(v, kLaneOrders<kLanes<T>, true>[mask]));
#else
  for (int i = 0; i < kLanes<T>; ++i) {
    *to = v[i];
    to += mask >> i & 1;
  }
  return to;
#endif
  return to + std::popcount(mask);
}

/// Lists the i below `count` for which a comparison holds, and returns their end. truth(i) compares the
/// 32-bit lanes from i on, and may pass `count`. It may write a whole vector more.
template <class Truth>
[[gnu::always_inline]] inline std::uint32_t* list_where(std::size_t count, std::uint32_t* to,
                                                        const Truth& truth) {
  std::uint32_t* end = to;
  Ints first{};
  for (std::size_t i = 0; i < count; i += kCount<Ints>, first += kCount<Ints>) {
    const unsigned mask = mask_of(truth(i));
#if RANDLANG_VECTOR_BITS == 256
    store(end, first + load(kLaneOrders<8, true>[mask].data()));
    end += std::popcount(mask);
#else
    end = store_packed(end, first + lane_numbers<Ints>(), mask);
#endif
  }
  while (end > to && end[-1] >= count) --end;
  return end;
}

/// The chosen lanes take the numbers at `from` in turn, and the others are 0. It may read a whole vector.
[[gnu::always_inline]] inline Ints load_unpacked(const std::uint32_t* from, unsigned mask) {
#if RANDLANG_VECTOR_BITS == 512
  return Ints(_mm512_maskz_expand_epi32(mask, __m512i(load(from))));
#elif RANDLANG_VECTOR_BITS == 256
  const auto& order = kLaneOrders<8, false>[mask];
  return Ints(_mm256_sign_epi32(__m256i(reorder(load(from), order)), __m256i(load(order.data()))));
#else
  Ints v{};
  for (int i = 0; i < kCount<Ints>; ++i) {
    v[i] = *from & -(mask >> i & 1);
    from += mask >> i & 1;
  }
  return v;
#endif
}

}  // namespace RANDLANG_ISA_SPACE
}  // namespace randlang
RANDLANG_KERNELS_END
