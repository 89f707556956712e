#include "inference/evidence/charted.hpp"

#include "inference/evidence/dense_lexicon.hpp"
#include "inference/outside.hpp"
#include "inference/sums.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang::inference {
namespace {

// Observations as sentences of masks, whose leaves are then made from the likelihoods.
class SoftSentences {
 public:
  SoftSentences(const Model& model, const Observed& observed)
      : model_(model), observed_(observed), lexicon_(model), shifts_(observed.size(), 0) {
    observed.check(0, observed.size());
    for (std::size_t i = 0; i < observed.size(); ++i) masks_.add_masks(observed.length(i));
  }

  Sentences view() const { return masks_.view(); }

  Pass pass(Mode mode, int threads) {
    return {.mode = mode,
            .threads = threads,
            .first = observed_.single() ? Form::dense_single : Form::dense_double,
            .leaves = [this](const Plan& plan, Chart& chart) { fill(plan, chart); }};
  }

  // What the leaves of an observation leave out of its log weight.
  double shift(std::size_t i) const { return shifts_[i]; }
  const DenseLexicon& lexicon() const { return lexicon_; }

 private:
  // The heaviest head of each leaf weighs 1, so that likelihoods on any scale stay in range.
  void fill(const Plan& plan, Chart& chart) {
    Sums sums;
    std::vector<Entry> words, heads;
    for (const Plan::Member& member : plan.members()) {
      shifts_[member.sentence] = 0;
      for (const Cell& leaf : plan.leaves(member)) {
        poll_interrupt();
        observed_.read(member.sentence, leaf.start, words);
        if (!lexicon_.heads(words, heads)) wide_heads(words, sums, heads);
        Wide heaviest;
        for (const Entry& head : heads) heaviest = std::max(heaviest, head.value);
        for (Entry& head : heads) head.value = head.value / heaviest;
        shifts_[member.sentence] += heaviest.log();
        chart.fill_soft(leaf, heads);
      }
    }
  }

  void wide_heads(std::span<const Entry> words, Sums& sums, std::vector<Entry>& heads) const {
    sums.reset(model_.symbols);
    for (const auto& [word, likelihood] : words) {
      for (const Headed& rule : model_.lexicon[word])
        sums.add(rule.head, rule.weight * likelihood, Semiring::sum);
    }
    heads.clear();
    for (const Symbol head : sums.keys()) heads.push_back({head, sums[head]});
  }

  const Model& model_;
  const Observed& observed_;
  DenseLexicon lexicon_;
  OwnSentences masks_;
  Buffer<double> shifts_;
};

void write_words(const Model& model, const Batch& batch, const Plan::Member& member, const Observed& observed,
                 const DenseLexicon& lexicon, Marginals::Level& out) {
  std::vector<Entry> heads, words;
  std::vector<Wide> outside(model.symbols);
  for (const Cell& leaf : batch.plan.leaves(member)) {
    poll_interrupt();
    batch.chart.read_outside(leaf, heads);
    for (const Entry& head : heads) outside[head.symbol] = head.value;
    observed.read(member.sentence, leaf.start, words);
    if (!lexicon.emit(heads, words)) {
      for (Entry& word : words) word.value = word.value * model.emission(outside, word.symbol);
    }
    Wide sum;
    for (const Entry& word : words) sum += word.value;
    for (const Entry& word : words) {
      set_marginal(out, observed.offsets[member.sentence] + leaf.start, word.symbol,
                   (word.value / sum).value());
    }
    for (const Entry& head : heads) outside[head.symbol] = {};
  }
}

// Every depth of balanced trees.
void write_depths(const Model& model, const Batch& batch, std::vector<Marginals::Level>& levels) {
  const std::size_t depth = levels.size() - 2;
  for (std::size_t height = 0; height <= depth; ++height) {
    Marginals::Level& out = levels[depth - height];
    for (const Cell& cell : batch.plan.levels()[height]) {
      if (batch.chart.doubts[cell.owner] || !batch.totals[cell.owner]) continue;
      const std::size_t row = batch.plan.members()[cell.owner].sentence * out.nodes + (cell.start >> height);
      for (const auto& [symbol, probability] : cell_law(model, batch, cell))
        set_marginal(out, row, symbol, probability);
    }
  }
}

// Draws the trees of sentences with masks. make_tracer(batch) knows what the masks stand for.
template <class MakeTracer>
std::vector<Traced> trace_all(Scorer::Engine& engine, const Sentences& sentences, const Pass& pass,
                              const Draws& draws, const MakeTracer& make_tracer) {
  const Model& model = engine.model;
  std::vector<Traced> trees(sentences.size() * draws.samples);
  engine.run(sentences, pass, [&](const Batch& batch) {
    Tracer tracer = make_tracer(batch);
    batch.each_trusted([&](const Plan::Member& member, std::uint32_t owner) {
      for (std::size_t k = 0; k < draws.samples && batch.totals[owner]; ++k) {
        Stream random = draw_stream(draws.seed, member.sentence, k);
        trees[member.sentence * draws.samples + k] = tracer.trace(*member.top, &random);
      }
    });
  });
  for (std::size_t i = 0; model.empty && i < trees.size(); ++i) {
    if (sentences.length(i / draws.samples) > 0) continue;
    poll_interrupt();
    Stream random = draw_stream(draws.seed, i / draws.samples, i % draws.samples);
    trees[i].finish(model, &random);
  }
  return trees;
}

}  // namespace

