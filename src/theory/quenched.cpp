// Two steps, each of which maps counts as a function of corpus length to other such counts:
//
//   symbols → rules   a rule of probability P sees its head's uses thinned by P;
//   rules → symbols   each rule hands its uses to two random symbols, so a symbol's uses are compound
//   Poisson.
//
// If B takes the uses of the heads to those of their children, and c_d is the chance that a given position at
// depth d is a branching, then the uses of the heads are c_0 + B(c_1 + B(c_2 + ...)), with each c_d put on
// the root symbol. That is evaluated from the inside out, and likewise for the leaves.

#include "randlang/theory/quenched.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numeric/product.hpp"
#include "randlang/numeric/parallel.hpp"
#include "randlang/theory/row_average.hpp"
#include "theory/rule_law.hpp"

namespace randlang::theory {
namespace {

// Corpus lengths lie on a grid of this step in the logarithm.
constexpr double kStep = 0.04;
// Among fewer expected uses than this, none repeats.
constexpr double kFewUses = 1e-8;

std::size_t points_for(double uses) {
  return uses > kFewUses ? static_cast<std::size_t>(std::log(uses / kFewUses) / kStep) + 1 : 0;
}

double fraction_at(std::size_t point) { return std::exp(-kStep * point); }

/// For each fraction θ = e^(−g kStep) of the corpus: the items seen, then those seen 1, 2, ... times, all
/// over θ.
class Curve {
 public:
  Curve(double uses, std::size_t width)
      : uses_(uses), points_(points_for(uses)), width_(width), values_((points_ + 1) * stride()) {
    std::fill_n((*this)[points_], 2, uses);
  }

  double uses() const { return uses_; }
  std::size_t points() const { return points_; }
  std::size_t width() const { return width_; }
  /// The width, padded to whole vectors.
  std::size_t stride() const { return (width_ + 7) / 8 * 8; }

  /// From g = points() on, nothing repeats.
  double* operator[](std::size_t g) { return &values_[std::min(g, points_) * stride()]; }
  const double* operator[](std::size_t g) const { return &values_[std::min(g, points_) * stride()]; }

  /// The items seen in a fraction of the corpus.
  double seen(double fraction) const {
    const double place = -std::log(fraction) / kStep;
    const auto g = static_cast<std::size_t>(place);
    return fraction * (*this)[g][0] * std::pow((*this)[g + 1][0] / (*this)[g][0], place - g);
  }

  std::vector<double> spectrum() const { return {(*this)[0] + 1, (*this)[0] + width_}; }

 private:
  double uses_;
  std::size_t points_, width_;
  std::vector<double> values_;
};

/// rules[g] += Σ_i law[i] symbols[g + i], over the points of the grid. Each block of g is a matrix product.
void add_thinned(const Curve& symbols, std::span<const double> law, Curve& rules) {
  constexpr std::size_t kBlock = 24;
  const std::size_t points = symbols.points(), stride = symbols.stride();
  const auto matters = [](double mass) { return mass > 1e-18; };
  const auto first = static_cast<std::size_t>(std::ranges::find_if(law, matters) - law.begin());
  if (first >= points) return;
  const std::size_t depth = points - first;
  std::vector<double> shifted(kBlock * depth);
  for (std::size_t row = 0; row < kBlock; ++row) {
    for (std::size_t i = row; i < depth; ++i) {
      if (matters(law[first + i - row])) shifted[row * depth + i] = law[first + i - row];
    }
  }
  for (std::size_t g = 0; g < depth; g += kBlock) {
    multiply<double>({.rows = std::min(kBlock, depth - g),
                      .columns = stride,
                      .depth = depth - g,
                      .a = shifted.data(),
                      .a_row = depth,
                      .a_step = 1,
                      .b = symbols[first + g],
                      .b_row = stride,
                      .c = rules[g],
                      .c_row = stride,
                      .add = true});
  }
}

Curve rules_of(const Curve& symbols, const std::vector<double>& law) {
  Curve rules(symbols.uses(), symbols.width());
  add_thinned(symbols, law, rules);
  // A rule so light that it falls off the grid is used once at most.
  double beyond = 1;
  for (std::size_t i = 0; i < symbols.points(); ++i) {
    beyond = std::max(beyond - law[i], 0.0);
    for (const int j : {0, 1}) rules[symbols.points() - 1 - i][j] += beyond * symbols.uses();
  }
  return rules;
}

/// Adds `count` symbols to `out`. Each gets bursts of k uses at rate bursts[k], and of any size at bursts[0].
void add_symbols(double count, std::span<const double> bursts, std::span<double> chance, double* out) {
  out[0] -= count * std::expm1(-bursts[0]);
  // Panjer's recursion, k c_k = Σ_j j bursts[j] c_(k − j). Until its turn, chance[k] holds the sum so far.
  std::ranges::fill(chance, 0);
  chance[0] = count * std::exp(-bursts[0]);
  const double negligible = 1e-40 * std::min(chance[0], 1.0);
  const int width = static_cast<int>(bursts.size());
  for (int k = 0; k < width; ++k) {
    const double value = chance[k] / std::max(k, 1);
    if (value <= negligible) continue;
    if (k > 0) out[k] += value;
    for (int j = 1; j < width - k; ++j) chance[k + j] += j * bursts[j] * value;
  }
}

/// The symbols that `rules` write, when `roots` of the N symbols share `start` further uses.
Curve symbols_of(const Curve& rules, double start, double N, double roots) {
  Curve symbols(start + 2 * rules.uses(), rules.width());
  std::vector<double> bursts(rules.width()), chance(rules.width());
  for (std::size_t g = 0; g < symbols.points(); ++g) {
    poll_interrupt();
    const double fraction = fraction_at(g);
    for (std::size_t k = 0; k < bursts.size(); ++k) bursts[k] = 2 * fraction * rules[g][k] / N;
    add_symbols((N - roots) / fraction, bursts, chance, symbols[g]);
    for (const int k : {0, 1}) bursts[k] += fraction * start / roots;
    add_symbols(roots / fraction, bursts, chance, symbols[g]);
  }
  return symbols;
}

/// Every curve of one corpus.
struct Curves {
  Curve heads, rules, leaves;
  std::optional<Curve> word_rules;
  double T = 0;

