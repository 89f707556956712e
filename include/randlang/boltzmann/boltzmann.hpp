#pragma once

// A language as a Boltzmann weight. On a given tree a derivation weighs r[root] Π M Π O, where r is the
// root's law. Under the global measure M = e^X / N² and O = e^Y / T; under the local one each row is
// normalised. Without a word layer O is the identity.

#include <cstdint>
#include <span>

#include "randlang/language/language.hpp"

namespace randlang {

/// The most hidden symbols for the global measure and for partition functions, which write the grammar out.
inline constexpr Symbol kMaxGlobalSymbols = 1024;

/// A derivation has energy E = −Σ (log M + h) − Σ (log O + k), and weight r[root] e^(−β E).
struct Bias {
  double beta = 1;
  std::span<const double> h = {};  ///< (N, N, N), or empty for none
  std::span<const double> k = {};  ///< (N, words), or empty for none
};

/// The language under the global measure with the weights (M e^h)^β and (O e^k)^β. Missing rules stay so.
Language tilted(const Language& language, const Bias& bias);

/// Exact totals over the derivations on a forest.
struct Thermodynamics {
  std::size_t sentences = 0, tokens = 0;
  double log_partition = 0;
  Buffer<double> tree_log_partitions;  ///< of each tree

  double energy = 0;  ///< ⟨E⟩, the sum of the next two
  double hidden_energy = 0, word_energy = 0;

  double entropy = 0;         ///< −Σ P log P, the sum of the next three; β⟨E⟩ + log Z for a fixed root
  double root_entropy = 0;    ///< of the roots
  double hidden_entropy = 0;  ///< of the other hidden symbols, given the roots
  double word_entropy = 0;    ///< of the words, given the hidden symbols

  Buffer<double> usage;       ///< ⟨π⟩, (N, N, N)
  Buffer<double> word_usage;  ///< ⟨ρ⟩, (N, words)
  Buffer<double> root_usage;  ///< how many trees have each symbol at the root
};

/// `shapes` holds trees end to end in pre-order, as Corpus::shapes does. A tree without a derivation is
/// refused.
Thermodynamics thermodynamics(const Language& language, std::span<const std::uint8_t> shapes,
                              const Bias& bias = {}, int threads = 0);

}  // namespace randlang
