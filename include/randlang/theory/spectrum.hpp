#pragma once

#include <span>
#include <string>
#include <vector>

#include "randlang/theory/row.hpp"

// The semi-annealed theory of one layer. For the surface read q for p, and words for branchings.
namespace randlang::theory {

/// The weight of all derivations that share one rule spectrum (Eq 14 to 17 and 21), in logs.
struct PatternWeight {
  double distinct = 0, uses = 0;
  double entropy = 0;     ///< S = log Omega_D + p log(N K) − Σ log p_k!
  double energy = 0;      ///< Ê = −Σ p_k log g_k
  double log_weight = 0;  ///< S − Ê
  double leading = 0;     ///< p log N + n √(2/x) log N: all that counts as N grows, for x < 1/8
};

/// `counts` holds p_1, p_2, ... With Stirling's p_k! the log weight is the Phi that `spectrum` maximises.
PatternWeight pattern_weight(const Row& row, double N, std::span<const double> counts, bool stirling = false);

/// The pattern of greatest weight (Eq 22 and 23), and its thermodynamics at β = 1.
struct Spectrum {
  double distinct = 0;         ///< p
  std::vector<double> counts;  ///< p_1, p_2, ... until the rest is lost in rounding
  std::string branch;          ///< "below", "pinned" or "above": p against N
  double log_z = 0, log_v = 0;
  double multiplier = 0;       ///< ñ = X_* − log z
  double piles = 0;            ///< m_c = p/N
  double log_weight = 0;       ///< Phi
  double free_energy = 0;      ///< −(log Z)/n = log K − Phi/n
  double mean_log_weight = 0;  ///< <X>
  double energy = 0;           ///< log K − <X>
  double entropy = 0;          ///< Phi/n − <X>: 2 H_d, or H_(s|d)
  double hidden_entropy = 0;   ///< Half of it
  bool crowded = false;        ///< p > 0.1 N K, where the theory's p ≪ N K fails
};

/// Needs n > 1. `printed` takes v as the paper prints it, with a logarithm for the digamma difference.
Spectrum spectrum(const RowUsage& usage, bool printed = false);

}  // namespace randlang::theory
