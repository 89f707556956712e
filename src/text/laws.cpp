#include "randlang/text/laws.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "randlang/numeric/error.hpp"
#include "text/regression.hpp"

namespace randlang {
namespace {

using Column = Regression::Column;

constexpr FitRange kHeapsRange{1000, std::numeric_limits<std::uint64_t>::max()};
constexpr FitRange kZipfRange{10, 1000};
constexpr std::uint64_t kFewestTokens = 100, kSmallVocabulary = 30, kLeastTopCount = 5;

Column log_spaced(FitRange range, int points) {
  const auto first = static_cast<double>(range.first), last = static_cast<double>(range.last);
  Column marks;
  for (int i = 0; i < points; ++i)
    marks.push_back(std::round(first * std::pow(last / first, i / (points - 1.0))));
  marks.erase(std::ranges::unique(marks).begin(), marks.end());
  return marks;
}

Column logs(Column values) {
  for (double& value : values) value = std::log(value);
  return values;
}

FitRange cut_at(FitRange range, std::uint64_t end) {
  require(range.first >= 1 && range.first < range.last, "a fit range must rise from 1 or more");
  return {range.first, std::min(range.last, end)};
}

PowerLaw heaps_law(const Tally& words, FitRange range, int points) {
  const Curve curve = heaps_points(words, range, points);
  const Regression line({Column(curve.x.size(), 1), logs(curve.x)}, logs(curve.y));
  const double exponent = line.coefficients[1];
  // Types are a running count: for independent tokens, cov(V(s), V(t)) = V(s + t) − V(t) when s ≤ t.
  const Column& weights = line.weights[1];
  double variance = 0;
  for (std::size_t t = 0; t < weights.size(); ++t) {
    for (std::size_t s = 0; s <= t; ++s) {
      const double covariance = std::pow(1 + curve.x[s] / curve.x[t], exponent) - 1;
      variance += (s == t ? 1 : 2) * weights[s] * weights[t] * covariance / curve.y[s];
    }
  }
  const double error = std::sqrt(std::max(variance, 0.0) + line.scatter() * line.unit_variances[1]);
  return {{exponent, error}, std::exp(line.coefficients[0]), range};
}

Column counts_at(std::span<const std::uint64_t> counts, Column ranks) {
  for (double& rank : ranks) rank = static_cast<double>(counts[static_cast<std::size_t>(rank) - 1]);
  return ranks;
}

/// Minus coefficient j of a fit to log counts, each of which has the variance 1/count.
Estimate falling_slope(const Regression& line, std::size_t j, const Column& counts) {
  double variance = line.scatter() * line.unit_variances[j];
  for (std::size_t i = 0; i < counts.size(); ++i) variance += std::pow(line.weights[j][i], 2) / counts[i];
  return {-line.coefficients[j], std::sqrt(variance)};
}

}  // namespace

Curve heaps_points(const Tally& words, FitRange range, int points) {
  require(range.first >= 1 && range.first <= range.last && range.last <= words.total() && points > 1,
          "the points of a Heaps curve must lie within the text");
  Curve curve;
  for (const double n : log_spaced(range, points)) {
    curve.add(n, static_cast<double>(words.distinct_after(static_cast<std::uint64_t>(n))));
  }
  return curve;
}

PowerLaw fit_heaps(const Tally& words, std::optional<FitRange> given) {
  const FitRange range = cut_at(given.value_or(kHeapsRange), words.total());
  require(words.total() >= kFewestTokens && words.total() / 2 >= range.first,
          "too short: the fit starts at token ", range.first, " and needs at least ",
          std::max(2 * range.first, kFewestTokens), " tokens");
  require(range.last - range.first >= 2, "the range holds fewer than 3 points");
  return heaps_law(words, range, 50);
}

Curve local_heaps_exponents(const Tally& words) {
  Curve curve;
  std::vector<std::uint64_t> centres = log_marks(words.total() / 2);
  std::erase_if(centres, [](std::uint64_t n) { return n < kFewestTokens; });
  for (const std::uint64_t n : centres) {
    const Estimate exponent = heaps_law(words, {n / 2, 2 * n}, 9).exponent;
    curve.add(static_cast<double>(n), exponent.value);
    curve.error.push_back(exponent.error);
  }
  return curve;
}

PowerLaw fit_zipf(std::span<const std::uint64_t> counts, std::optional<FitRange> given) {
  const FitRange usual = counts.size() < kSmallVocabulary ? FitRange{1, kSmallVocabulary} : kZipfRange;
  const FitRange range = cut_at(given.value_or(usual), counts.size());
  require(std::accumulate(counts.begin(), counts.end(), std::uint64_t{0}) >= kFewestTokens,
          "too short: the fit needs at least ", kFewestTokens, " tokens");
  require(range.last >= range.first + 2, "too few types: the fit needs 3 from rank ", range.first, " on");
  require(given || counts[range.first - 1] >= kLeastTopCount, "too short: the type of rank ", range.first,
          " occurs fewer than ", kLeastTopCount, " times");
  Column ranks(range.last - range.first + 1);
  std::iota(ranks.begin(), ranks.end(), static_cast<double>(range.first));
  const Column seen = counts_at(counts, ranks);
  const Regression line({Column(ranks.size(), 1), logs(ranks)}, logs(seen));
  return {falling_slope(line, 1, seen), std::exp(line.coefficients[0]), range};
}

std::array<PowerLaw, 2> fit_two_zipf(std::span<const std::uint64_t> counts) {
  constexpr std::uint64_t kFewestRanks = 300;
  constexpr int kPoints = 100, kMargin = 10;
  const auto repeated = std::ranges::partition_point(counts, [](std::uint64_t count) { return count > 1; });
  const FitRange range{kZipfRange.first, static_cast<std::uint64_t>(repeated - counts.begin())};
  require(range.last >= kFewestRanks, "too short: two regimes need ", kFewestRanks,
          " types that occur twice");
  const Column ranks = log_spaced(range, kPoints), seen = counts_at(counts, ranks);
  const auto broken_at = [&](double rank) {
    Column before, after;
    for (const double r : ranks) {
      before.push_back(std::min(std::log(r / rank), 0.0));
      after.push_back(std::max(std::log(r / rank), 0.0));
    }
    return Regression({Column(ranks.size(), 1), before, after}, logs(seen));
  };
  const std::span inner = std::span(ranks).subspan(kMargin, ranks.size() - 2 * kMargin);
  const double rank = std::ranges::min(inner, {}, [&](double r) { return broken_at(r).squares; });
  const Regression lines = broken_at(rank);
  const auto law = [&](std::size_t j, FitRange part) -> PowerLaw {
    const Estimate exponent = falling_slope(lines, j, seen);
    return {exponent, std::exp(lines.coefficients[0]) * std::pow(rank, exponent.value), part};
  };
  const auto meeting = static_cast<std::uint64_t>(rank);
  return {law(1, {range.first, meeting}), law(2, {meeting, range.last})};
}

}  // namespace randlang
