#pragma once

#include <cstdint>
#include <variant>

#include "randlang/numeric/memory.hpp"
#include "randlang/numeric/random.hpp"

namespace randlang {

/// The most words that a sampled sentence may have.
inline constexpr std::int64_t kMaxLength = std::int64_t{1} << 28;

/// Each node is a leaf with probability p_emit > 1/2, and otherwise branches.
struct Bernoulli {
  double p_emit = 15.0 / 29.0;
  static Bernoulli with_mean_length(double mean_length);
};

/// The full binary tree of 2^depth leaves.
struct Balanced {
  std::int64_t depth = 0;
};

/// Uniform over the binary trees of `length` leaves.
struct FixedLength {
  std::int64_t length = 1;
};

using TreeLaw = std::variant<Bernoulli, Balanced, FixedLength>;

/// Refuses a law whose parameter is out of range.
void validate(const TreeLaw& law);

double mean_length(const TreeLaw& law);

/// Appends one tree in pre-order, 1 for a branching and 0 for a leaf, and returns its number of leaves.
std::size_t draw_shape(const TreeLaw& law, Stream& random, Buffer<std::uint8_t>& shape);

}  // namespace randlang
