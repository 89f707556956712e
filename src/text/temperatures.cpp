#include "randlang/text/temperatures.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "numeric/stencil.hpp"
#include "randlang/measure/tally.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/parallel.hpp"
#include "randlang/numeric/special.hpp"
#include "randlang/theory/closed_forms.hpp"
#include "randlang/theory/cutoff.hpp"
#include "randlang/theory/learner.hpp"
#include "randlang/weights/grammar.hpp"

namespace randlang {
namespace {

/// Temperatures are sought in this range, on a geometric grid whose steps count from 0.
constexpr double kColdest = 1e-5, kWarmest = 20;
constexpr int kLastStep = 48;
/// How far the log likelihood falls from a peak to the ends of a 90% interval: half of 1.645².
constexpr double kFall = 1.3527717270477073;
/// The same from an end of the range, where the ratio is the chance of counts so extreme: log 20.
constexpr double kFallFromEnd = 2.995732273553991;
constexpr double kLeastIndex = 0.01, kGreatestIndex = 0.99;
constexpr std::uint64_t kFewestRepeats = 20;

enum class Layer { hidden, surface };

theory::Row row_of(Layer layer, double size, double temperature) {
  return layer == Layer::hidden ? theory::Row::hidden(size, temperature)
                                : theory::Row::surface(size, temperature);
}

/// The branchings of a corpus, or its word rules as (symbol, word, 0).
Tally count_rules(const Corpus& corpus, Layer layer) {
  require(corpus.binary(), "temperatures are read from binary trees, and this corpus has none");
  Tally rules;
  if (layer == Layer::hidden) {
    rules.add(corpus.rules);
  } else {
    std::visit(
        [&](const auto& tokens) {
          rules.add_pairs(corpus.hidden, Buffer<Symbol>(tokens.begin(), tokens.end()));
        },
        corpus.tokens);
  }
  return rules;
}

/// How many heads have used their rules in each way. A head that was used once tells nothing, and is left
/// out.
using Heads = std::map<std::vector<theory::Repeats>, double>;

Heads heads_of(const Tally& rules, const theory::Row& row) {
  std::map<Symbol, std::vector<double>> counts;
  for (std::size_t id = 0; id < rules.distinct(); ++id)
    counts[rules.items()[id].head].push_back(static_cast<double>(rules.counts()[id]));
  require(rules.total() >= counts.size() + kFewestRepeats, "too small: symbols must be used again at least ",
          kFewestRepeats, " times");
  Heads heads;
  for (const auto& [head, own] : counts) {
    if (own.size() > 1 || own[0] > 1) ++heads[theory::repeats_of(row, own)];
  }
  return heads;
}

/// The index a of the likeliest Poisson–Dirichlet law.
double likeliest_index(const Heads& heads) {
  std::map<double, double> spectrum;
  double count = 0;
  for (const auto& [seen, alike] : heads) {
    count += alike;
    for (const auto& [uses, rules] : seen) spectrum[uses] += alike * rules;
  }
  const auto slope = [&](double a) {
    double sum = -count / a;
    for (const auto& [uses, rules] : spectrum) sum += rules * (1 / a - digamma(uses - a) + digamma(1 - a));
    return sum;
  };
  const Point low{kLeastIndex, slope(kLeastIndex)}, high{kGreatestIndex, slope(kGreatestIndex)};
  if (low.value <= 0) return low.x;
  return high.value >= 0 ? high.x : find_root(slope, low, high, 1e-9);
}

/// The log likelihood against the step of the grid: computed at whole steps, and interpolated between them.
class Likelihood {
 public:
  Likelihood(const Heads& heads, Layer layer, double size, int threads)
      : heads_(heads), layer_(layer), size_(size), threads_(threads) {}

  static double temperature(double step) {
    return kColdest * std::pow(kWarmest / kColdest, step / kLastStep);
  }
  static double step_of(double temperature) {
    return kLastStep * std::log(temperature / kColdest) / std::log(kWarmest / kColdest);
  }

  /// The highest whole step, by climbing from `start`.
  int climb(double start) {
    int step = static_cast<int>(std::clamp<double>(std::round(start), 0, kLastStep));
    while (step < kLastStep && at(step + 1) > at(step)) ++step;
    while (step > 0 && at(step - 1) > at(step)) --step;
    return step;
  }

  Point peak_near(int step) {
    const double low = at(step + 1) > at(step - 1) ? -0.25 : -0.75, top = at(step);
    const Point found = find_minimum([&](double d) { return top - between(step + d); }, low, low + 1);
    return {step + found.x, top - found.value};
  }

