#pragma once

#include "randlang/theory/row.hpp"

namespace randlang::theory {

/// Averages over the ensemble for one row with sum S and probabilities P = e^X / S.
struct RowAverage {
  double mean_log_sum = 0;     ///< log S
  double mean_log_weight = 0;  ///< Σ P X
  double participation = 0;    ///< Σ P²
  double entropy = 0;          ///< −Σ P log P
  double hidden_entropy = 0;   ///< Half the entropy: H_d, for a hidden row
  double energy = 0;           ///< log K − Σ P X
};

/// Exact at every size and temperature, to about eleven digits.
RowAverage row_average(const Row& row);

/// The Poisson–Dirichlet law that a cold row tends to.
struct FrozenLimit {
  double index = 0;  ///< a, which is also the growth exponent of the distinct rules
  double participation = 0;
  double entropy = 0;
  double hidden_entropy = 0;
};

/// Needs a < 1.
FrozenLimit frozen_limit(const Row& row);

/// Distinct rules in that limit, if every head is used n/N ≥ 1 times.
double frozen_distinct(const RowUsage& usage);

}  // namespace randlang::theory
