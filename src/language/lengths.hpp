#pragma once

#include "randlang/language/trees.hpp"

namespace randlang {

/// The event that a forest of plain Bernoulli trees has from `least` to `most` leaves in all.
Bernoulli::Range forest_range(double p_emit, std::int64_t trees, std::int64_t least, std::int64_t most);

/// A length from a law with limits, in as many steps as it exceeds min_length.
std::int64_t draw_length(const Bernoulli& law, Stream& random);

}  // namespace randlang
