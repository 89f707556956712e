#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "randlang/numeric/estimate.hpp"
#include "randlang/text/word_counts.hpp"

// Heaps' and Zipf's laws, fitted by least squares on log scales. A text too short for a fit is refused, with
// the reason.
//
// Each error joins, in quadrature, the noise of a text whose tokens are drawn independently and the scatter
// of the points about the line. Where words come in clusters, as in any book, it also takes in the scatter of
// the exponent between eight parts of the text, which does not fall with their length. The error is NaN if
// the parts are too short to tell.
namespace randlang {

/// Tokens or ranks, ends included.
struct FitRange {
  std::uint64_t first = 0, last = 0;
};

/// types = amplitude × tokens^exponent, or count = amplitude × rank^−exponent.
struct PowerLaw {
  Estimate exponent;
  double amplitude = 0;
  FitRange range;
};

/// The types among the first n tokens, at up to `points` values of n spaced evenly in log n.
Curve heaps_points(const WordCounts& words, FitRange range, int points = 50);

/// On 50 points; by default from token 1000 to the end. A range is cut at the end of the text.
PowerLaw fit_heaps(const WordCounts& words, std::optional<FitRange> range = std::nullopt);

/// d log types / d log tokens against tokens, each over a factor of 4, with its error.
Curve local_heaps_exponents(const WordCounts& words);

/// By default on ranks 10 to 1000, or on every rank below 30 types.
PowerLaw fit_zipf(const WordCounts& words, std::optional<FitRange> range = std::nullopt);

/// Two laws that meet at the best rank, from rank 10 to the last type seen twice. The points are spaced
/// evenly in log rank, so that the many rare words do not decide alone.
std::array<PowerLaw, 2> fit_two_zipf(const WordCounts& words);

}  // namespace randlang
