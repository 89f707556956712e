#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "randlang/language/source.hpp"
#include "randlang/measure/curve.hpp"
#include "randlang/numeric/progress.hpp"

namespace randlang {

/// Results by name; docs/measurements.md lists them. The standard error of "energy" is "energy_error",
/// and "word_entropy_bias" is about how far that entropy from counts may lie from its limit.
/// NaN stands for a number that the corpus is too small to give.
struct Measurements {
  std::map<std::string, double> numbers;
  std::map<std::string, Curve> curves;
};

/// What to measure.
struct Selection {
  std::set<std::string> groups{"entropy", "energy", "rules", "words"};  ///< of catalogue()
  int block_length = 3;                                                 ///< the longest block
  int distance = 16;  ///< the furthest pair of words, or of nodes
  /// Count rules among exactly this many branchings, the first in pre-order.
  std::optional<std::uint64_t> branchings = std::nullopt;
  /// At most about this many rows are normalised. With more heads, entropies come from a random sample of
  /// the rules used, and their errors say so. 0 chooses 4096, or a hundredth of the words if that is more.
  std::uint64_t rows = 0;
};

/// Samples a corpus part by part and measures it; `request.derivations` is ignored, and `progress` counts
/// words. With `selection.branchings`, leave the request's size empty: the corpus then ends with the sentence
/// that holds that branching. Counts that cannot fit in memory are refused at once.
Measurements measure(const Source& source, const Request& request, const Selection& selection = {},
                     const Progress& progress = {});

/// Measures a corpus by its counts alone, as for a treebank: entropies are estimated from frequencies, and
/// there is no energy. Without derivations only the words are measured.
Measurements measure(const Corpus& corpus, const Selection& selection = {}, int threads = 0);

}  // namespace randlang