void OwnSentences::add(const Sentences& sentences, std::size_t i, Symbol words, std::size_t least) {
  for (std::size_t position = 0; position < sentences.length(i); ++position) {
    const Symbol word = sentences.word(i, position, words);
    tokens_.push_back(word < words ? static_cast<int>(word) : word == words ? kMasked : kUnknown);
  }
  add_masks(least - std::min(least, sentences.length(i)));
}

void OwnSentences::add_masks(std::size_t count) {
  tokens_.insert(tokens_.end(), count, kMasked);
  offsets_.push_back(std::ssize(tokens_));
}

Sentences OwnSentences::view() const {
  Sentences sentences(std::span<const std::int32_t>(tokens_), offsets_);
  sentences.masks = sentences.unknowns = true;
  return sentences;
}

Spellings::Spellings(const Model& model)
    : rules_(model.symbols, [&](const auto& add) {
        for (Symbol word = 0; word < model.words; ++word) {
          for (const Headed& rule : model.lexicon[word])
            add(rule.head, Spelling{word, rule.number, rule.weight});
        }
      }) {}

std::uint32_t Spellings::draw(Symbol head, Stream& random, const std::vector<Entry>* likelihoods) const {
  const auto rules = rules_[head];
  std::vector<Wide> weights(rules.size());
  for (std::size_t i = 0, at = 0; i < rules.size(); ++i) {
    weights[i] = rules[i].weight;
    if (!likelihoods) continue;
    while (at + 1 < likelihoods->size() && (*likelihoods)[at].symbol < rules[i].word) ++at;
    weights[i] = (*likelihoods)[at].symbol == rules[i].word ? weights[i] * (*likelihoods)[at].value : Wide();
  }
  return rules[pick(weights, &random)].number;
}

Tracer Spellings::tracer(const Model& model, const Batch& batch) const {
  Tracer tracer(model, batch);
  tracer.unmask = [this](const Cell& /*leaf*/, Symbol head, Stream& random) { return draw(head, random); };
  return tracer;
}

Marginals chart_marginals(Scorer::Engine& engine, const Observed& observed, bool spans, int threads) {
  const Model& model = engine.model;
  const std::size_t size = observed.size(), positions = observed.offsets.back();
  const std::size_t symbols = model.own_list() ? model.own_list()->symbols() : model.symbols;
  const bool depths = model.shape == Shape::balanced && !model.own_list();
  require_memory(8 * ((depths ? 2.0 * positions : 2.0 * size) * symbols + 1.0 * positions * model.words),
                 "the table of marginals");
  SoftSentences soft(model, observed);
  Marginals found{{}, initial_logs(model, soft.view()), {}};
  for (std::size_t nodes = 1; nodes <= (depths ? model.length : 1); nodes *= 2) {
    found.levels.push_back(blank_level(observed, size * nodes, nodes, symbols, true));
  }
  found.levels.push_back(blank_level(observed, positions, model.length, model.words, true));
  if (spans) found.spans.assign(size, {0, Buffer<double>(symbols, 0), {}, {}});
  const double log_rest = model.log_shape - (model.global ? engine.tables.descents().total.log() : 0);
  engine.run(soft.view(), soft.pass({.outside = true}, threads), [&](const Batch& batch) {
    if (outside_pass(batch).empty()) return;
    if (depths) write_depths(model, batch, found.levels);
    batch.each_trusted([&](const Plan::Member& member, std::uint32_t owner) {
      if (!batch.totals[owner]) return;
      const std::size_t i = member.sentence;
      found.log_evidence[i] = batch.totals[owner].log() + soft.shift(i) + log_rest;
      write_words(model, batch, member, observed, soft.lexicon(), found.levels.back());
      Buffer<double> root(symbols, 0);
      add_root_law(model, batch, owner, root);
      for (Symbol a = 0; a < symbols; ++a) set_marginal(found.levels[0], i, a, root[a]);
      if (!spans) return;
      found.spans[i].root = std::move(root);
      list_spans(model, batch, owner, found.spans[i]);
    });
  });
  for (std::size_t i = 0; i < found.spans.size(); ++i) found.spans[i].log_prob = found.log_evidence[i];
  return found;
}

std::vector<Traced> chart_samples(Scorer::Engine& engine, const Observed& observed, const Draws& draws) {
  SoftSentences soft(engine.model, observed);
  const Spellings spellings(engine.model);
  return trace_all(engine, soft.view(), soft.pass({}, draws.threads), draws, [&](const Batch& batch) {
    Tracer tracer(engine.model, batch);
    tracer.unmask = [&, words = std::vector<Entry>()](const Cell& leaf, Symbol head, Stream& random) mutable {
      observed.read(batch.plan.members()[leaf.owner].sentence, leaf.start, words);
      return spellings.draw(head, random, &words);
    };
    return tracer;
  });
}

std::vector<Traced> chart_infill(Scorer::Engine& engine, const Sentences& sentences, const Draws& draws) {
  const Spellings spellings(engine.model);
  return trace_all(engine, sentences, {.threads = draws.threads}, draws,
                   [&](const Batch& batch) { return spellings.tracer(engine.model, batch); });
}

}  // namespace randlang::inference
