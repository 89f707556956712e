#include "randlang/language/corpus.hpp"

#include <algorithm>

#include "randlang/numeric/error.hpp"
#include "rules/walk.hpp"

namespace randlang {

Corpus::Corpus(Symbol symbols, Symbol words, bool derivations)
    : symbols(symbols), words(words), derivations(derivations) {
  if (words > (1 << 16)) tokens = Buffer<Symbol>();
}

std::vector<Symbol> Corpus::sentence(std::size_t i) const {
  return std::visit(
      [&](const auto& all) {
        return std::vector<Symbol>(all.begin() + offsets[i], all.begin() + offsets[i + 1]);
      },
      tokens);
}

void Corpus::add_sentence(std::span<const Symbol> sentence) {
  std::visit([&](auto& all) { all.insert(all.end(), sentence.begin(), sentence.end()); }, tokens);
  offsets.push_back(offsets.back() + std::ssize(sentence));
}

bool Corpus::binary() const { return derivations && (!list || list->binary()); }

Buffer<std::int32_t> Corpus::roots() const {
  require(derivations, "this corpus has no derivations: sample it with derivations=True");
  Buffer<std::int32_t> out(sentences(), -1);
  for (std::size_t i = 0, rule = 0; i < out.size(); ++i) {
    if (list) {
      if (!derivation(i).empty()) out[i] = list->rules()[derivation(i)[list->chooses_root()]].head;
    } else if (length(i) > 0) {
      out[i] = length(i) == 1 ? hidden[offsets[i]] : rules[rule].head;
      rule += length(i) - 1;
    }
  }
  return out;
}

void Corpus::add_derivation(std::span<const std::uint32_t> derivation) {
  const auto node = [&, wanted = binary()](const Production& rule) {
    if (!wanted) return;
    const bool branches = rule.body.size() == 2;
    if (branches || rule.is_word_rule()) shapes.push_back(branches);
    if (branches) rules.push_back({rule.head, rule.body[0].id, rule.body[1].id});
  };
  std::visit(
      [&](auto& all) {
        const auto leaf = [&](Symbol head, Symbol word) {
          hidden.push_back(head);
          all.push_back(word);
        };
        if (!derivation.empty()) walk(*list, derivation, node, leaf, [] {});
      },
      tokens);
  offsets.push_back(std::ssize(hidden));
  steps.insert(steps.end(), derivation.begin(), derivation.end());
  step_offsets.push_back(std::ssize(steps));
}

void Corpus::append(const Corpus& other, std::span<const std::size_t> chosen) {
  const auto copy = [](auto& to, const auto& from, std::size_t first, std::size_t count) {
    to.insert(to.end(), from.begin() + first, from.begin() + first + count);
  };
  std::size_t passed = 0, trees = 0;
  for (const std::size_t i : chosen) {
    const std::size_t first = other.offsets[i], count = other.length(i);
    std::visit([&]<class All>(All& all) { copy(all, std::get<All>(other.tokens), first, count); }, tokens);
    offsets.push_back(offsets.back() + static_cast<std::int64_t>(count));
    if (derivations) copy(hidden, other.hidden, first, count);
    if (list) {
      copy(steps, other.steps, other.step_offsets[i], other.derivation(i).size());
      step_offsets.push_back(std::ssize(steps));
    }
    if (!binary() || count == 0) continue;
    for (; passed < i; ++passed) trees += other.length(passed) > 0;
    copy(shapes, other.shapes, 2 * first - trees, 2 * count - 1);
    copy(rules, other.rules, first - trees, count - 1);
  }
}

Corpus Corpus::blank() const {
  Corpus other(symbols, words, derivations);
  other.list = list;
  other.layered = layered;
  return other;
}

void Corpus::truncate(std::size_t count) {
  offsets.resize(count + 1);
  const std::size_t leaves = token_count();
  std::visit([&](auto& all) { all.resize(leaves); }, tokens);
  if (!derivations) return;
  hidden.resize(leaves);
  if (list) {
    step_offsets.resize(count + 1);
    steps.resize(step_offsets.back());
  }
  if (!binary()) return;
  std::size_t trees = 0;
  for (std::size_t i = 0; i < count; ++i) trees += length(i) > 0;
  shapes.resize(2 * leaves - trees);
  rules.resize(leaves - trees);
}

void Corpus::validate() const {
  require(!offsets.empty() && offsets[0] == 0 && std::ranges::is_sorted(offsets),
          "offsets must start at 0 and never fall");
  const auto below = [](Symbol bound) { return [bound](Symbol value) { return value < bound; }; };
  std::visit(
      [&](const auto& all) {
        require(all.size() == token_count(), "the last offset must be the number of tokens");
        require(std::ranges::all_of(all, below(words)), "a token is outside the vocabulary");
      },
      tokens);
  if (!derivations || list) return;
  std::size_t node = 0, trees = 0;
  for (std::size_t i = 0; i < sentences(); ++i) {
    const std::size_t start = node;
    std::size_t open = length(i) > 0;
    trees += open;
    for (; open > 0 && node < shapes.size() && shapes[node] < 2; ++node) open = open + 2 * shapes[node] - 1;
    require(open == 0 && (node - start + 1) / 2 == length(i), "the shape of sentence ", i,
            " is no tree of its length");
  }
  const auto known = [&](const Rule& rule) { return std::max({rule.head, rule.left, rule.right}) < symbols; };
  require(node == shapes.size() && rules.size() == token_count() - trees && hidden.size() == token_count() &&
              std::ranges::all_of(rules, known) && std::ranges::all_of(hidden, below(symbols)),
          "the derivations do not fit the sentences");
}

}  // namespace randlang
