#include "randlang/text/laws.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "randlang/numeric/error.hpp"
#include "randlang/numeric/fits.hpp"

namespace randlang {
namespace {

using Column = LeastSquares::Column;

constexpr FitRange kHeapsRange{1000, std::numeric_limits<std::uint64_t>::max()};
constexpr FitRange kZipfRange{10, 1000};
constexpr std::uint64_t kFewestTokens = 100, kSmallVocabulary = 30, kLeastTopCount = 5;
constexpr std::uint64_t kParts = 8, kFewestRanks = 300;
constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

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

PowerLaw heaps_law(const WordCounts& words, FitRange range, int points) {
  const Curve curve = heaps_points(words, range, points);
  const LeastSquares line({Column(curve.x.size(), 1), logs(curve.x)}, logs(curve.y));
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
Estimate falling_slope(const LeastSquares& line, std::size_t j, const Column& counts) {
  double variance = line.scatter() * line.unit_variances[j];
  for (std::size_t i = 0; i < counts.size(); ++i) variance += std::pow(line.weights[j][i], 2) / counts[i];
  return {-line.coefficients[j], std::sqrt(variance)};
}

PowerLaw zipf_law(std::span<const std::uint64_t> counts, FitRange range) {
  Column ranks(range.last - range.first + 1);
  std::iota(ranks.begin(), ranks.end(), static_cast<double>(range.first));
  const Column seen = counts_at(counts, ranks);
  const LeastSquares line({Column(ranks.size(), 1), logs(ranks)}, logs(seen));
  return {falling_slope(line, 1, seen), std::exp(line.coefficients[0]), range};
}

/// Nothing if too few types occur twice.
std::optional<std::array<PowerLaw, 2>> two_zipf_laws(std::span<const std::uint64_t> counts) {
  constexpr int kPoints = 100, kMargin = 10;
  const auto repeated = std::ranges::partition_point(counts, [](std::uint64_t count) { return count > 1; });
  const FitRange range{kZipfRange.first, static_cast<std::uint64_t>(repeated - counts.begin())};
  if (range.last < kFewestRanks) return std::nullopt;
  const Column ranks = log_spaced(range, kPoints), seen = counts_at(counts, ranks);
  const Column log_ranks = logs(ranks), log_seen = logs(seen);
  const auto broken_at = [&](double rank) {
    Column before, after;
    for (const double log_rank : log_ranks) {
      before.push_back(std::min(log_rank - std::log(rank), 0.0));
      after.push_back(std::max(log_rank - std::log(rank), 0.0));
    }
    return LeastSquares({Column(ranks.size(), 1), before, after}, log_seen);
  };
  Column squares;
  for (std::size_t i = kMargin; i + kMargin < ranks.size(); ++i)
    squares.push_back(broken_at(ranks[i]).squares);
  const double rank = ranks[kMargin + (std::ranges::min_element(squares) - squares.begin())];
  const LeastSquares lines = broken_at(rank);
  const auto law = [&](std::size_t j, FitRange part) -> PowerLaw {
    const Estimate exponent = falling_slope(lines, j, seen);
    return {exponent, std::exp(lines.coefficients[0]) * std::pow(rank, exponent.value), part};
  };
  const auto meeting = static_cast<std::uint64_t>(rank);
  return std::array{law(1, {range.first, meeting}), law(2, {meeting, range.last})};
}

/// The opening of a text in equal parts, which show how much an exponent varies along it.
struct Parts {
  explicit Parts(const WordCounts& words) : each(words.parts(kParts)) {
    std::vector<std::uint32_t> counts(std::min(words.types(), words.opening().size()));
    for (const Symbol type : words.opening()) ++counts.at(type);
    double missing = 0, variance = 0;
    for (const std::uint32_t count : counts) {
      const double present = 1 - std::pow(1 - 1.0 / kParts, count);
      missing += kParts * present;
      variance += count > 1 ? kParts * present * (1 - present) : 0;
    }
    for (const WordCounts& part : each) missing -= static_cast<double>(part.types());
    clustered = missing > std::sqrt(variance);
  }

  PowerLaw widen(PowerLaw law, const std::vector<Estimate>& exponents) const {
    double mean = 0, variance = 0;
    for (const Estimate& exponent : exponents) mean += exponent.value / kParts;
    for (const Estimate& exponent : exponents) variance += std::pow(exponent.value - mean, 2) / (kParts - 1);
    if (each[0].tokens() < kFewestTokens || (clustered && exponents.size() < kParts)) variance = kUnknown;
    if (clustered || std::isnan(variance))
      law.exponent.error = std::hypot(law.exponent.error, std::sqrt(variance));
    return law;
  }

  std::vector<WordCounts> each;
  /// Whether the parts hold fewer types than those of the same tokens, shuffled, would.
  bool clustered = false;
};

PowerLaw widened_heaps(const WordCounts& words, const Parts& parts, FitRange range, int points) {
  // A range that a part does not hold is moved down, in proportion.
  const std::uint64_t last = std::min(range.last, parts.each[0].tokens());
  const double shrunk =
      static_cast<double>(range.first) / static_cast<double>(range.last) * static_cast<double>(last);
  const auto first = range.first <= last / 2 ? range.first : static_cast<std::uint64_t>(shrunk);
  std::vector<Estimate> exponents;
  for (const WordCounts& part : parts.each) {
    if (first > 0 && last > first + 1) exponents.push_back(heaps_law(part, {first, last}, points).exponent);
  }
  return parts.widen(heaps_law(words, range, points), exponents);
}

}  // namespace

Curve heaps_points(const WordCounts& words, FitRange range, int points) {
  require(range.first >= 1 && range.first <= range.last && range.last <= words.tokens() && points > 1,
          "the points of a Heaps curve must lie within the text");
  Curve curve;
  for (const double n : log_spaced(range, points)) {
    curve.add(n, static_cast<double>(words.types_after(static_cast<std::uint64_t>(n))));
  }
  return curve;
}

PowerLaw fit_heaps(const WordCounts& words, std::optional<FitRange> given) {
  require(words.has_order(), "a list of counts does not tell the order of the words");
  const FitRange range = cut_at(given.value_or(kHeapsRange), words.tokens());
  require(words.tokens() >= kFewestTokens && words.tokens() / 2 >= range.first,
          "too short: the fit starts at token ", range.first, " and needs at least ",
          std::max(2 * range.first, kFewestTokens), " tokens");
  require(range.last - range.first >= 2, "the range holds fewer than 3 points");
  return widened_heaps(words, Parts(words), range, 50);
}

Curve local_heaps_exponents(const WordCounts& words) {
  Curve curve;
  std::vector<std::uint64_t> centres = log_marks(words.has_order() ? words.tokens() / 2 : 0);
  const Parts parts(words);
  std::erase_if(centres, [](std::uint64_t n) { return n < kFewestTokens; });
  for (const std::uint64_t n : centres) {
    const Estimate exponent = widened_heaps(words, parts, {n / 2, 2 * n}, 9).exponent;
    curve.add(static_cast<double>(n), exponent.value);
    curve.error.push_back(exponent.error);
  }
  return curve;
}

PowerLaw fit_zipf(const WordCounts& words, std::optional<FitRange> given) {
  const std::vector<std::uint64_t> counts = words.ranked_counts();
  const FitRange usual = counts.size() < kSmallVocabulary ? FitRange{1, kSmallVocabulary} : kZipfRange;
  const FitRange range = cut_at(given.value_or(usual), counts.size());
  require(words.tokens() >= kFewestTokens, "too short: the fit needs at least ", kFewestTokens, " tokens");
  require(range.last >= range.first + 2, "too few types: the fit needs 3 from rank ", range.first, " on");
  require(given || counts[range.first - 1] >= kLeastTopCount, "too short: the type of rank ", range.first,
          " occurs fewer than ", kLeastTopCount, " times");
  std::vector<Estimate> exponents;
  const Parts parts(words);
  for (const WordCounts& part : parts.each) {
    if (part.types() < range.first + 2) break;
    exponents.push_back(zipf_law(part.ranked_counts(), cut_at(range, part.types())).exponent);
  }
  return parts.widen(zipf_law(counts, range), exponents);
}

std::array<PowerLaw, 2> fit_two_zipf(const WordCounts& words) {
  const auto laws = two_zipf_laws(words.ranked_counts());
  if (!laws) refuse("too short: two regimes need ", kFewestRanks, " types that occur twice");
  std::vector<Estimate> common, rare;
  const Parts parts(words);
  for (const WordCounts& part : parts.each) {
    if (const auto own = two_zipf_laws(part.ranked_counts())) {
      common.push_back((*own)[0].exponent);
      rare.push_back((*own)[1].exponent);
    }
  }
  return {parts.widen((*laws)[0], common), parts.widen((*laws)[1], rare)};
}

}  // namespace randlang
