#pragma once

#include <cstdint>
#include <vector>

#include "randlang/numeric/random.hpp"
#include "weights/random_rows.hpp"

namespace randlang {

/// The counts, in no order and without zeros, of the rules met in `draws` exact draws from one row.
/// The cost follows the draws: a language's sampler would first build tables for millions of them.
std::vector<std::uint64_t> draw_rule_counts(const RandomRows& rows, Symbol head, std::uint64_t draws,
                                            Stream& random);

}  // namespace randlang
