#include "inference/bounds/search.hpp"

#include <numeric>

#include "randlang/inference/bounds.hpp"
#include "randlang/numeric/log_sum.hpp"

namespace randlang::inference::bounds {
namespace {

constexpr double kUsualStepsForWord = 1e4, kUsualStepsForSpan = 1e3, kUsualStepsForSplit = 16;

// A beam finds a derivation, and a pass that it guides then gives both bounds.
constexpr int kAttempts = 9;
constexpr int kMoreBeamBits = 4, kFirstGuidedBits = 21, kMostGuidedBits = 58;
// Past this, a beam that finds nothing has met a foreign word, and widens twice as fast.
constexpr int kNarrowBeamBits = 25;
// The share of its limit that a hasty search may spend on finding nothing. More words have more rare rules.
constexpr double kHastyShareForWord = 1e-3;
// A poor guide makes its pass slow, so that is given up, with four times the allowance for each further
// attempt.
constexpr Search::Beams kUsualBeams{13, 41, 6};
// A derivation through unlisted rules seldom closes the bounds, but it brings them far closer.
constexpr Search::Beams kForeignBeams{49, 57, kInfinity};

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

Search::Search(const Index& index, const Language& language, bool hasty)
    : index_(index), language_(language), hasty_(hasty), chart_(index, language) {}

bool Search::is_possible(const Language& language, std::span<const Symbol> words) {
  if (!has_length(language.trees(), words.size())) return false;
  if (std::ranges::any_of(words, [&](Symbol word) { return word >= language.words(); })) return false;
  // Without a word layer, a lone word is the root.
  return words.size() != 1 || language.grammar().word_rules() || root_weight(language, words[0]) > 0;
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
  if (!has_length(language.trees(), length)) return 0;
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
  return climb(words, kUsualBeams, steps, limit, nullptr);
}

Interval Search::best(std::span<const Symbol> words, Steps& steps, double limit, std::vector<Node>& tree) {
  Interval interval = climb(words, kUsualBeams, steps, limit, &tree);
  if (tree.empty() && !hasty_) interval.narrow(climb(words, kForeignBeams, steps, limit, &tree));
  if (tree.empty()) interval.low = plain_bound(words, tree);
  return interval;
}

Interval Search::climb(std::span<const Symbol> words, Beams beams, Steps& steps, double limit,
                       std::vector<Node>* tree) {
  const std::size_t n = words.size();
  const bool fixed_root = std::holds_alternative<Symbol>(language_.root());
  const bool is_lone = n == 1 && index_.survey.words;
  if (is_lone && fixed_root) return lone_word(words[0], tree);
  limit += steps.taken();
  Interval interval{-kInfinity, 0};
  std::optional<Guide> guide;
  // Returns the log of the ratio of its own bounds, unless it is given up.
  const auto pass = [&](const Pruning& pruning, double until) -> std::optional<double> {
    std::optional<Found> found = chart_.run(words, pruning, steps, std::min(until, limit));
    if (!found) return {};
    const double before = interval.low;
    narrow(interval, found->low, found->high, n);
    if (tree && found->guide && interval.low > before) *tree = found->guide->nodes;
    if (found->guide && (!guide || found->guide->total > guide->total)) guide = std::move(found->guide);
    return found->high - found->low;
  };
  const bool balanced = std::holds_alternative<Balanced>(language_.trees());
  int beam_bits = beams.first,
      guided_bits = kFirstGuidedBits + static_cast<int>(balanced ? 0 : bits_for_length(n));
  double allowed = beams.allowance * usual_steps(language_, n);
  for (int attempt = 0; attempt < kAttempts && steps.taken() <= limit; ++attempt, allowed *= 4) {
    // Once the bounds are within a factor of e, there is no much better guide to find.
    if (interval.width() > 1 && beam_bits <= beams.last) {
      const bool long_sought = steps.taken() > kHastyShareForWord * n * limit;
      if (hasty_ && !guide && (beam_bits > kNarrowBeamBits || long_sought)) break;
      pass({{false, beam_bits, tree != nullptr}}, limit);
      beam_bits += kMoreBeamBits * (guide || beam_bits < kNarrowBeamBits ? 1 : 2);
    }
    if (!guide) continue;
    const std::optional<double> gap =
        pass({{true, guided_bits, tree != nullptr}, &*guide}, steps.taken() + allowed);
    if (interval.closed(n) || guided_bits > kMostGuidedBits) break;
    // The gap falls about as the threshold does.
    if (gap) guided_bits += static_cast<int>(std::clamp(2 + std::log2(*gap / (kPrecision * n)), 2.0, 8.0));
  }
  return is_lone && !interval.closed(n) ? lone_word(words[0], tree) : interval;
}

Interval Search::lone_word(Symbol word, std::vector<Node>* tree) const {
  std::vector<Symbol> roots{likeliest_root(language_)};
  if (!std::holds_alternative<Symbol>(language_.root())) {
    roots.resize(language_.symbols());
    std::iota(roots.begin(), roots.end(), 0);
  }
  std::vector<double> lows(roots.size()), highs(roots.size());
  language_.grammar().word_rules()->log_weights(roots, std::vector(roots.size(), word), {}, highs);
  for (std::size_t i = 0; i < roots.size(); ++i) {
    const Norm& norm = index_.word_rows.norms[roots[i]];
    highs[i] = norm.log_high(highs[i]) + std::log(root_weight(language_, roots[i]));
    lows[i] = highs[i] + std::log(norm.shrink);
  }
  if (tree) *tree = {{roots[std::ranges::max_element(lows) - lows.begin()], false}};
  const auto total = [&](const auto& logs) { return tree ? std::ranges::max(logs) : log_sum_exp(logs); };
  Interval interval{-kInfinity, 0};
  narrow(interval, total(lows) - sum_rounding(language_), total(highs) + sum_rounding(language_), 1);
  return interval;
}

Interval Search::salvage(std::span<const Symbol> words, Interval known, Steps& steps, double limit) {
  if (known.low == -kInfinity) known.narrow(climb(words, kForeignBeams, steps, limit, nullptr));
  std::vector<Node> tree;
  known.narrow({plain_bound(words, tree), kInfinity});
  limit += steps.taken();
  for (int bits = 4; bits <= 28 && !known.closed(words.size()); bits += 6) {
    const std::optional<Found> found = chart_.run(words, {{true, bits}}, steps, limit);
    if (!found) break;
    narrow(known, found->low, found->high, words.size());
  }
  return known;
}

double Search::plain_bound(std::span<const Symbol> words, std::vector<Node>& tree) const {
  const std::size_t top = tree.size();
  const double log = plain_derivation(words, true, tree);
  Interval interval;
  narrow(interval, log + std::log(root_weight(language_, tree[top].symbol)), kInfinity, words.size());
  return interval.low;
}

// Splits the words in half, with the root's symbol at every join. Returns the log weight of the rules.
double Search::plain_derivation(std::span<const Symbol> words, bool is_root, std::vector<Node>& tree) const {
  const Symbol root = likeliest_root(language_);
  if (words.size() == 1) {
    const auto& layer = index_.survey.words;
    const Symbol word = words[0];
    const Symbol head = !layer                                  ? word
                        : is_root || index_.words[word].empty() ? root
                                                                : index_.words[word][0].head;
    tree.push_back({head, false});
    return layer ? log_low(*layer, index_.word_rows.norms[head], head, word, 0) : 0;
  }
  tree.push_back({root, true});
  const std::size_t half = words.size() / 2, left = tree.size();
  double log = plain_derivation(words.first(half), false, tree);
  const std::size_t right = tree.size();
  log += plain_derivation(words.subspan(half), false, tree);
  return log + log_low(index_.survey.rules, index_.rule_rows.norms[root], root, tree[left].symbol,
                       tree[right].symbol);
}

}  // namespace randlang::inference::bounds
