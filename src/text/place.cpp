// The range of y is a profile likelihood: at each y, N, T and the hidden layer are fitted to the counts.

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

#include "randlang/measure/tally.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/linear.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/parallel.hpp"
#include "randlang/text/placement.hpp"
#include "text/vocabulary.hpp"

namespace randlang {
namespace {

using Column = std::vector<double>;

constexpr std::uint64_t kFewestTypes = 5;
/// The first is preferred for the headline.
constexpr std::array<HiddenLayer, 5> kLayers{
    {{0.02, true}, {kWarmX, true}, {0.02, false}, {kWarmX, false}, {0.001, false}}};
/// How far χ² may rise above its least value within the range.
constexpr double kRise = 4;
/// Nine in ten samples of random languages fit better than this. A worse fit widens the range in proportion.
constexpr double kUsualMisfit = 0.3;
/// The headline pays k² in χ² for k factors of kLeeway between its T and kUsualT, and likewise for N.
constexpr double kUsualT = 1e6, kUsualN = 100, kLeeway = 5;

double dot(const Column& a, const Column& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// The mean types in random shares of a text, and how their logarithms scatter among random languages.
class Growth {
 public:
  /// The largest share is that of `tokens`.
  Growth(const Curve& times, double length, double tokens)
      : tokens_(std::min(tokens, Vocabulary::kMostTokens)) {
    Column shares, slopes;
    for (int step = 0; tokens_ * std::exp(-step * Vocabulary::kStep) >= 8; step += 1 + step / 3) {
      steps_.push_back(step);
      shares.push_back(tokens_ / length * std::exp(-step * Vocabulary::kStep));
      types_.push_back(types_in_share(times, shares.back()));
      slopes.push_back(-std::log(types_in_share(times, shares.back() / std::numbers::e) / types_.back()));
    }
    double participation = 0;
    for (std::size_t i = 0; i < times.x.size(); ++i)
      participation += times.y[i] * std::pow(times.x[i] / length, 2);

    constexpr double kBend = 0.02, kBendSteps = 8, kRough = 0.002;
    const double stretch = 2 * participation / std::pow(std::max(slopes[0], 0.25), 2);
    const std::size_t size = steps_.size();
    Column covariance(size * size);
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t j = 0; j < size; ++j) {
        // Words are drawn independently, and so are their weights.
        const double either = types_in_share(times, shares[i] + shares[j] - shares[i] * shares[j]);
        double& sum = covariance[i * size + j] = (types_[i] + types_[j] - either) / (types_[i] * types_[j]);
        // The sums of the rows, which a few heavy words decide, stretch the curve along its length.
        sum += stretch * slopes[i] * slopes[j];
        // Vocabulary is approximate.
        sum += kBend * kBend * std::exp(-std::pow((steps_[i] - steps_[j]) / kBendSteps, 2) / 2);
        if (i == j) sum += kRough * kRough;
      }
    }
    const Lu factors(covariance, size);
    for (std::size_t i = 0; i < size; ++i) {
      Column unit(size);
      unit[i] = 1;
      precision_.push_back(factors.solve(unit));
    }
  }

  std::size_t size() const { return steps_.size(); }

  Column gaps(const Vocabulary& vocabulary, std::span<const SymbolClass> symbols) const {
    Column gaps = vocabulary.types(symbols, tokens_, steps_);
    for (std::size_t i = 0; i < size(); ++i) gaps[i] = std::log(gaps[i] / types_[i]);
    return gaps;
  }

  /// Its product with the gaps themselves is χ².
  Column weighted(const Column& gaps) const {
    Column result(size());
    for (std::size_t i = 0; i < size(); ++i) result[i] = dot(precision_[i], gaps);
    return result;
  }

 private:
  double tokens_;
  std::vector<int> steps_;
  Column types_;
  std::vector<Column> precision_;
};

/// log T and log N.
using Sizes = std::array<double, 2>;

struct Fit {
  double cost = kInfinity;
  Sizes sizes{};
  HiddenLayer layer{};
};

struct Search {
  const Growth* growth;
  Sizes least, most;
  /// Whether the cost holds the headline's preferences for T, N and the hidden layer.
  bool prefers = false;

