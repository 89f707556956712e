#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace randlang {

/// For sums over a grammar: wider than double in both range and precision on x86-64 and on ARM under Linux.
using Extended = long double;

/// One entry of a sparse matrix. Entries at the same place add up.
struct Link {
  std::uint32_t from, to;
  Extended weight;
};

/// I + M + M² + … for a sparse matrix M ≥ 0, such as that of a grammar's left corners. It works one strongly
/// connected component at a time, by sparse elimination or, where that would fill in, by iteration between
/// bounds. Any thread may use it.
class Closure {
 public:
  Closure(std::size_t size, std::span<const Link> links);

  /// Replaces b ≥ 0 by the least x with x[from] = b[from] + Σ weight · x[to].
  /// Entries whose series diverges, or is within rounding of doing so, become +∞.
  void apply(std::span<Extended> values) const;

 private:
  struct Blocks;
  std::shared_ptr<const Blocks> blocks_;
};

}  // namespace randlang
