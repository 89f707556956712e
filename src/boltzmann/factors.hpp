#pragma once

#include <span>
#include <vector>

#include "randlang/boltzmann/boltzmann.hpp"

namespace randlang::boltzmann {

/// The factors of a derivation's weight, written out as logs.
struct Factors {
  /// Refused past kMaxGlobalSymbols.
  Factors(const Language& language, int threads);

  /// Adds the fields and multiplies by β.
  void tilt(const Bias& bias);

  std::span<const double> word_row(std::size_t a) const { return {&words[a * T], T}; }
  /// log O_a = log Σ_B O_aB.
  Buffer<double> emissions() const;

  std::size_t N, T;
  Buffer<double> rules;  ///< log M, (N, N, N)
  Buffer<double> words;  ///< log O, (N, T)
  Buffer<double> root;   ///< log r
};

/// log r.
Buffer<double> log_root(const Language& language);

/// Refuses a grammar that is too large to write out.
void require_writable(std::size_t N, std::size_t T);

/// The grammar whose weights under the global measure are these log M and log O. Empty `words`: no word
/// layer.
Grammar global_grammar(std::size_t N, Buffer<double> rules, Buffer<double> words);

/// Splits trees in pre-order, refusing anything else.
std::vector<std::span<const std::uint8_t>> split_trees(std::span<const std::uint8_t> shapes);

}  // namespace randlang::boltzmann
