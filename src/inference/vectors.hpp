#pragma once

// Vector operations for the dense chart. Lengths are multiples of the vector length.

#include <bit>
#include <cstddef>

#include "numeric/simd.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang {
inline namespace RANDLANG_ISA_SPACE {

/// While it lives, subnormal numbers count as 0: on many processors they are a hundred times slower.
class FlushSubnormals {
#ifdef __x86_64__
 public:
  FlushSubnormals() : saved_(_mm_getcsr()) { _mm_setcsr(saved_ | 0x8040); }
  ~FlushSubnormals() { _mm_setcsr(saved_); }

 private:
  unsigned saved_;
#endif
};

template <class V>
[[gnu::always_inline]] inline V larger(V a, V b) {
  return a > b ? a : b;
}

template <int Distance, class V, std::size_t... Lane>
[[gnu::always_inline]] inline V swap_lanes(V v, std::index_sequence<Lane...> /*lanes*/) {
  return __builtin_shufflevector(v, v, (Lane ^ Distance)...);
}

template <class T, int Distance = kLanes<T> / 2>
[[gnu::always_inline]] inline T largest_lane(Vec<T> v) {
  v = larger(v, swap_lanes<Distance>(v, std::make_index_sequence<kLanes<T>>()));
  if constexpr (Distance == 1) {
    return v[0];
  } else {
    return largest_lane<T, Distance / 2>(v);
  }
}

template <class T, int Distance = kLanes<T> / 2>
[[gnu::always_inline]] inline T lane_sum(Vec<T> v) {
  v += swap_lanes<Distance>(v, std::make_index_sequence<kLanes<T>>());
  if constexpr (Distance == 1) {
    return v[0];
  } else {
    return lane_sum<T, Distance / 2>(v);
  }
}

template <class T>
inline T dot(const T* a, const T* b, std::size_t count) {
  constexpr std::size_t kStep = kLanes<T>, kSums = 4;
  Vec<T> sums[kSums]{};
  std::size_t i = 0;
  for (; i + kSums * kStep <= count; i += kSums * kStep) {
#pragma GCC unroll 4
    for (std::size_t k = 0; k < kSums; ++k) {
      sums[k] = multiply_add(load(a + i + k * kStep), load(b + i + k * kStep), sums[k]);
    }
  }
  for (; i < count; i += kStep) sums[0] = multiply_add(load(a + i), load(b + i), sums[0]);
  return lane_sum<T>(sums[0] + sums[1] + (sums[2] + sums[3]));
}

/// 2^power for whole powers up to 1023; 0 below −1022, and for NaN.
[[gnu::always_inline]] inline Doubles power_of_two(Doubles power) {
  const Doubles biased = larger(power, splat(-1023.0)) + (0x1p52 + 1023);
  return reinterpret_cast<Doubles>(reinterpret_cast<Vec<std::uint64_t>>(biased) << 52);
}

/// For whole powers from −1022 to 1023.
[[gnu::always_inline]] inline double power_of_two(int power) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(power + 1023) << 52);
}

/// to = from · root². The square itself may be out of range.
template <class T>
[[gnu::always_inline]] inline void scale_twice(const T* from, T root, std::size_t count, T* to) {
  for (std::size_t i = 0; i < count; i += kLanes<T>) store(to + i, load(from + i) * root * root);
}

/// scale_twice for `count` rows, each with its own root. Short rows are unrolled.
template <class T, std::size_t Vectors = 4>
inline void scale_rows(const T* from, const T* roots, std::size_t count, std::size_t width, T* to) {
  if constexpr (Vectors > 0) {
    if (width != Vectors * kLanes<T>) return scale_rows<T, Vectors - 1>(from, roots, count, width, to);
    width = Vectors * kLanes<T>;
  }
  for (std::size_t k = 0; k < count; ++k) scale_twice(from + k * width, roots[k], width, to + k * width);
}

template <int Half, class V, std::size_t... Lane>
[[gnu::always_inline]] inline V interleave(V a, V b, std::index_sequence<Lane...> /*lanes*/) {
  constexpr std::size_t kCount = sizeof...(Lane);
  return __builtin_shufflevector(a, b, (Half * kCount / 2 + Lane / 2 + Lane % 2 * kCount)...);
}

/// Transposes a square of `size` rows.
template <class T>
inline void transpose(const T* from, std::size_t size, T* to) {
  constexpr int kSide = kLanes<T>;
  constexpr auto kAll = std::make_index_sequence<kSide>();
  for (std::size_t i = 0; i < size; i += kSide) {
    for (std::size_t j = 0; j < size; j += kSide) {
      Vec<T> rows[kSide], mixed[kSide];
#pragma GCC unroll 16
      for (int r = 0; r < kSide; ++r) rows[r] = load(from + (i + r) * size + j);
#pragma GCC unroll 4
      for (int round = 1; round < kSide; round *= 2) {
#pragma GCC unroll 8
        for (int r = 0; r < kSide / 2; ++r) {
          mixed[2 * r] = interleave<0>(rows[r], rows[r + kSide / 2], kAll);
          mixed[2 * r + 1] = interleave<1>(rows[r], rows[r + kSide / 2], kAll);
        }
#pragma GCC unroll 16
        for (int r = 0; r < kSide; ++r) rows[r] = mixed[r];
      }
#pragma GCC unroll 16
      for (int r = 0; r < kSide; ++r) store(to + (j + r) * size + i, rows[r]);
    }
  }
}

}  // namespace RANDLANG_ISA_SPACE
}  // namespace randlang
RANDLANG_KERNELS_END