  /// The temperature at which it has fallen so far, on one side of its peak; 0 or ∞ if it never does.
  double end_of_interval(Point peak, double fall, int side) {
    const double level = peak.value - fall;
    Point inside{peak.x, fall};
    for (int step = static_cast<int>(std::floor(peak.x)) + (side > 0); step >= 0 && step <= kLastStep;
         step += side) {
      const Point next{static_cast<double>(step), at(step) - level};
      if (next.value < 0) {
        const auto above = [&](double place) { return between(place) - level; };
        return temperature(find_root(above, side > 0 ? inside : next, side > 0 ? next : inside, 1e-9));
      }
      inside = next;
    }
    return side > 0 ? kInfinity : 0;
  }

  double at(int step) {
    prepare(step, 1);
    return known_[step];
  }

 private:
  double between(double place) {
    const Stencil stencil(place);
    prepare(stencil.first, Stencil::kSize);
    double sum = 0;
    for (int i = 0; i < Stencil::kSize; ++i) sum += stencil.weights[i] * known_[stencil.first + i];
    return sum;
  }

  void prepare(int first, int count) {
    std::vector<int> steps;
    for (int step = first; step < first + count; ++step) {
      if (!known_.contains(step)) steps.push_back(step);
    }
    std::vector<double> sums(steps.size());
    parallel_for(steps.size(), threads_, [&](std::size_t i, int /*worker*/) {
      theory::Learner learner(row_of(layer_, size_, temperature(steps[i])));
      for (const auto& [seen, alike] : heads_) {
        poll_interrupt();
        sums[i] += alike * learner.log_evidence(seen);
      }
    });
    for (std::size_t i = 0; i < steps.size(); ++i) known_[steps[i]] = sums[i];
  }

  const Heads& heads_;
  Layer layer_;
  double size_;
  int threads_;
  std::map<int, double> known_;
};

Temperature estimate(const Tally& rules, Layer layer, std::uint64_t size, int threads) {
  const theory::Row row = row_of(layer, static_cast<double>(size), 1);
  const Heads heads = heads_of(rules, row);
  const double index = likeliest_index(heads), guess = theory::temperature_at(row, index);

  Likelihood likelihood(heads, layer, row.size(), threads);
  // If no rule is repeated the likelihood only rises, but soon by less than its rounding.
  const int step =
      rules.distinct() == rules.total() ? kLastStep : likelihood.climb(Likelihood::step_of(guess));
  const bool inside = step > 0 && step < kLastStep;
  const Point peak =
      inside ? likelihood.peak_near(step) : Point{static_cast<double>(step), likelihood.at(step)};
  const double fall = inside ? kFall : kFallFromEnd;
  return {.value = inside ? std::optional(Likelihood::temperature(peak.x)) : std::nullopt,
          .low = likelihood.end_of_interval(peak, fall, -1),
          .high = likelihood.end_of_interval(peak, fall, 1),
          .size = size,
          .index = index,
          .uncalibrated = guess};
}

/// The T at which the corpus's distinct word rules would, on average, spell its distinct words.
std::uint64_t implied_vocabulary(const Tally& word_rules, double words) {
  const auto rules = static_cast<double>(word_rules.distinct());
  const auto excess = [&](double log_T) { return theory::heaps_words(std::exp(log_T), rules) - words; };
  const double least = std::log(std::max(words, 3.0)), most = std::log(static_cast<double>(kMaxSymbols));
  const Point low{least, excess(least)}, high{most, excess(most)};
  // If no word has two symbols, T is only known to be large: take the least that makes this likely.
  if (high.value <= 0) return static_cast<std::uint64_t>(std::clamp<double>(words * words, 3, kMaxSymbols));
  return static_cast<std::uint64_t>(
      std::round(std::exp(low.value >= 0 ? least : find_root(excess, low, high, 1e-9))));
}

}  // namespace

Temperature estimate_x(const Corpus& corpus, std::optional<std::uint64_t> N, int threads) {
  const std::uint64_t least = std::max<Symbol>(corpus.symbols, 2), size = N.value_or(least);
  require(size >= least && size <= kMaxSymbols, "N must be from ", least, " to ", kMaxSymbols);
  return estimate(count_rules(corpus, Layer::hidden), Layer::hidden, size, threads);
}

Temperature estimate_y(const Corpus& corpus, std::optional<std::uint64_t> T, int threads) {
  const Tally word_rules = count_rules(corpus, Layer::surface);
  const std::uint64_t words = word_rules.marginal({0, 1, 0}).size(),
                      least = std::max<std::uint64_t>(words, 3);
  const std::uint64_t size = T ? *T : implied_vocabulary(word_rules, static_cast<double>(words));
  require(size >= least && size <= kMaxSymbols, "T must be from ", least, " to ", kMaxSymbols);
  return estimate(word_rules, Layer::surface, size, threads);
}

}  // namespace randlang
