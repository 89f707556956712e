#include "randlang/language/labels.hpp"

#include <algorithm>
#include <utility>

#include "language/pre_order.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/parallel.hpp"
#include "randlang/rules/layered.hpp"
#include "rules/walk.hpp"

namespace randlang {
namespace {

void require_labelled(const Corpus& corpus) {
  require(corpus.derivations, "this corpus has no derivations: sample it with derivations=True");
}

// Goes through every tree from left to right: open(depth, symbol) at each node, word(depth) for each of its
// own words, and close(depth) after its last.
template <class Open, class Word, class Close>
void visit_trees(const Corpus& corpus, const Open& open, const Word& word, const Close& close) {
  std::vector<std::uint8_t> unfinished;  // for each open branching, how many children are still to close
  std::size_t node = 0, rule = 0, token = 0;
  for (std::size_t i = 0; i < corpus.sentences(); ++i) {
    if (i % 1024 == 0) poll_interrupt();
    if (corpus.length(i) == 0) continue;
    if (corpus.list) {
      std::ptrdiff_t depth = corpus.list->chooses_root() ? -2 : -1;
      walk(
          *corpus.list, corpus.derivation(i),
          [&](const Production& step) {
            if (++depth >= 0)
              open(depth, step.head - (corpus.layered ? corpus.layered->first_symbol(depth) : 0));
          },
          [&](Symbol /*head*/, Symbol /*word*/) { word(depth); },
          [&] {
            if (depth >= 0) close(depth);
            --depth;
          });
      continue;
    }
    for (const std::size_t end = node + 2 * corpus.length(i) - 1; node < end; ++node) {
      if (corpus.shapes[node]) {
        open(unfinished.size(), corpus.rules[rule++].head);
        unfinished.push_back(2);
        continue;
      }
      open(unfinished.size(), corpus.hidden[token++]);
      word(unfinished.size());
      close(unfinished.size());
      while (!unfinished.empty() && --unfinished.back() == 0) {
        unfinished.pop_back();
        close(unfinished.size());
      }
    }
  }
}

std::vector<Level> layered_levels(const Corpus& corpus, const LayeredGrammar& grammar) {
  const std::size_t L = grammar.depth();
  double nodes = 0;
  for (std::size_t t = 0; t <= L; ++t) nodes += grammar.width(t);
  require_memory(4 * nodes * corpus.sentences(), "the levels of this corpus");
  struct Node {
    std::uint32_t depth;
    std::int32_t symbol;
  };
  std::vector<Node> of_rule;
  std::vector<Level> all(L + 1);
  for (std::uint32_t t = 0; t <= L; ++t) {
    all[t].width = grammar.width(t);
    all[t].symbols.resize(corpus.sentences() * grammar.width(t));
    for (Symbol a = 0; t < L && a < grammar.symbols(t); ++a)
      of_rule.resize(grammar.first_rule(t) + grammar.layers()[t].firsts[a + 1],
                     {t, static_cast<std::int32_t>(a)});
  }
  const auto places = grammar.fixed() && corpus.token_count() > 0 ? pre_order_places(grammar) : Places();
  std::vector<std::int32_t*> next(L + 1);
  for (std::size_t t = 0; t <= L; ++t) next[t] = all[t].symbols.data();
  for (std::size_t i = 0; i < corpus.sentences(); ++i) {
    if (i % 1024 == 0) poll_interrupt();
    if (const std::span steps = corpus.derivation(i); !places.empty() && !steps.empty()) {
      for (std::size_t t = 0; t < L; ++t) {
        next[t] = std::ranges::transform(places[t], next[t], [&](std::uint32_t place) {
                    return of_rule[steps[place]].symbol;
                  }).out;
      }
    } else {
      // Pre-order meets the nodes of each depth from left to right.
      for (const std::uint32_t step : steps) {
        if (step < of_rule.size()) *next[of_rule[step].depth]++ = of_rule[step].symbol;
      }
    }
    std::visit(
        [&](const auto& tokens) {
          next[L] = std::copy_n(tokens.data() + corpus.offsets[i], corpus.length(i), next[L]);
        },
        corpus.tokens);
    for (std::size_t t = 0; t <= L; ++t) {
      std::int32_t* const end = all[t].symbols.data() + (i + 1) * all[t].width;
      std::fill(std::exchange(next[t], end), end, -1);
    }
  }
  return all;
}

}  // namespace

std::vector<Level> levels(const Corpus& corpus) {
  require_labelled(corpus);
  if (corpus.layered) return layered_levels(corpus, *corpus.layered);
  constexpr auto kNeeds = "levels need a layered language or balanced trees: ancestors() labels any tree";
  require(!corpus.list, kNeeds);
  std::vector<Level> all;
  visit_trees(
      corpus,
      [&](std::size_t depth, Symbol symbol) {
        require(depth < 32, kNeeds);
        if (depth == all.size()) all.push_back({std::size_t{1} << depth, {}});
        all[depth].symbols.push_back(static_cast<std::int32_t>(symbol));
      },
      [](std::size_t /*depth*/) {}, [](std::size_t /*depth*/) {});
  for (const Level& level : all) require(level.symbols.size() == level.width * corpus.sentences(), kNeeds);
  return all;
}

Ancestors ancestors(const Corpus& corpus, std::optional<std::size_t> depths) {
  require_labelled(corpus);
  std::size_t columns = depths.value_or(corpus.layered ? corpus.layered->depth() : 0);
  if (!depths && !corpus.layered) {
    visit_trees(
        corpus, [](std::size_t /*depth*/, Symbol /*symbol*/) {},
        [&](std::size_t depth) { columns = std::max(columns, depth + 1); }, [](std::size_t /*depth*/) {});
  }
  require_memory(9.0 * columns * (corpus.token_count() + 2),
                 message("a table of ancestors at ", columns, " depths"));
  const std::size_t cells = columns * corpus.token_count();
  Ancestors out{columns, Buffer<std::int32_t>(cells), Buffer<std::int32_t>(cells),
                Buffer<std::uint8_t>(cells, 0)};
  // Of the newest node at each depth that the sentence has reached.
  std::vector<std::int32_t> symbols, ordinals;
  std::vector<std::size_t> first_words;
  std::size_t token = 0;
  visit_trees(
      corpus,
      [&](std::size_t depth, Symbol symbol) {
        if (depth >= columns) return;
        if (depth == 0) ordinals.clear();
        if (depth == ordinals.size()) ordinals.push_back(-1);
        if (depth == symbols.size()) symbols.emplace_back(), first_words.emplace_back();
        symbols[depth] = static_cast<std::int32_t>(symbol);
        first_words[depth] = token;
        ++ordinals[depth];
      },
      [&](std::size_t depth) {
        for (std::size_t t = 0; t < columns; ++t) {
          out.symbols[token * columns + t] = t <= depth ? symbols[t] : -1;
          out.ordinals[token * columns + t] = t <= depth ? ordinals[t] : -1;
        }
        ++token;
      },
      [&](std::size_t depth) {
        if (depth < columns && token > first_words[depth]) out.boundaries[(token - 1) * columns + depth] = 1;
      });
  return out;
}

}  // namespace randlang
