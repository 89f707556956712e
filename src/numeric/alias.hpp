#pragma once

#include <cstdint>
#include <span>

#include "randlang/numeric/memory.hpp"
#include "randlang/numeric/random.hpp"

namespace randlang {

/// Walker's alias method. Slot i of n is chosen uniformly; it yields i with probability keep[i], and
/// otherwise alias[i]. `keep` holds the weights on entry: not negative, not all zero. A zero weight is never
/// yielded. `work` is scratch memory.
void build_alias(std::span<double> keep, std::span<std::uint32_t> alias, Buffer<std::uint32_t>& work);

/// Draws an index in proportion to its weight, in constant time.
class AliasTable {
 public:
  explicit AliasTable(std::span<const double> weights);

  std::uint32_t draw(Stream& random) const {
    const auto slot = static_cast<std::uint32_t>(random.below(keep_.size()));
    return random.uniform() < keep_[slot] ? slot : alias_[slot];
  }

 private:
  Buffer<double> keep_;
  Buffer<std::uint32_t> alias_;
};

}  // namespace randlang
