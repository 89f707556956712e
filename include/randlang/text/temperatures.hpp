#pragma once

#include <cstdint>
#include <optional>

#include "randlang/language/corpus.hpp"

// The temperatures of the random language that is likeliest to use its rules as a treebank does.
namespace randlang {

/// A temperature with its 90% interval.
struct Temperature {
  /// Empty if the counts are as cold, or as warm, as the model can give. One end of the interval is then
  /// open.
  std::optional<double> value;
  double low = 0, high = 0;
  /// The N or T that was assumed.
  std::uint64_t size = 0;
  /// The Poisson–Dirichlet index of greatest likelihood, and the temperature that it would give by itself.
  double index = 0, uncalibrated = 0;
};

/// The peak of the exact likelihood of the counts, and the interval of its ratio. Refused, with the reason,
/// if the corpus is too small. By default N is the number of symbols.
Temperature estimate_x(const Corpus& corpus, std::optional<std::uint64_t> N = std::nullopt, int threads = 0);

/// By default T is the vocabulary at which Eq 29 gives as many distinct words as there are.
Temperature estimate_y(const Corpus& corpus, std::optional<std::uint64_t> T = std::nullopt, int threads = 0);

}  // namespace randlang
