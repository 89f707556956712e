#pragma once

#include <cstdint>
#include <optional>

#include "randlang/language/corpus.hpp"

// The temperatures of the random language that would use its rules as a treebank does.
namespace randlang {

/// A temperature with its 90% interval.
struct Temperature {
  /// Empty if the counts are as cold, or as warm, as the model can give. One end of the interval is then
  /// open.
  std::optional<double> value;
  double low = 0, high = 0;
  /// The N or T that was assumed.
  std::uint64_t size = 0;
  /// The Poisson–Dirichlet index of greatest likelihood, and the temperature that it gives uncalibrated.
  double index = 0, uncalibrated = 0;
};

struct Calibration {
  /// N or T. By default N is the number of symbols, and T is the vocabulary at which Eq 29 gives as many
  /// distinct words as there are.
  std::optional<std::uint64_t> size = std::nullopt;
  std::uint64_t seed = 0;
  int threads = 0;
};

/// The score of the Poisson–Dirichlet likelihood is compared with its distribution in random grammars of the
/// same size, whose heads are drawn from as often as the corpus's. Where heads have used much of their row,
/// that score no longer rises with the temperature, and the entropy of the counts takes its place.
/// Refused, with the reason, if the corpus is too small.
Temperature estimate_x(const Corpus& corpus, const Calibration& calibration = {});
Temperature estimate_y(const Corpus& corpus, const Calibration& calibration = {});

}  // namespace randlang
