#pragma once

#include <cstdint>

namespace randlang {

inline constexpr std::uint64_t kGoldenStep = 0x9E3779B97F4A7C15;

/// The SplitMix64 finaliser: a bijection in which every input bit reaches every output bit.
constexpr std::uint64_t mix(std::uint64_t z) {
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
  return z ^ (z >> 31);
}

/// Random number `index` of the stream named `key`. It also serves as the key of a stream of its own.
constexpr std::uint64_t derive(std::uint64_t key, std::uint64_t index) {
  return mix(key + (index + 1) * kGoldenStep);
}

/// The key under a user's seed. Neighbouring seeds give unrelated keys.
constexpr std::uint64_t seed_key(std::uint64_t seed) { return mix(mix(seed + kGoldenStep) + kGoldenStep); }

/// The numbers of one key, in order. It is a UniformRandomBitGenerator.
class Stream {
 public:
  using result_type = std::uint64_t;
  explicit constexpr Stream(std::uint64_t key) : state_(key) {}
  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return ~result_type{0}; }
  constexpr result_type operator()() { return mix(state_ += kGoldenStep); }

  /// Uniform on (0, 1), ends excluded.
  constexpr double uniform() { return (static_cast<double>((*this)() >> 12) + 0.5) * 0x1p-52; }

  /// Exactly uniform on 0 .. bound - 1.
  constexpr std::uint64_t below(std::uint64_t bound) {
    for (;;) {
      const auto product = static_cast<__uint128_t>((*this)()) * bound;
      const auto low = static_cast<std::uint64_t>(product);
      if (low >= bound || low >= -bound % bound) return static_cast<std::uint64_t>(product >> 64);
    }
  }

 private:
  std::uint64_t state_;
};

}  // namespace randlang
