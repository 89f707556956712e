#pragma once

// Sums over derivations in logs, for weights of either sign.

#include <cmath>
#include <cstdint>
#include <span>

#include "boltzmann/messages.hpp"

namespace randlang::boltzmann {

/// sign × e^log.
struct Signed {
  double log, sign;
};

inline Signed operator*(Signed x, Signed y) { return {x.log + y.log, x.sign * y.sign}; }

/// value × e^log_scale.
inline Signed signed_log(double value, double log_scale) {
  return {std::log(std::abs(value)) + log_scale, value < 0 ? -1.0 : 1.0};
}

struct SignedView {
  const double* log;
  const double* sign;
};

/// Numbers of either sign; they start as 0.
struct SignedArray {
  explicit SignedArray(std::size_t size = 0);
  /// Positive numbers, from their logs.
  explicit SignedArray(Buffer<double> logs) : log(std::move(logs)), sign(log.size(), 1.0) {}

  std::size_t size() const { return log.size(); }
  Signed operator[](std::size_t i) const { return {log[i], sign[i]}; }
  SignedView from(std::size_t i) const { return {&log[i], &sign[i]}; }
  void set(std::size_t i, Signed value) {
    log[i] = value.log;
    sign[i] = value.sign;
  }

  Buffer<double> log, sign;
};

/// M as (N, N, N), O_a = Σ_B O_aB, and the root's law.
struct SignedWeights {
  SignedArray rules, emissions, root;
};

/// Refuses a corpus that the tree law cannot give, or that is too long for an exact sum.
void require_corpus(const TreeLaw& law, std::uint64_t sentences, std::uint64_t tokens);

/// Z(G; m, l), for a size that has passed require_corpus.
Signed corpus_sum(const SignedWeights& weights, const TreeLaw& law, std::uint64_t sentences,
                  std::uint64_t tokens, int threads);

/// Z on one tree, given in pre-order.
Signed tree_sum(const SignedWeights& weights, std::span<const std::uint8_t> shape);

RANDLANG_KERNEL(Signed, signed_dot_kernel, (SignedView x, SignedView y, std::size_t count));

/// out[b, c] = Σ_j factors[j] rows[j, b] rows[last − j, c], over the plain numbers; `out` is (N, rows.width).
RANDLANG_KERNEL(void, splits_kernel,
                (const ScaledRows& rows, std::size_t N, std::size_t last, std::span<const double> factors,
                 double* out));

}  // namespace randlang::boltzmann
