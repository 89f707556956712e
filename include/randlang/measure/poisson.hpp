#pragma once

// The Poisson formulas: in n draws, an item of share r appears a Poisson number of times, with mean n r.

#include <span>

#include "randlang/measure/measure.hpp"

namespace randlang {

/// Predicted spectra run from k = 1 to this.
inline constexpr int kPoissonTerms = 50;

/// Σ (1 − e^(−n r)) at n = log_marks, and last at `n` itself.
Curve poisson_growth(std::span<const double> shares, double n, int threads = 0);

/// Σ e^(−n r) (n r)^k / k! against k.
Curve poisson_spectrum(std::span<const double> shares, double n, int threads = 0);

/// Both formulas for the rules of any source, at any N. The shares are too many to list, so the sums are
/// estimated from the counts in eight corpora, each at least 16 times as long as n. Gives "distinct_rules"
/// and "rule_spectrum" with their errors.
Measurements poisson_rules(const Source& source, std::uint64_t n, std::uint64_t seed = 0, int threads = 0);

}  // namespace randlang
