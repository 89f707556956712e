// What is measured on sequences: single words, blocks, and pairs of words at a distance.

#include "measure/names.hpp"
#include "measure/sentence_errors.hpp"
#include "randlang/measure/blocks.hpp"
#include "randlang/measure/order.hpp"
#include "randlang/numeric/error.hpp"

namespace randlang {
namespace {

class WordProbe : public Probe {
 public:
  explicit WordProbe(const Setting& setting)
      : tally_({setting.words, 1, 1}, setting.tokens), passages_(setting) {}

  void add(const Slice& slice) override {
    ids_.resize(slice.words.size());
    tally_.add(slice.words, ids_.data());
    distinct_error_.add(passages_.ends(slice.word_ends), ids_, tally_.distinct());
  }

  void report(Measurements& out) const override {
    report_counts(out, kWordNames, tally_, distinct_error_.error());
    const Curve& counts = out.curves[kWordNames.spectrum];
    out.curves["zipf"] = ranked(counts);
    out.numbers["word_entropy"] = entropy(counts);
  }

 private:
  Tally tally_;
  Passages passages_;
  Buffer<Tally::Id> ids_;
  DistinctError distinct_error_;
};

class BlockProbe : public Probe {
 public:
  BlockProbe(Layer layer, const Setting& setting, int longest)
      : hidden_(layer == Layer::hidden),
        counts_(longest, hidden_ ? setting.symbols : setting.words, setting.tokens) {}

  void add(const Slice& slice) override {
    if (!hidden_) return counts_.add_sentences(slice.words, slice.word_ends);
    // The symbol of every node, in pre-order.
    Buffer<Symbol> nodes(slice.shapes.size());
    for (std::size_t i = 0, rule = 0; i < nodes.size(); ++i) {
      nodes[i] = slice.shapes[i] ? slice.rules[rule++].head : slice.hidden[i - rule];
    }
    std::vector<std::size_t> ends(slice.word_ends.size());
    std::ranges::transform(slice.word_ends, slice.rule_ends, ends.begin(), std::plus());
    counts_.add_sentences(nodes, ends);
  }

  void report(Measurements& out) const override {
    out.curves[hidden_ ? "hidden_block_entropy" : "word_block_entropy"] = counts_.entropies();
  }

  const BlockCounts& counts() const { return counts_; }

 private:
  bool hidden_;
  BlockCounts counts_;
};

class DistanceProbe : public Probe {
 public:
  DistanceProbe(const Setting& setting, int distance) {
    require(distance >= 1, "distance must be at least 1, not ", distance);
    for (int rest = distance; rest > 0; rest /= 2) {
      pairs_.emplace_back(Rule{setting.words, setting.words, 1}, setting.tokens);
    }
  }

  void add(const Slice& slice) override {
    Buffer<Symbol> earlier(slice.words.size()), later(slice.words.size());
    for (std::size_t step = 0; step < pairs_.size(); ++step) {
      const std::size_t distance = std::size_t{1} << step;
      std::size_t count = 0;
      for_each_sentence(slice, slice.word_ends, [&](std::uint64_t, std::size_t begin, std::size_t end) {
        for (std::size_t i = begin; i + distance < end; ++i, ++count) {
          earlier[count] = slice.words[i];
          later[count] = slice.words[i + distance];
        }
      });
      pairs_[step].add_pairs({earlier.data(), count}, {later.data(), count});
    }
  }

  void report(Measurements& out) const override {
    Curve& curve = out.curves["word_information"];
    for (std::size_t step = 0; step < pairs_.size(); ++step) {
      const Tally& pairs = pairs_[step];
      const double joint = entropy(spectrum(pairs.counts()));
      if (std::isnan(joint)) continue;
      curve.add(std::size_t{1} << step, entropy(spectrum(pairs.marginal({1, 0, 0}))) +
                                            entropy(spectrum(pairs.marginal({0, 1, 0}))) - joint);
    }
  }

 private:
  std::vector<Tally> pairs_;  // at the distances 1, 2, 4, ...
};

}  // namespace

std::unique_ptr<Probe> word_probe(const Setting& setting) { return std::make_unique<WordProbe>(setting); }

std::unique_ptr<Probe> block_probe(Layer layer, const Setting& setting, int longest) {
  return std::make_unique<BlockProbe>(layer, setting, longest);
}

std::unique_ptr<Probe> distance_probe(const Setting& setting, int distance) {
  return std::make_unique<DistanceProbe>(setting, distance);
}

double block_entropy(const Corpus& corpus, int k, bool hidden) {
  if (hidden) require_derivations(corpus);
  BlockProbe probe(hidden ? Layer::hidden : Layer::surface, setting_of(corpus), k);
  for_each_slice(corpus, 0, [&](const Slice& slice) { probe.add(slice); });
  return probe.counts().entropy(k);
}

}  // namespace randlang