  /// Distinct words. Each symbol seen at a leaf has its share of the word rules, which name different words.
  double words(double fraction) const {
    const double symbols = leaves.seen(fraction);
    if (!word_rules) return symbols;
    const double covered = word_rules->seen(fraction) / (symbols * T);
    return -T * std::expm1(symbols * std::log1p(-std::min(covered, 1.0)));
  }
};

Curves curves_of(const Setting& setting, double n, std::size_t width) {
  const double N = setting.hidden.size(), tokens = setting.trees.words_for(RowUsage(setting.hidden, N, n).n);
  const std::vector<double> law = picked_rule_law(setting.hidden, kStep, points_for(2 * tokens));
  // The symbols at nodes that number `total` in the corpus, and have this profile in depth.
  const auto symbols_at = [&](const std::vector<double>& profile, double total) {
    const double scale = total / std::accumulate(profile.begin(), profile.end(), 0.0);
    Curve symbols(0, width);
    for (int depth = static_cast<int>(profile.size()) - 1; depth >= 0; --depth) {
      const double start = std::ldexp(scale * profile[depth], -depth);
      symbols = symbols_of(rules_of(symbols, law), start, N, setting.uniform_root ? N : 1);
    }
    return symbols;
  };
  const Curve heads = symbols_at(setting.trees.branchings, n);
  Curves curves{heads, rules_of(heads, law), symbols_at(setting.trees.leaves, tokens), std::nullopt};
  if (setting.surface) {
    curves.T = setting.surface->size();
    curves.word_rules =
        rules_of(curves.leaves, picked_rule_law(*setting.surface, kStep, curves.leaves.points()));
  }
  return curves;
}

}  // namespace

QuenchedCounts quenched_counts(const Setting& setting, double n, int largest) {
  require(largest >= 1 && largest <= kMaxQuenchedCount, "largest must be from 1 to ", kMaxQuenchedCount,
          ", not ", largest);
  const Curves curves = curves_of(setting, n, largest + 1);
  QuenchedCounts result;
  result.distinct = curves.rules.seen(1);
  result.counts = curves.rules.spectrum();
  result.heads = curves.heads.seen(1);
  result.tokens = setting.trees.words_for(n);
  result.words = curves.words(1);
  if (n >= 10) result.distinct_slope = std::log10(result.distinct / curves.rules.seen(0.1));
  if (result.tokens >= 10) result.words_slope = std::log10(result.words / curves.words(0.1));
  if (curves.word_rules) {
    result.word_rules = curves.word_rules->seen(1);
    result.word_counts = curves.word_rules->spectrum();
  }
  return result;
}

QuenchedGrowth quenched_growth(const Setting& setting, std::span<const double> lengths) {
  double longest = 1;
  for (const double n : lengths)
    longest = std::max(longest, RowUsage(setting.hidden, setting.hidden.size(), n).n);
  const Curves curves = curves_of(setting, longest, 2);
  QuenchedGrowth growth;
  for (const double n : lengths) {
    poll_interrupt();
    growth.distinct.push_back(curves.rules.seen(n / longest));
    growth.tokens.push_back(setting.trees.words_for(n));
    growth.words.push_back(curves.words(n / longest));
    if (curves.word_rules) growth.word_rules.push_back(curves.word_rules->seen(n / longest));
  }
  return growth;
}

double quenched_q2(const Setting& setting) {
  const DepthProfile& trees = setting.trees;
  require_range(trees.mean_branchings > 0, "trees of one word have no branchings");
  const double N = setting.hidden.size(), K = setting.hidden.K();
  const double spread = std::max(row_average(setting.hidden).participation - 1 / K, 0.0);
  // Σ f² over the heads, from the inside out. One step of B keeps this share of it as fluctuation.
  const double kept = spread * N / (N + 1) / 2, at_root = setting.uniform_root ? 0 : 1 - 1 / N;
  double mass = 0, square = 0;
  for (auto count = trees.branchings.rbegin(); count != trees.branchings.rend(); ++count) {
    const double share = *count / trees.mean_branchings;
    mass += share;
    // The last entry is spread over many depths, so it adds no square of its own.
    const double own = count == trees.branchings.rbegin() ? 0 : share * share;
    square = mass * mass / N + own * at_root + kept * square;
  }
  const double q2 = K * (K * spread * square);
  require_range(std::isfinite(q2), "Q2 is too large for a double");
  return q2;
}

}  // namespace randlang::theory
