#pragma once

#include <cstdint>
#include <variant>

#include "randlang/numeric/memory.hpp"
#include "randlang/numeric/random.hpp"

namespace randlang {

/// The most words that a sampled sentence may have.
inline constexpr std::int64_t kMaxLength = std::int64_t{1} << 28;

/// Each node is a leaf with probability p_emit > 1/2, and otherwise branches. With limits, it is that law
/// given that the number of leaves lies between them. To change a field, make a new law.
struct Bernoulli {
  static constexpr std::int64_t kNoLimit = INT64_MAX;

  constexpr Bernoulli() = default;
  constexpr explicit Bernoulli(double p) : p_emit(p) {}
  /// Refuses a range that holds no tree.
  Bernoulli(double p, std::int64_t shortest, std::int64_t longest);
  static Bernoulli with_mean_length(double mean_length);

  bool limited() const { return min_length > 1 || max_length != kNoLimit; }

  double p_emit = 15.0 / 29.0;
  std::int64_t min_length = 1, max_length = kNoLimit;

  /// What the limits imply.
  struct Range {
    double log_probability = 0;  ///< under the plain law
    double first_share = 0;      ///< the probability of its first length, given the range
    double mean = 0;
  } range;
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

/// Whether it is a Bernoulli law with limits.
bool is_limited(const TreeLaw& law);

/// The law if its nodes branch independently, and otherwise null.
const Bernoulli* plain_bernoulli(const TreeLaw& law);

/// Whether the law has trees of this many leaves.
bool has_length(const TreeLaw& law, std::size_t length);

/// The log probability of any one of the law's trees with this many leaves; −∞ if it has none.
double log_tree_probability(const TreeLaw& law, std::size_t length);

/// The log probability that `leaves`, with those of `trees` trees of the plain law, lie within the limits.
double log_within_limits(const Bernoulli& law, std::int64_t leaves, std::int64_t trees);

/// Appends one tree in pre-order, 1 for a branching and 0 for a leaf, and returns its number of leaves.
std::size_t draw_shape(const TreeLaw& law, Stream& random, Buffer<std::uint8_t>& shape);

}  // namespace randlang
