#include "inference/bounds/chart.hpp"

#include <numbers>

#include "randlang/numeric/log_sum.hpp"

namespace randlang::inference::bounds {
namespace {

constexpr std::size_t kMostEntries = std::size_t{1} << 24, kMostEntriesForEachCell = 32;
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
    : index_(index), language_(language), place_(language.symbols()), right_place_(language.symbols()) {}

double Chart::bytes(const Language& language, std::size_t length) {
  const auto n = static_cast<double>(length);
  return sizeof(Cell) * (std::holds_alternative<Balanced>(language.trees()) ? n : n * (n + 3) / 2);
}

std::optional<Found> Chart::run(std::span<const Symbol> words, const Pruning& pruning, Steps& steps,
                                double limit) {
  words_ = words;
  steps_ = &steps;
  limit_ = limit;
  follow(pruning);
  entries_.clear();
  const auto top = std::holds_alternative<Balanced>(language_.trees()) ? balanced_tree() : any_trees();
  if (!top) return {};

  double low = 0, high = top->floor, best = 0;
  std::uint32_t best_entry = 0;
  for (const Entry& entry : entries(*top)) {
    const double weight = root_weight(language_, entry.symbol), term = weight * entry.low;
    high += weight * entry.high;
    if (term < 0x1p-900) continue;  // It may have been rounded up by underflow.
    low += term;
    if (term <= best) continue;
    best = term;
    best_entry = &entry - entries_.data();
  }
  // This also covers a root's law that sums to a little over 1.
  const double rounding = 1e-11 + 0x1p-51 * language_.symbols(), unit = top->power * std::numbers::ln2;
  Found found{
      std::log(low) + unit - rounding, pruning.upper ? std::log(high) + unit + rounding : kInfinity, {}};
  if (best > 0) found.guide = trace(best_entry);
  return found;
}

// Cells are kept by start, and those of the present end also in a column, so both runs are contiguous.
std::optional<Chart::Cell> Chart::any_trees() {
  const std::size_t n = words_.size();
  cells_.resize(n * (n + 1) / 2);
  column_.resize(n);
  for (std::uint32_t end = 1; end <= n; ++end) {
    for (std::uint32_t start = end; start-- > 0;) {
      Cell* const row = &cells_[start * (2 * n - start + 1) / 2];
      const std::size_t splits = end - start - 1;
      row[splits] = splits ? join({row, splits}, &column_[start + 1], start, start + 1, end) : leaf(start);
      column_[start] = row[splits];
      if (exhausted()) return {};
    }
  }
  return column_[0];
}

std::optional<Chart::Cell> Chart::balanced_tree() {
  const std::size_t n = words_.size();
  cells_.resize(n);
  for (std::uint32_t width = 1; width <= n; width *= 2) {
    for (std::uint32_t start = 0, half = width / 2; start < n; start += width) {
      cells_[start] =
          half ? join({&cells_[start], 1}, &cells_[start + half], start, start + half, start + width)
               : leaf(start);
      if (exhausted()) return {};
    }
  }
  return cells_[0];
}

bool Chart::exhausted() const {
  const std::size_t room = kMostEntries + kMostEntriesForEachCell * cells_.size() + 512 * words_.size();
  return steps_->taken() > limit_ || entries_.size() > std::min(room, std::size_t{1} << 31);
}

// The guide's weight for a span is the product of its word rules, and of the rules that join inside it.
void Chart::follow(const Pruning& pruning) {
  pruning_ = pruning;
  if (!pruning.guide) return;
  const Guide& guide = *pruning.guide;
  from_.resize(words_.size() + 1);
  to_.resize(words_.size() + 1);
  double before = 0;
  for (std::size_t i = 0; i <= words_.size(); ++i) {
    const double rarity = std::min(0.0, guide.joins[i] + kUsualJoin);
    to_[i] = before + rarity - pruning.bits;
    before += guide.joins[i];
    from_[i] = rarity - before;
    if (i < words_.size()) before += guide.words[i];
  }
}

Guide Chart::trace(std::uint32_t top) const {
  Guide guide{{}, std::vector<double>(words_.size() + 1)};
  guide.total = guide.root = std::log2(root_weight(language_, entries_[top].symbol));
  for (std::vector<std::uint32_t> due{top}; !due.empty();) {
    const Origin& origin = entries_[due.back()].origin;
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
