#pragma once

#include <cstdint>
#include <span>

#include "randlang/numeric/estimate.hpp"

namespace randlang {

/// The seed of grammar number `replica` in an average. Replica 0 keeps the seed, and the replicas of
/// neighbouring seeds are unrelated.
std::uint64_t replica_seed(std::uint64_t seed, std::uint64_t replica);

/// The mean of one value from each grammar. Its error is the spread of the values, which includes their
/// sampling noise, but no less than the given sampling `errors` alone imply. One grammar keeps its own error.
Estimate mean_over_grammars(std::span<const double> values, std::span<const double> errors = {});

/// 1 − avg D⁴ / 3 (avg D²)², from each grammar's means of D² and D⁴, with a jackknife error.
/// NaN unless avg D² is positive.
Estimate binder(std::span<const double> second_moments, std::span<const double> fourth_moments);

}  // namespace randlang
