#pragma once

// Write 1/S^n, for the sum S of a row, as a Gamma integral over t = e^s. The weights then decouple, and a
// sequence of n uses in which p different rules occur has the probability
//
//     P = (1/Γ(n)) ∫ ds psi_0(s)^(K − p) Π psi_k(s),        psi_k(s) = E exp(k u − e^u),   u = s + X.
//
// Every factor is log-concave, in u and in s. So each integrand is smooth with one peak, and the trapezoid
// rule, with steps that scale with the peak, converges exponentially at a cost that does not grow with K or
// n.

#include <span>

#include "randlang/theory/evidence.hpp"

namespace randlang::theory {

/// log psi_k, less k log k − k, for any real k > 0. X has the deviation sigma.
double log_used(double k, double s, double sigma);

/// log psi_0, precise enough to be multiplied by a huge K.
double log_unused(double s, double sigma);

/// One of those logs, with two means under the integrand of psi_k. Here v = u − log max(k, 1).
struct RuleFactor {
  double log;
  double rate;    ///< of e^v
  double tilted;  ///< of v e^v
};
RuleFactor rule_factor(double k, double s, double sigma);

/// What log P has besides the integral of these factors: Σ (k log k − k) − log Γ(n).
double log_prefactor(std::span<const Repeats> repeats);

}  // namespace randlang::theory
