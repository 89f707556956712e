#pragma once

#include <compare>
#include <span>
#include <vector>

#include "randlang/theory/row.hpp"

namespace randlang::theory {

/// So many `rules` of a head have been used so many times each. A list of these is in order of `uses`.
struct Repeats {
  double uses = 0, rules = 0;
  auto operator<=>(const Repeats&) const = default;
};

/// From a count for each rule. Zeros stand for unused rules and may be left out. At most 1e12 uses in all.
std::vector<Repeats> repeats_of(const Row& row, std::span<const double> counts);

/// All the uses, n, and all the rules, p.
Repeats totals(std::span<const Repeats> repeats);

/// The log probability, averaged over the ensemble under the local measure, of one sequence of a head's rules
/// in which they occur `counts` times. The cost grows only with the number of different counts. The formula
/// is ours. For many heads, Learner is far faster.
double log_evidence(const Row& row, std::span<const double> counts);

}  // namespace randlang::theory
