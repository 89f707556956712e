#include "inference/dense_list.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "inference/model.hpp"

namespace randlang::inference {
namespace {

constexpr std::uint32_t kAbsent = DenseList::kAbsent;
using Heights = std::vector<std::uint32_t>;  // by symbol; kAbsent for one that heads no rule

// The rules a → b c and a → word.
template <class Visit>
void each_dense_rule(const NormalForm& form, const Visit& visit) {
  for (const auto rules : {form.binary(), form.lexical()}) std::ranges::for_each(rules, visit);
}

bool start_only_chooses(const NormalForm& form) {
  const Symbol start = form.root();
  const auto from_start = [&](const NormalRule& rule) { return rule.head == start; };
  const auto holds_start = [&](const NormalRule& rule) {
    return rule.head == start || rule.left == start || rule.right == start;
  };
  return std::ranges::all_of(form.unary(), from_start) && std::ranges::none_of(form.lexical(), from_start) &&
         std::ranges::none_of(form.binary(), holds_start);
}

// The height of each symbol, if all trees are the same balanced one.
std::optional<Heights> balanced_heights(const NormalForm& form) {
  Heights heights(form.symbols(), kAbsent);
  for (const NormalRule& rule : form.lexical()) heights[rule.head] = 0;
  for (bool grew = true; std::exchange(grew, false);) {
    for (const NormalRule& rule : form.binary()) {
      const std::uint32_t below = heights[rule.left], above = heights[rule.head];
      if (below == kAbsent || heights[rule.right] == kAbsent) continue;
      if (heights[rule.right] != below || (above != kAbsent && above != below + 1)) return std::nullopt;
      if (std::int64_t{2} << below > kMaxLength) return std::nullopt;
      grew |= above == kAbsent;
      heights[rule.head] = below + 1;
    }
  }
  for (const NormalRule& rule : form.unary()) {
    if (heights[rule.left] != heights[form.unary()[0].left]) return std::nullopt;
  }
  return heights;
}

// The dense chart takes a step about 64 times as fast as the sparse one, which skips absent rules and empty
// cells. So it needs that share of all rules, and about one rule that applies to any two words. A handful of
// rules costs little either way, and keeps its double precision.
bool repays(const DenseList& dense, const Heights& heights) {
  const NormalForm& form = dense.language.normal_form();
  const double N = dense.symbols, layers = std::max<std::size_t>(dense.depth, 1);
  double rules = 0;  // in a layer, with the copies
  for (const NormalRule& rule : form.binary()) rules += N / dense.own_symbols[heights[rule.head]].size();
  rules /= layers;
  std::vector<bool> used(dense.language.words());
  for (const NormalRule& rule : form.lexical()) used[rule.left] = true;
  const double emitters = form.lexical().size() / (N * std::ranges::count(used, true));
  const double places = layers * N * N * N + N * dense.language.words();
  return rules >= 8 && 64 * rules >= N * N * N && rules * emitters * emitters >= 1 && N <= kMaxDenseSymbols &&
         places < 0x1p32 && (places < 1e6 || 48 * places < available_memory());
}

// Fails if two rules have the same symbols.
bool place_rules(DenseList& dense, const Heights& heights, std::span<const Symbol> places) {
  const NormalForm& form = dense.language.normal_form();
  const std::size_t N = dense.symbols, T = dense.language.words();
  const std::size_t first_word_rule = std::max<std::size_t>(dense.depth, 1) * N * N * N;
  const auto branchings = [&](std::size_t height, std::size_t head) {
    return &dense.own_rules[((std::max<std::size_t>(height, 1) - 1) * N + head) * N * N];
  };
  bool distinct = true;
  const auto put = [&](std::uint32_t& place, const NormalRule& rule) {
    distinct &= std::exchange(place, &rule - form.rules().data()) == kAbsent;
  };
  dense.own_rules.assign(first_word_rule + N * T, kAbsent);
  for (const NormalRule& rule : form.binary()) {
    put(branchings(heights[rule.head], places[rule.head])[places[rule.left] * N + places[rule.right]], rule);
  }
  for (const NormalRule& rule : form.lexical()) {
    put(dense.own_rules[first_word_rule + places[rule.head] * T + rule.left], rule);
  }
  if (!form.unary().empty()) dense.root_rules.assign(N, kAbsent);
  for (const NormalRule& rule : form.unary()) put(dense.root_rules[places[rule.left]], rule);
  // An entry of 0 in every cell would look like underflow to the chart.
  for (std::size_t height = 1; height <= dense.depth; ++height) {
    for (std::size_t a = dense.own_symbols[height].size(); a < N; ++a) {
      std::copy_n(branchings(height, 0), N * N, branchings(height, a));
    }
  }
  return distinct;
}

}  // namespace

std::optional<DenseList> DenseList::of(const RuleLanguage& language, bool balanced) {
  const NormalForm& form = language.normal_form();
  // Behind a rule with an empty child lie many derivations, and the best parse needs other weights.
  const auto is_empty = [](const Production& rule) { return rule.body.empty(); };
  if (form.binary().empty() || (!form.unary().empty() && !start_only_chooses(form)) ||
      std::ranges::any_of(language.list().rules(), is_empty)) {
    return std::nullopt;
  }
  Heights heights(form.symbols(), kAbsent);
  if (auto found = balanced_heights(form)) {
    if (!balanced) return std::nullopt;
    heights = std::move(*found);
  } else {
    each_dense_rule(form, [&](const NormalRule& rule) { heights[rule.head] = 0; });
  }

  DenseList dense{language};
  std::vector<Symbol> places(form.symbols());
  for (Symbol own = 0; own < form.symbols(); ++own) {
    if (heights[own] == kAbsent) continue;
    dense.depth = std::max<std::size_t>(dense.depth, heights[own]);
    dense.own_symbols.resize(dense.depth + 1);
    places[own] = dense.own_symbols[heights[own]].size();
    dense.own_symbols[heights[own]].push_back(own);
    dense.symbols = std::max(dense.symbols, places[own] + 1);
  }
  if (!repays(dense, heights) || !place_rules(dense, heights, places)) return std::nullopt;
  return dense;
}

Symbol DenseList::own_symbol(Symbol symbol, std::size_t words) const {
  return own_symbols[depth > 0 ? std::countr_zero(words) : 0][symbol];
}

Buffer<double> DenseList::own_counts(std::span<const double> rules, std::span<const double> roots) const {
  Buffer<double> counts(language.normal_form().rules().size(), 0);
  const auto add = [&](std::span<const std::uint32_t> own, std::span<const double> dense) {
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (own[i] != kAbsent) counts[own[i]] += dense[i];
    }
  };
  add(own_rules, rules);
  add(root_rules, roots);
  return counts;
}

}  // namespace randlang::inference
