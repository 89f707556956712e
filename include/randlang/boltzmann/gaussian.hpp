#pragma once

#include <cstdint>
#include <span>

#include "randlang/boltzmann/boltzmann.hpp"

namespace randlang {

/// A partition function that may be negative: Z = sign × e^log_abs.
struct SignedPartition {
  int sign = 0;
  double log_abs = 0;
  /// The relative error that cancellation left in Z, as seen between two sums that round differently.
  double error = 0;

  /// Refused outside the range of a double.
  double value() const;
};

/// A grammar of the Gaussian model. Its weights are normal, with the mean and variance of the lognormal ones:
/// M = a₁ (1 + d z) / N² with a₁ = e^(1 / 4 eps) and d² = e^(1 / 2 eps) − 1, and O likewise. The standard
/// normals z are those of Grammar::random. N is at most kMaxGlobalSymbols. It never changes.
class GaussianGrammar {
 public:
  explicit GaussianGrammar(const Ensemble& ensemble, int threads = 0);

  const Ensemble& ensemble() const { return ensemble_; }
  Symbol symbols() const { return ensemble_.N; }
  Symbol words() const { return ensemble_.T ? ensemble_.T : ensemble_.N; }

  /// M as (N, N, N), and O as (N, words()), the identity without a word layer. Refused if they overflow.
  Buffer<double> weights() const { return rules_.written_out(); }
  Buffer<double> word_weights() const { return words_.written_out(); }
  /// How many of the weights M and O are negative.
  std::size_t negative_weights() const;

  /// Z(G; m, l), as in partition.hpp.
  SignedPartition partition(const TreeLaw& trees, const Root& root, std::uint64_t sentences,
                            std::uint64_t tokens, int threads = 0) const;
  /// Z on a forest, given as in Corpus::shapes. It costs N³ for each branching.
  SignedPartition forest_partition(std::span<const std::uint8_t> shapes, const Root& root) const;

  /// The grammar that has these weights under the global measure. Refused if one is negative.
  Grammar grammar() const;

 private:
  /// The weights are e^log_scale times the values.
  struct Layer {
    Buffer<double> values;
    double log_scale = 0;

    Layer() = default;
    Layer(Buffer<double> normals, double eps, double width);
    Buffer<double> written_out() const;
    Buffer<double> logs() const;
  };

  template <class Sum>
  SignedPartition checked(const Root& root, const Sum& sum) const;

  Ensemble ensemble_;
  Grammar normals_;
  Layer rules_, words_;
};

}  // namespace randlang
