#pragma once

// Loops over 64-bit hashes. Below AVX-512 a vector has no 64-bit multiplication, and is hardly quicker at
// them than the general registers. So these loops give half the items to each, which then work at the same
// time.

#include "numeric/simd_lanes.hpp"
#include "numeric/simd_math.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang {
inline namespace RANDLANG_ISA_SPACE {

using randlang::derive, randlang::mix;

[[gnu::always_inline]] inline std::uint64_t scale_bits(std::uint64_t bits, std::uint64_t bound) {
  return static_cast<std::uint64_t>(static_cast<__uint128_t>(bits) * bound >> 64);
}

/// The items from `i` on that fill a vector.
struct VectorAt {
  std::size_t i;

  [[gnu::always_inline]] static Words all(std::uint64_t value) { return splat(value); }
  [[gnu::always_inline]] Words number() const { return lane_numbers<Words>() + i; }
  [[gnu::always_inline]] Words read(const std::uint64_t* array) const { return load(array + i); }
  [[gnu::always_inline]] void write(std::uint64_t* array, Words value) const { store(array + i, value); }
  [[gnu::always_inline]] void write_pairs(std::uint64_t* array, Words a, Words b) const {
    store_interleaved(array + 2 * i, a, b);
  }
};

/// Item `i` alone.
struct ScalarAt {
  std::size_t i;

  [[gnu::always_inline]] static std::uint64_t all(std::uint64_t value) { return value; }
  [[gnu::always_inline]] std::uint64_t number() const { return i; }
  [[gnu::always_inline]] std::uint64_t read(const std::uint64_t* array) const { return array[i]; }
  [[gnu::always_inline]] void write(std::uint64_t* array, std::uint64_t value) const {
    asm("" : "+r"(value));  // keeps the compiler from vectorising
    array[i] = value;
  }
  [[gnu::always_inline]] void write_pairs(std::uint64_t* array, std::uint64_t a, std::uint64_t b) const {
    write(array + i, a);
    write(array + i + 1, b);
  }
};

/// Calls step(at) with both kinds of place, until `count` items are done, rounded up to a multiple of 8 at
/// most.
template <class Step>
[[gnu::always_inline]] inline void hash_loop(std::size_t count, const Step& step) {
  constexpr std::size_t kVector = kLanes<std::uint64_t>, kScalars = kIsa == Isa::avx512 ? 0 : kVector;
  for (std::size_t i = 0; i < count; i += kVector + kScalars) {
    step(VectorAt{i});
#pragma GCC unroll 4
    for (std::size_t k = kVector; k < kVector + kScalars; ++k) step(ScalarAt{i + k});
  }
}

/// `out` may be `keys`.
inline void derive_each(const std::uint64_t* keys, std::uint64_t index, std::size_t count,
                        std::uint64_t* out) {
  hash_loop(count, [=](auto at) { at.write(out, derive(at.read(keys), index)); });
}

}  // namespace RANDLANG_ISA_SPACE
}  // namespace randlang
RANDLANG_KERNELS_END
