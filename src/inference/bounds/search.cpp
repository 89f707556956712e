#include "inference/bounds/search.hpp"

#include "randlang/inference/bounds.hpp"

namespace randlang::inference::bounds {
namespace {

constexpr double kUsualStepsForWord = 1e4, kUsualStepsForSpan = 1e3, kUsualStepsForSplit = 16;

// A beam finds a derivation, and a pass that it guides then gives both bounds.
constexpr int kAttempts = 7;
constexpr int kFirstBeamBits = 13, kMoreBeamBits = 4, kFirstGuidedBits = 21;
// A poor guide makes its pass slow, so that is given up after this many times the usual steps, and after four
// times as many in each further attempt.
constexpr double kFirstAllowance = 6;

Symbol likeliest_root(const Language& language) {
  if (const auto* fixed = std::get_if<Symbol>(&language.root())) return *fixed;
  const auto* law = std::get_if<std::vector<double>>(&language.root());
  return law ? std::ranges::max_element(*law) - law->begin() : 0;
}

double log_low(const Layer& layer, const Norm& norm, Symbol head, Symbol left, Symbol right) {
  double X = 0;
  layer.rows().log_weights({&head, 1}, {&left, 1}, {&right, 1}, {&X, 1});
  return norm.log_high(X) + std::log(norm.shrink);
}

}  // namespace

bool Interval::closed(std::size_t length) const { return low == high || high - low <= kPrecision * length; }

Search::Search(const Index& index, const Language& language)
    : index_(index), language_(language), chart_(index, language) {}

bool Search::has_trees(const Language& language, std::size_t length) {
  return has_length(language.trees(), length);
}

double Search::spans(const Language& language, std::size_t length) {
  const auto n = static_cast<double>(length);
  return std::holds_alternative<Balanced>(language.trees()) ? 2 * n - 1 : n * (n + 1) / 2;
}

double Search::splits(const Language& language, std::size_t length) {
  const auto n = static_cast<double>(length);
  return std::holds_alternative<Balanced>(language.trees()) ? n - 1 : (n * n * n - n) / 6;
}

double Search::usual_steps(const Language& language, std::size_t length) {
  if (!has_trees(language, length)) return 0;
  return kUsualStepsForWord * length + kUsualStepsForSpan * spans(language, length) +
         kUsualStepsForSplit * splits(language, length);
}

void Search::narrow(Interval& interval, double low, double high, std::size_t length) const {
  // Each log is a sum of up to 2 · length terms of one sign.
  const double tree = log_tree_probability(language_.trees(), length), rounding = 0x1p-50 * (length + 4);
  const auto margin = [&](double log) { return rounding * (1 + std::abs(log) - tree); };
  if (std::isfinite(low)) interval.low = std::max(interval.low, low + tree - margin(low));
  if (std::isfinite(high)) interval.high = std::min(interval.high, high + tree + margin(high));
}

Interval Search::tighten(std::span<const Symbol> words, Steps& steps, double limit) {
  const std::size_t n = words.size();
  limit += steps.taken();
  Interval interval{-kInfinity, 0};
  std::optional<Guide> guide;
  // Returns the log of the ratio of its own bounds, unless it is given up.
  const auto pass = [&](const Pruning& pruning, double until) -> std::optional<double> {
    std::optional<Found> found = chart_.run(words, pruning, steps, std::min(until, limit));
    if (!found) return {};
    narrow(interval, found->low, found->high, n);
    if (found->guide && (!guide || found->guide->total > guide->total)) guide = std::move(found->guide);
    return found->high - found->low;
  };
  int beam_bits = kFirstBeamBits, guided_bits = kFirstGuidedBits;
  double allowed = kFirstAllowance * usual_steps(language_, n);
  for (int attempt = 0; attempt < kAttempts && steps.taken() <= limit; ++attempt, allowed *= 4) {
    // Once the bounds are within a factor of e, there is no much better guide to find.
    if (interval.high - interval.low > 1) {
      pass({false, beam_bits}, limit);
      beam_bits += kMoreBeamBits;
    }
    if (!guide) continue;
    const std::optional<double> gap = pass({true, guided_bits, &*guide}, steps.taken() + allowed);
    if (interval.closed(n)) break;
    // The gap falls about as the threshold does.
    if (gap) guided_bits += static_cast<int>(std::clamp(2 + std::log2(*gap / (kPrecision * n)), 2.0, 8.0));
  }
  return interval;
}

Interval Search::salvage(std::span<const Symbol> words, Interval known, Steps& steps, double limit) {
  narrow(known, plain_derivation(words), kInfinity, words.size());
  limit += steps.taken();
  for (int bits = 4; bits <= 28 && !known.closed(words.size()); bits += 6) {
    const std::optional<Found> found = chart_.run(words, {true, bits}, steps, limit);
    if (!found) break;
    narrow(known, found->low, found->high, words.size());
  }
  return known;
}

// The weight of the derivation that joins neighbours level by level, with the root's symbol at every join.
double Search::plain_derivation(std::span<const Symbol> words) const {
  const Symbol root = likeliest_root(language_);
  std::vector<Symbol> level(words.begin(), words.end());
  double log = 0;
  if (const auto& layer = index_.survey.words) {
    for (Symbol& symbol : level) {
      const Symbol word = symbol;
      symbol = words.size() == 1 || index_.words[word].empty() ? root : index_.words[word][0].head;
      log += log_low(*layer, index_.word_norms[symbol], symbol, word, 0);
    }
  }
  for (; level.size() > 1; level.resize((level.size() + 1) / 2)) {
    for (std::size_t i = 0; i < level.size(); i += 2) {
      const bool paired = i + 1 < level.size();
      if (paired) log += log_low(index_.survey.rules, index_.rule_norms[root], root, level[i], level[i + 1]);
      level[i / 2] = paired ? root : level[i];
    }
  }
  return log + std::log(root_weight(language_, level[0]));
}

}  // namespace randlang::inference::bounds
