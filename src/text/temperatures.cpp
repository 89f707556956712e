#include "randlang/text/temperatures.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>

#include "randlang/measure/tally.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/parallel.hpp"
#include "randlang/numeric/special.hpp"
#include "randlang/theory/closed_forms.hpp"
#include "randlang/theory/cutoff.hpp"
#include "randlang/weights/grammar.hpp"
#include "weights/row_counts.hpp"

namespace randlang {
namespace {

/// Temperatures are tried on the grid kColdest × kRatio^i, for i up to kLastStep.
constexpr double kColdest = 1e-5, kRatio = 1.25;
constexpr int kLastStep = 65;
/// The normal quantile that leaves 5% on each side.
constexpr double kZ90 = 1.6448536269514722;
constexpr double kLeastIndex = 0.01, kGreatestIndex = 0.99;
constexpr std::uint64_t kFewestRepeats = 20;

enum class Layer { hidden, surface };

/// The branchings of a corpus, or its word rules as (symbol, word, 0).
Buffer<Rule> uses_of(const Corpus& corpus, Layer layer) {
  require(corpus.binary(), "temperatures are read from binary trees, and this corpus has none");
  if (layer == Layer::hidden) return corpus.rules;
  Buffer<Rule> uses(corpus.hidden.size());
  std::visit(
      [&](const auto& tokens) {
        for (std::size_t i = 0; i < uses.size(); ++i) uses[i] = {corpus.hidden[i], tokens[i], 0};
      },
      corpus.tokens);
  return uses;
}

/// The rule counts of one layer. Only heads used twice or more tell anything, and those are numbered anew.
struct Observed {
  Observed(const Corpus& corpus, Layer layer) {
    const Buffer<Rule> all = uses_of(corpus, layer);
    std::vector<std::uint64_t> by_symbol(corpus.symbols);
    for (const Rule& rule : all) ++by_symbol[rule.head];
    std::vector<Symbol> number(corpus.symbols);
    for (Symbol a = 0; a < corpus.symbols; ++a) {
      number[a] = static_cast<Symbol>(uses.size());
      if (by_symbol[a] > 1) uses.push_back(by_symbol[a]);
    }
    Buffer<Rule> kept;
    for (const Rule& rule : all) {
      if (by_symbol[rule.head] > 1) kept.push_back({number[rule.head], rule.left, rule.right});
    }
    rules.add(kept);
    require(rules.total() >= uses.size() + kFewestRepeats, "too small: symbols must be used again at least ",
            kFewestRepeats, " times");
    distinct.resize(uses.size());
    for (const Rule& rule : rules.items()) ++distinct[rule.head];
  }

  Tally rules;
  std::vector<std::uint64_t> uses;
  std::vector<double> distinct;
};

/// The derivative in a of the log-likelihood, for one rule with this count.
double score(double a, double count) { return 1 / a - digamma(count - a) + digamma(1 - a); }

double likeliest_index(const Observed& observed) {
  const Curve times = spectrum(observed.rules.counts());
  const auto slope = [&](double a) {
    double sum = -static_cast<double>(observed.uses.size()) / a;
    for (std::size_t i = 0; i < times.x.size(); ++i) sum += times.y[i] * score(a, times.x[i]);
    return sum;
  };
  const Point low{kLeastIndex, slope(kLeastIndex)}, high{kGreatestIndex, slope(kGreatestIndex)};
  if (low.value <= 0) return low.x;
  return high.value >= 0 ? high.x : find_root(slope, low, high, 1e-9);
}

/// Compares the observed counts with simulated ones, through a sum over rules that rises with temperature.
class Calibrator {
 public:
  Calibrator(const Observed& observed, Layer layer, std::uint64_t size, double index,
             const Calibration& options)
      : observed_(observed), layer_(layer), size_(size), index_(index), options_(options) {
    const double width = std::pow(static_cast<double>(size), layer == Layer::hidden ? 2 : 1);
    double crowded = 0, squares = 0;
    for (const double distinct : observed.distinct) {
      crowded += distinct > width / 8 ? distinct : 0;
      squares += distinct * distinct;
    }
    const auto all = static_cast<double>(observed.rules.distinct());
    by_entropy_ = crowded > all / 2;
    replicas_ = static_cast<std::size_t>(std::clamp(2000 * squares / (all * all), 6.0, 40.0));
    for (std::size_t count = 1; count < scores_.size(); ++count)
      scores_[count] = score(index, static_cast<double>(count));
    for (std::size_t i = 0; i < observed.rules.distinct(); ++i) {
      target_ += term(observed.rules.counts()[i], observed.rules.items()[i].head);
    }
  }

