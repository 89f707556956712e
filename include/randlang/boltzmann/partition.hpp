#pragma once

// Z(G; m, l): the weight of all derivations of m sentences with l words in all, each tree counted with its
// probability under the tree law. boltzmann.hpp defines the weights.

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "randlang/boltzmann/boltzmann.hpp"
#include "randlang/language/rule_language.hpp"

namespace randlang {

/// The most branchings in an exact sum over tree shapes, whose cost grows as their square.
inline constexpr std::uint64_t kMaxExactBranchings = 100'000;

/// The exact log Z(G; m, l); −∞ if missing rules leave no derivation. A size that the tree law cannot give is
/// refused. Under the local measure Z is the probability that m sentences have l words.
double log_partition(const Language& language, std::uint64_t sentences, std::uint64_t tokens,
                     int threads = 0);

/// The saddle point of Z(G; m, l) on Bernoulli trees, in the gauge η = 1. With g = √(p q), h = √(p / q) / 2:
///
///     L_a = g ξ O_a + g η Σ M_abc L_b L_c           l = ξ Σ O_a H_a,   m = 2 h ζ Σ r_a L_a
///     H_a = 2 g h ζ r_a + g η Σ (M_a'ac + M_a'ca) H_a' L_c
///
/// Everything that can leave the range of a double is a log. A symbol that is in no derivation has L = H = 0.
class SaddlePoint {
 public:
  /// Refused unless l / m lies above the shortest sentence and within reach of the longest.
  SaddlePoint(const Language& language, std::uint64_t sentences, std::uint64_t tokens);

  std::uint64_t sentences, tokens;
  double log_partition;  ///< log Z_SP

  std::vector<double> log_L, log_H;
  double log_xi, log_zeta, log_eta = 0;
  /// Free of the gauge: y = g η L and u = g² ξ η, with y_a = u O_a + Σ M_abc y_b y_c.
  std::vector<double> log_y;
  double log_u;

  /// The mean number of nodes with each symbol in a sentence, H_a L_a / (g m).
  std::vector<double> nodes;
  /// The share of the words that lies in sentences too rare and too long for double precision to place u.
  /// It is 0 unless the grammar is cold or l / m is large.
  double condensate = 0;
  /// σ² = d(l / m) / d log u, the variance of a sentence's length. Empty if the condensate passes 1e-4.
  std::optional<double> variance;
  /// log Z − log Z_SP up to O(1 / m): −½ log(2π m σ²), plus log d if lengths come in steps of d, and −∞ if l
  /// falls between those steps. Empty with the variance.
  std::optional<double> gaussian_correction;

  /// ⟨π⟩ as (N, N, N) and ⟨ρ⟩ as (N, words), for the whole corpus.
  Buffer<double> usage() const;
  Buffer<double> word_usage() const;

  /// The normalised grammar: a → b c with probability M_abc y_b y_c / y_a, and a → B with u O_aB / y_a.
  /// Symbols and words keep their numbers. A root that is not fixed gets a start symbol, number N, above it.
  RuleLanguage language() const;

 private:
  struct Rules;
  std::shared_ptr<const Rules> rules_;
};

}  // namespace randlang
