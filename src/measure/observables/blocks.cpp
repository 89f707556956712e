// The entropies of blocks of consecutive words, and of hidden symbols in pre-order.

#include "randlang/measure/blocks.hpp"

#include <algorithm>
#include <cmath>

#include "measure/observable.hpp"
#include "randlang/measure/order.hpp"

namespace randlang {
namespace {

struct BlockProbe : Probe {
  BlockProbe(bool hidden, const Outline& outline, int longest)
      : hidden(hidden), counts(longest, hidden ? outline.symbols : outline.words, outline.tokens) {}

  void add(const Slice& slice) override {
    if (!hidden) return counts.add_sentences(slice.words, slice.word_ends);
    Buffer<Symbol> nodes(slice.shapes.size());
    for (std::size_t i = 0, rule = 0; i < nodes.size(); ++i) {
      nodes[i] = slice.shapes[i] ? slice.rules[rule++].head : slice.hidden[i - rule];
    }
    std::vector<std::size_t> ends(slice.word_ends.size());
    std::ranges::transform(slice.word_ends, slice.rule_ends, ends.begin(), std::plus());
    counts.add_sentences(nodes, ends);
  }

  void report(Measurements& out, const std::string& name) const {
    for (const double k : (out.curves[name] = counts.entropies()).x) {
      const Curve blocks = spectrum(counts.blocks(static_cast<int>(k)).counts());
      out.numbers[message(name, '_', k, "_bias")] = counted_entropy(blocks).bias / k;
    }
  }

  bool hidden;
  BlockCounts counts;
};

Report sampled_blocks(Survey& survey) {
  const auto attach = [&](bool hidden, double symbols) {
    const int longest = survey.selection.block_length;
    double entries = 0;
    for (int k = 1; k <= std::min(longest, kMaxBlockLength); ++k)
      entries += std::min(std::pow(symbols, k), survey.likely.rules);
    return survey.attach<BlockProbe>(entries, hidden, survey.outline, longest);
  };
  const BlockProbe* words = attach(false, survey.likely.words);
  const BlockProbe* nodes = survey.binary() ? attach(true, survey.likely.heads) : nullptr;
  return [=](Measurements& out) {
    words->report(out, "word_block_entropy");
    if (nodes) nodes->report(out, "hidden_block_entropy");
  };
}

}  // namespace

double block_entropy(const Corpus& corpus, int k, bool hidden) {
  if (hidden) require_binary(corpus);
  BlockProbe probe(hidden, outline_of(corpus), k);
  for_each_slice(corpus, 0, [&](const Slice& slice) { probe.add(slice); });
  return probe.counts.entropy(k);
}

Observable blocks_observable() {
  const auto row = [](const char* name, const char* label, const char* symbol, const char* collapse) {
    return Quantity{name,    label,    "block entropy", symbol, Quantity::Kind::series,
                    "block", collapse, false,           true,   Quantity::Averaging::counted};
  };
  return {"blocks",
          {row("hidden_block_entropy", "block entropy H_d({})", "H_d(k)", "1/logN"),
           row("word_block_entropy", "block entropy H_s({})", "H_s(k)", "")},
          sampled_blocks};
}

}  // namespace randlang
