#pragma once

#include <cstddef>
#include <vector>

#include "randlang/theory/row.hpp"

namespace randlang::theory {

/// The law of the probability P of the rule that a draw from a row picks, on the grid P = e^(−i step) for i
/// below `points`. What is missing from a total of 1 lies beyond the grid.
///
/// logit P of a given rule is taken to be normal, with the two parameters that make K E[P] = 1 and the
/// entropy exact. That is the exact law for K = 2, and in both the hot and the Poisson–Dirichlet limits.
std::vector<double> picked_rule_law(const Row& row, double step, std::size_t points);

/// The same with the deviation of X itself for that of logit P, as if every row had the same sum. Far faster.
std::vector<double> typical_rule_law(const Row& row, double step, std::size_t points);

}  // namespace randlang::theory