  /// The best language of this y.
  Fit best(double y) const {
    poll_interrupt();
    const double types = least[0];
    Fit found;
    for (const HiddenLayer& layer : kLayers) {
      for (const Sizes start :
           {Sizes{types + 0.2, 1.5}, Sizes{types + 4, types / 2}, Sizes{most[0], types}}) {
        Fit fit = descend(y, layer, start);
        if (prefers && &layer != kLayers.data()) fit.cost += kRise / 2;
        if (fit.cost < found.cost) found = fit;
      }
    }
    return found;
  }

 private:
  /// Levenberg and Marquardt's steps, within the bounds.
  Fit descend(double y, HiddenLayer layer, Sizes at) const {
    constexpr double kDelta = 1e-4, kLongestStep = 3, kSettled = 0.003;
    const double pull = prefers ? std::pow(std::log(kLeeway), -2) : 0;
    const Sizes usual{std::log(kUsualT), std::log(kUsualN)};
    const auto gaps_at = [&](const Sizes& sizes) {
      return growth->gaps(Vocabulary(std::exp(sizes[0]), y), symbol_classes(layer, std::exp(sizes[1])));
    };
    const auto cost_of = [&](const Sizes& sizes, const Column& gaps) {
      return dot(gaps, growth->weighted(gaps)) +
             pull * (std::pow(sizes[0] - usual[0], 2) + std::pow(sizes[1] - usual[1], 2));
    };
    for (const int k : {0, 1}) at[k] = std::clamp(at[k], least[k], most[k]);
    Column gaps = gaps_at(at);
    double cost = cost_of(at, gaps), damping = 0.1;
    for (bool moving = true; moving;) {
      std::array<Column, 2> slopes;
      for (const int k : {0, 1}) {
        Sizes near = at;
        near[k] += kDelta;
        slopes[k] = gaps_at(near);
        for (std::size_t i = 0; i < gaps.size(); ++i) slopes[k][i] = (slopes[k][i] - gaps[i]) / kDelta;
      }
      const Column by_T = growth->weighted(slopes[0]), by_N = growth->weighted(slopes[1]);
      Sizes gradient{dot(by_T, gaps) + pull * (at[0] - usual[0]),
                     dot(by_N, gaps) + pull * (at[1] - usual[1])};
      const Sizes curvature{dot(by_T, slopes[0]) + pull, dot(by_N, slopes[1]) + pull};
      double coupling = dot(by_T, slopes[1]);
      for (const int k : {0, 1}) {
        if (gradient[k] > 0 ? at[k] <= least[k] : at[k] >= most[k]) gradient[k] = coupling = 0;
      }
      moving = false;
      while (damping < 1e7) {
        const double a = curvature[0] + damping, b = curvature[1] + damping,
                     volume = a * b - coupling * coupling;
        Sizes next{(coupling * gradient[1] - b * gradient[0]) / volume,
                   (coupling * gradient[0] - a * gradient[1]) / volume};
        if (-(next[0] * gradient[0] + next[1] * gradient[1]) < kSettled * (1 + cost / 10)) break;
        const double shrink =
            std::max({1.0, std::abs(next[0]) / kLongestStep, std::abs(next[1]) / kLongestStep});
        for (const int k : {0, 1}) next[k] = std::clamp(at[k] + next[k] / shrink, least[k], most[k]);
        Column next_gaps = gaps_at(next);
        if (const double next_cost = cost_of(next, next_gaps); next_cost < cost) {
          moving = cost - next_cost > kSettled / 3;
          at = next;
          gaps = std::move(next_gaps);
          cost = next_cost;
          damping = std::max(damping / 8, 1e-3);
          break;
        }
        damping *= 8;
      }
    }
    return {cost, at, layer};
  }
};

/// The cost at values of log y: a scan, with more points around the least.
class Profile {
 public:
  Profile(const Search& search, double low, double high, int steps) : search_(search) {
    const double first = std::log(low), last = std::log(high);
    for (int i = 0; i <= steps; ++i) cost(std::lerp(first, last, static_cast<double>(i) / steps));
    double step = (last - first) / steps;
    while (step > kResolution) {
      step /= 2;
      const double middle = least().first;
      for (const double at : {middle - step, middle + step}) cost(std::clamp(at, first, last));
    }
  }

