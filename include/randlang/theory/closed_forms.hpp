#pragma once

#include <optional>
#include <vector>

#include "randlang/theory/row.hpp"

// The closed forms of arXiv 2606.28105, with the corrections of docs/corrections.md. All use the asymptotic
// cutoff. They are not limits of `spectrum`. Outside its range each throws OutOfRange.
namespace randlang::theory {

/// The critical regime is taken to start here. The paper draws no line.
inline constexpr double kMinCriticalA = 0.5;
/// Eq 25 is singular at min_scaling_G(), and is used from here up.
inline constexpr double kMinEntropyG = 100;

/// e^(3e/2) = 58.99, below which alpha does not exist.
double min_scaling_G();

/// The larger root of alpha = L log alpha, with L = (2/3) log G.
double scaling_alpha(double G);

/// The scaling regime, x_lo < x ≪ 1/8, in which everything is a function of G.
struct ScalingRegime {
  double G = 0, L = 0, alpha = 0;
  double beta = 0;  ///< The novelty exponent 2/(1 + alpha)
  double k_star = 0;
  double p_over_Na = 0;
  double printed_p_over_Na = 0;  ///< With the paper's alpha = L log L and its factor log(3/2k_*)
  double z_times_a = 0;
  double v = 0, F_z = 0, F_p = 0;
  std::optional<double> entropy_offset;  ///< H_d − ½ log a (Eq 25), from kMinEntropyG up
  double entropy_decay = 0;              ///< −½ log alpha (Eq 27)
  double slow_factor = 0;                ///< log log G − 2/log log G − log log log G
};
ScalingRegime scaling_regime(double G);

struct ScalingConstants {
  double G_min = 0, beta_c = 0, c0 = 0, C = 0, x_lo_prefactor = 0;
};
ScalingConstants scaling_constants();

/// Eq 25 as it stands, also next to its singularity.
double scaling_entropy_offset(double G);

/// ¼ log 8x: H_d up to a constant, for x ≤ 1/8 (Eq 26).
double leading_entropy(const Row& row);

/// x_lo (Eq 24), given n/N.
double saturation_onset(double uses_per_symbol);

/// The critical regime, for 1/2 ≤ a ≤ 1.
struct CriticalRegime {
  double k_star = 0, p_over_N = 0;
  double entropy = 0;  ///< H_d up to a constant (Eq 28)
};
CriticalRegime critical_regime(double a);

/// chi(x), for x ≥ 1/8: γ_1 tends to N^chi.
double chi(double x);

/// Both regimes of x > 1/8.
struct TransitionRegime {
  double chi = 0;
  double log_crossover = 0;            ///< log of the n at which n/N = N^(2 chi)
  bool all_distinct = false;           ///< n is below the crossover, and p = n
  std::optional<double> distinct;      ///< None past the crossover while G ≤ 1
  std::optional<double> log_z, log_v;  ///< Below the crossover only
  double hidden_entropy = 0;           ///< (1 − 1/(8x)) log N
  double printed_entropy = 0;          ///< The same with the paper's + ½
};
TransitionRegime transition_regime(const RowUsage& usage);

/// The z of a single tree, for G ≥ e^e.
double single_tree_z(double G);

/// p_k = N a e^(n/p) z^k/(k − a), with p = Σ p_k. For x ≤ 1/8, G ≥ e^e and a resulting p < N.
struct SingleTree {
  double z = 0, distinct = 0;
  std::vector<double> counts;
};
SingleTree single_tree(const RowUsage& usage);

/// E_d per branching, or the same per word.
double paper_energy(const Row& row);

/// H_d per child, or H_(s|d) per word: Eq 25 for x ≤ 1/8, and above it the transition form without its ½.
double paper_entropy(const Row& row);
double paper_entropy(const RowUsage& usage);

/// p or q by the closed form of the regime. A value above n is out of range.
double paper_distinct(const RowUsage& usage);

/// The distinct words among q distinct word rules (Eq 29), or the exponential form of it.
double heaps_words(double T, double q, bool exponential = false);

/// Zipf's exponent ζ, and that of the density of frequencies, if Heaps' law has one regime with exponent b.
struct ZipfExponents {
  double rank = 0, frequency = 0;
};
ZipfExponents zipf_exponents(double heaps_exponent);

/// constant − ½ log alpha(context/Na), in nats per token.
double code_length(double context, double Na, double constant = 0);

double bits_per_character(double nats_per_token, double characters_per_token);

}  // namespace randlang::theory
