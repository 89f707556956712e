#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "randlang/measure/tally.hpp"
#include "randlang/numeric/estimate.hpp"

// Heaps' and Zipf's laws, fitted by least squares on log scales. Each error joins, in quadrature, the noise
// of a text whose tokens are drawn independently and the scatter of the points about the line.
// A text too short for a fit is refused, with the reason.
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
Curve heaps_points(const Tally& words, FitRange range, int points = 50);

/// On 50 points; by default from token 1000 to the end. A range is cut at the end of the text.
PowerLaw fit_heaps(const Tally& words, std::optional<FitRange> range = std::nullopt);

/// d log types / d log tokens against tokens, each over a factor of 4, with its error.
Curve local_heaps_exponents(const Tally& words);

/// `counts` are in falling order. By default on ranks 10 to 1000, or on every rank below 30 types.
PowerLaw fit_zipf(std::span<const std::uint64_t> counts, std::optional<FitRange> range = std::nullopt);

/// Two laws that meet at the best rank, from rank 10 to the last type seen twice. The points are spaced
/// evenly in log rank, so that the many rare words do not decide alone. The errors take the meeting rank as
/// known.
std::array<PowerLaw, 2> fit_two_zipf(std::span<const std::uint64_t> counts);

}  // namespace randlang