  /// The temperature at which the observed sum lies `z` deviations above the mean; 0 or ∞ if there is none.
  double crossing(double z, double guess) {
    int cold = std::clamp(static_cast<int>(std::log(guess / kColdest) / std::log(kRatio)), 0, kLastStep);
    int warm = cold;
    for (int step = 1; deviations(cold) <= z; step *= 2) {
      if (cold == 0) return 0;
      warm = std::exchange(cold, std::max(cold - step, 0));
    }
    for (int step = 1; deviations(warm) > z; step *= 2) {
      if (warm == kLastStep) return std::numeric_limits<double>::infinity();
      cold = std::exchange(warm, std::min(warm + step, kLastStep));
    }
    while (warm - cold > 1) {
      const int middle = (cold + warm) / 2;
      (deviations(middle) > z ? cold : warm) = middle;
    }
    return temperature(cold + (deviations(cold) - z) / (deviations(cold) - deviations(warm)));
  }

 private:
  static double temperature(double step) { return kColdest * std::pow(kRatio, step); }

  double term(std::uint64_t count, Symbol head) const {
    const auto times = static_cast<double>(count);
    if (by_entropy_) return -times * std::log(times) / static_cast<double>(observed_.uses[head]);
    return count < scores_.size() ? scores_[count] : score(index_, times);
  }

  /// The sum for each head of one random grammar.
  std::vector<double> simulate(double temperature, std::uint64_t key) const {
    std::vector<double> sums(observed_.uses.size());
    const auto heads = static_cast<Symbol>(sums.size());
    const RandomRows rows(key, heads, static_cast<Symbol>(size_), layer_ == Layer::hidden, temperature);
    for (Symbol head = 0; head < heads; ++head) {
      poll_interrupt();
      Stream random(derive(key, head));
      for (const std::uint64_t count : draw_rule_counts(rows, head, observed_.uses[head], random)) {
        sums[head] += term(count, head);
      }
    }
    return sums;
  }

  /// Heads are independent, so their variances add. Each replica keeps its seed at every temperature.
  double deviations(int step) {
    if (const auto known = known_.find(step); known != known_.end()) return known->second;
    std::vector<std::vector<double>> sums(replicas_);
    parallel_for(replicas_, options_.threads, [&](std::size_t r, int) {
      sums[r] = simulate(temperature(step), derive(~seed_key(options_.seed), r));
    });
    const auto replicas = static_cast<double>(replicas_);
    double mean = 0, variance = 0;
    for (std::size_t head = 0; head < observed_.uses.size(); ++head) {
      double own = 0;
      for (const auto& sum : sums) own += sum[head] / replicas;
      for (const auto& sum : sums) variance += std::pow(sum[head] - own, 2) / (replicas - 1);
      mean += own;
    }
    // Where every simulation gives the same counts, only rounding tells them from equal observed ones.
    const double rounding = 1e-9 * std::abs(mean), gap = target_ - mean;
    const double z = gap / std::max(std::sqrt(variance * (1 + 1 / replicas)), rounding);
    return known_[step] = std::abs(gap) <= rounding ? 0 : z;
  }

  const Observed& observed_;
  Layer layer_;
  std::uint64_t size_;
  double index_;
  Calibration options_;
  std::array<double, 256> scores_{};
  bool by_entropy_ = false;
  std::size_t replicas_ = 0;
  double target_ = 0;
  std::map<int, double> known_;
};

Temperature estimate(const Observed& observed, Layer layer, std::uint64_t size, const Calibration& options) {
  const double index = likeliest_index(observed);
  const theory::Row row = layer == Layer::hidden ? theory::Row::hidden(static_cast<double>(size), 1)
                                                 : theory::Row::surface(static_cast<double>(size), 1);
  Temperature result{std::nullopt, 0,     std::numeric_limits<double>::infinity(),
                     size,         index, theory::temperature_at(row, index)};
  Calibrator calibrator(observed, layer, size, index, options);
  const double value = calibrator.crossing(0, result.uncalibrated);
  const bool inside = value > 0 && std::isfinite(value);
  const bool all_distinct = observed.rules.distinct() == observed.rules.total();
  if (inside && !all_distinct) result.value = value;
  const double guess = inside ? value : result.uncalibrated;
  if (value > 0) result.low = calibrator.crossing(kZ90, guess);
  if (std::isfinite(value) && !all_distinct) result.high = calibrator.crossing(-kZ90, guess);
  return result;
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

Temperature estimate_x(const Corpus& corpus, const Calibration& calibration) {
  const Observed observed(corpus, Layer::hidden);
  const std::uint64_t least = std::max<Symbol>(corpus.symbols, 2), N = calibration.size.value_or(least);
  require(N >= least && N <= kMaxSymbols, "N must be from ", least, " to ", kMaxSymbols);
  return estimate(observed, Layer::hidden, N, calibration);
}

Temperature estimate_y(const Corpus& corpus, const Calibration& calibration) {
  const Observed observed(corpus, Layer::surface);
  Tally word_rules;
  word_rules.add(uses_of(corpus, Layer::surface));
  const std::uint64_t words = word_rules.marginal({0, 1, 0}).size(),
                      least = std::max<std::uint64_t>(words, 3);
  const std::uint64_t T =
      calibration.size.value_or(implied_vocabulary(word_rules, static_cast<double>(words)));
  require(T >= least && T <= kMaxSymbols, "T must be from ", least, " to ", kMaxSymbols);
  return estimate(observed, Layer::surface, T, calibration);
}

}  // namespace randlang
