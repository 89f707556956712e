#include "inference/bounds/chart.hpp"

#include <numbers>

#include "randlang/numeric/log_sum.hpp"

namespace randlang::inference::bounds {
namespace {

// The root's symbol need not be among the likeliest over the whole sentence.
constexpr int kRootBits = 8;
// A floor stands for any symbol, so it can spare a derivation the rule at either edge of its span. Where that
// rule is this many bits below certain or more, the threshold is lowered to match.
constexpr double kUsualJoin = 4;

}  // namespace

double root_weight(const Language& language, Symbol symbol) {
  if (const auto* fixed = std::get_if<Symbol>(&language.root())) return *fixed == symbol ? 1 : 0;
  const auto* law = std::get_if<std::vector<double>>(&language.root());
  return law ? (*law)[symbol] : 1.0 / language.symbols();
}

Chart::Chart(const Index& index, const Language& language)
    : index_(index), language_(language), cells_(index) {}

double Chart::bytes(const Language& language, std::size_t length) {
  const auto n = static_cast<double>(length);
  return std::holds_alternative<Balanced>(language.trees()) ? sizeof(Cell) * n : Spans::bytes(n);
}

std::optional<Found> Chart::run(std::span<const Symbol> words, const Pruning& pruning, Steps& steps,
                                double limit) {
  words_ = words;
  follow(pruning);
  cells_.start(pruning.mode, steps, limit);
  const auto top = std::holds_alternative<Balanced>(language_.trees()) ? balanced_tree() : any_trees();
  if (!top) return {};

  double low = 0, high = 0, best = 0;
  std::uint32_t best_entry = 0;
  const auto gather = [&](double sum, double term) {
    return pruning.mode.best ? std::max(sum, term) : sum + term;
  };
  for (std::uint32_t place = top->first; place < top->first + top->count; ++place) {
    const Entry& entry = cells_.entry(place);
    const double weight = root_weight(language_, entry.symbol), term = weight * entry.low;
    high = gather(high, weight * entry.high);
    if (term < 0x1p-900) continue;  // It may have been rounded up by underflow.
    low = gather(low, term);
    if (term <= best) continue;
    best = term;
    best_entry = place;
  }
  const double rounding = sum_rounding(language_), unit = top->power * std::numbers::ln2;
  Found found{std::log(low) + unit - rounding,
              pruning.mode.upper ? std::log(high + top->floor) + unit + rounding : kInfinity,
              {}};
  if (best > 0) found.guide = trace(best_entry);
  return found;
}

std::optional<Cell> Chart::any_trees() {
  const std::size_t n = words_.size();
  spans_.reset(n);
  for (std::uint32_t end = 1; end <= n; ++end) {
    spans_.set(end - 1, end, cells_.leaf(words_[end - 1], threshold(end - 1, end)));
    for (std::uint32_t start = end - 1; start-- > 0;) {
      spans_.join(cells_, start, end, threshold(start, end));
      if (cells_.exhausted(spans_.size(), n)) return {};
    }
  }
  return spans_.from(0);
}

std::optional<Cell> Chart::balanced_tree() {
  const std::size_t n = words_.size();
  level_.resize(n);
  for (std::uint32_t width = 1; width <= n; width *= 2) {
    for (std::uint32_t start = 0, half = width / 2; start < n; start += width) {
      const Threshold least = threshold(start, start + width);
      level_[start] = half ? cells_.join({&level_[start], 1}, &level_[start + half], start + half, least)
                           : cells_.leaf(words_[start], least);
      if (cells_.exhausted(n, n)) return {};
    }
  }
  return level_[0];
}

Threshold Chart::threshold(std::uint32_t start, std::uint32_t end) const {
  const bool is_root = end - start == words_.size();
  if (!pruning_.guide) return {-1.0 * pruning_.mode.bits - (is_root ? kRootBits : 0), true, is_root};
  return {from_[start] + to_[end] + (is_root ? pruning_.guide->root : 0), false, is_root};
}

// The guide's weight for a span is the product of its word rules, and of the rules that join inside it.
void Chart::follow(const Pruning& pruning) {
  pruning_ = pruning;
  if (!pruning.guide) return;
  const Guide& guide = *pruning.guide;
  from_.resize(words_.size() + 1);
  to_.resize(words_.size() + 1);
  // Beside a floor, a word is free to take its likeliest symbol.
  const auto word_rarity = [&](std::size_t i) {
    if (!index_.survey.words) return 0.0;
    const auto rules = index_.words[words_[i]];
    return std::min(0.0, guide.words[i] + kUsualJoin -
                             std::log2(rules.empty() ? index_.survey.words->cut() : rules[0].weight));
  };
  double before = 0;
  for (std::size_t i = 0; i <= words_.size(); ++i) {
    const double rarity = std::min(0.0, guide.joins[i] + kUsualJoin);
    to_[i] = before + std::min(rarity, i < words_.size() ? word_rarity(i) : 0) - pruning.mode.bits;
    before += guide.joins[i];
    from_[i] = std::min(rarity, i > 0 ? word_rarity(i - 1) : 0) - before;
    if (i < words_.size()) before += guide.words[i];
  }
}

Guide Chart::trace(std::uint32_t top) const {
  Guide guide;
  guide.joins.resize(words_.size() + 1);
  guide.total = guide.root = std::log2(root_weight(language_, cells_.entry(top).symbol));
  for (std::vector<std::uint32_t> due{top}; !due.empty();) {
    const Entry& entry = cells_.entry(due.back());
    const Origin& origin = entry.origin;
    guide.nodes.push_back({entry.symbol, origin.split > 0});
    due.pop_back();
    const double weight = std::log2(static_cast<double>(origin.weight));
    guide.total += weight;
    if (origin.split == 0) {
      guide.words.push_back(weight);
    } else {
      guide.joins[origin.split] = weight;
      due.insert(due.end(), {origin.right, origin.left});
    }
  }
  return guide;
}

}  // namespace randlang::inference::bounds
