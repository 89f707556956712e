#pragma once

#include <span>

#include "randlang/theory/row.hpp"

namespace randlang::theory {

/// The log probability, averaged over the ensemble under the local measure, of one sequence of a head's rules
/// in which they occur `counts` times. Zeros stand for unused rules and may be left out. At most 1e12 uses in
/// all. The cost grows only with the number of different counts. The formula is ours.
double log_evidence(const Row& row, std::span<const double> counts);

}  // namespace randlang::theory