  double y() const { return std::exp(least().first); }
  const Fit& fit() const { return least().second; }

  /// The least and the greatest y that cost at most `limit`; 0 and infinity at the ends of the scan.
  std::pair<double, double> range(double limit) {
    const auto allowed = [&](const auto& point) { return point.second.cost <= limit; };
    const auto crossing = [&](double inside, double outside) {
      while (std::abs(outside - inside) > kResolution) {
        const double middle = (inside + outside) / 2;
        (cost(middle) <= limit ? inside : outside) = middle;
      }
      return std::exp(outside);
    };
    const auto first = std::ranges::find_if(fits_, allowed);
    const auto end = std::find_if(fits_.rbegin(), fits_.rend(), allowed).base();
    return {first == fits_.begin() ? 0 : crossing(first->first, std::prev(first)->first),
            end == fits_.end() ? kInfinity : crossing(std::prev(end)->first, end->first)};
  }

 private:
  static constexpr double kResolution = 0.01;

  double cost(double log_y) {
    if (!fits_.contains(log_y)) fits_[log_y] = search_.best(std::exp(log_y));
    return fits_[log_y].cost;
  }
  const std::pair<const double, Fit>& least() const {
    return *std::ranges::min_element(fits_, {}, [](const auto& point) { return point.second.cost; });
  }

  Search search_;
  std::map<double, Fit> fits_;
};

}  // namespace

Placement place(const WordCounts& words, std::optional<std::int64_t> N, std::optional<std::int64_t> T) {
  require(words.tokens() >= kFewestPlacedTokens, "too short: it needs at least ", kFewestPlacedTokens,
          " tokens");
  require(words.types() >= kFewestTypes, "too few types: it needs at least ", kFewestTypes);
  const auto types = static_cast<std::int64_t>(words.types());
  require(T.value_or(types) >= types && T.value_or(types) <= kMaxSymbols,
          "T must be from the number of types, ", types, ", to ", kMaxSymbols);
  require(N.value_or(2) >= 2 && N.value_or(2) <= kMaxSymbols, "N must be from 2 to ", kMaxSymbols);
  const auto length = static_cast<double>(words.tokens());
  const Curve times = spectrum(words.counts());
  const Growth whole(times, length, length);
  // A frozen grammar may use just one of its symbols.
  Search search{&whole,
                {std::log(T.value_or(types)), std::log(N.value_or(1))},
                {std::log(T.value_or(kMaxSymbols)), std::log(N.value_or(kMaxSymbols))}};

  Profile profile(search, kColdestY, kWarmestY, 28);
  const double misfit = profile.fit().cost / static_cast<double>(whole.size() - 3),
               unit = std::max(misfit / kUsualMisfit, 1.0);
  auto [low, high] = profile.range(profile.fit().cost + kRise * unit);

  search.prefers = true;
  const Profile headline(search, std::max(low, kColdestY), std::min(high, kWarmestY), 6);
  const Fit& fit = headline.fit();

  // A text that is no random language gives another y at another length.
  for (const double tokens : {length / 4, length / 16}) {
    const Growth part(times, length, tokens);
    Profile shorter({&part, {fit.sizes[0], search.least[1]}, {fit.sizes[0], search.most[1]}}, kColdestY,
                    kWarmestY, 14);
    const auto [least, most] = shorter.range(shorter.fit().cost + 1);
    low = std::min(low, most);
    high = std::max(high, least);
  }

  const Ensemble ensemble{std::max<std::int64_t>(std::llround(std::exp(fit.sizes[1])), 2), fit.layer.x,
                          std::llround(std::exp(fit.sizes[0])), std::clamp(headline.y(), low, high), 0};
  return {ensemble, fit.layer.uniform_root, low, high, misfit};
}

}  // namespace randlang
