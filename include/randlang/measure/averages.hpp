#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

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

/// mean_over_grammars, with the error widened so that two of them to either side hold the true mean 95 times
/// in 100: by Student's t, and for skewed values.
Estimate covering_mean(std::span<const double> values, std::span<const double> errors = {});

/// Whether a column says something of another one: NAME_error, NAME_bias, NAME_median, NAME_low or NAME_high.
bool is_companion(std::string_view column);

/// The ensemble's value and its error, NAME and NAME_error, from columns with one number for each grammar.
/// Both are NaN if any grammar lacks the number. They are also NaN if the mean rests on rare grammars, and
/// then NAME_low, NAME_median and NAME_high are the quartiles. docs/measurements.md gives the rules.
std::map<std::string, double> average(const std::map<std::string, std::span<const double>>& columns);

}  // namespace randlang
