#pragma once

#include <optional>

#include "randlang/theory/row.hpp"

namespace randlang::theory {

/// The lognormal model under the global measure, for long sentences on Bernoulli trees:
/// (log Z)/l = log(4 p q) + g + o(log N). It comes from a counting argument of ours; see docs/replica.md.
struct QuenchedFreeEnergy {
  double g = 0;
  double annealed = 0;              ///< 1/(4 eps_d) + 1/(4 eps_s), which g equals until a layer freezes
  double alpha = 0, beta = 0;       ///< Minus the log probabilities of the X and the Y in use
  double gamma_d = 1, gamma_s = 1;  ///< Each layer's parameter of one-step breaking; below 1 if it is frozen
};

QuenchedFreeEnergy quenched_free_energy(const Row& hidden, const std::optional<Row>& surface);

}  // namespace randlang::theory
