// The outside pass and what it gives: expected counts, the symbols over each span, and masked words.

#include "inference/engine.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang::inference {
namespace {

using Member = Plan::Member;

// Smaller probabilities of masked words come from outside weights near the end of a double's range.
constexpr double kLeastFill = 1e-150;

// Covers the sentences that are trusted and possible, and returns their leaves.
std::vector<Cell> outside_pass(const Batch& batch) {
  std::vector<bool> wanted(batch.totals.size());
  batch.each_trusted([&](const Member& member, std::uint32_t owner) {
    wanted[owner] = bool{batch.totals[owner]};
    if (wanted[owner]) batch.chart.seed(*member.top, batch.totals[owner]);
  });
  std::vector<Cell> cells;
  for (std::size_t level = batch.plan.levels().size(); level-- > 0;) {
    cells.clear();
    std::ranges::copy_if(batch.plan.levels()[level], std::back_inserter(cells),
                         [&](const Cell& cell) { return wanted[cell.owner]; });
    if (!cells.empty()) batch.chart.spread(cells);
    batch.effort.spend(cells, Effort::kOutside);
  }
  return cells;
}

void add_root_posterior(const Model& model, const Batch& batch, std::uint32_t owner, std::span<double> sums) {
  std::vector<Entry> entries;
  batch.chart.read(batch.plan.members()[owner].top->as_left, entries);
  for (const Entry& entry : entries) {
    sums[entry.symbol] += (model.root_weight(entry.symbol) * entry.value / batch.totals[owner]).value();
  }
}

// Tells whether every possible word came out above kLeastFill.
bool fill_mask(const Model& model, const Chart& chart, const Cell& leaf, double* row) {
  std::vector<Entry> entries;
  chart.read_outside(leaf, entries);
  std::vector<Wide> outside(model.symbols);
  for (const Entry& entry : entries) outside[entry.symbol] = entry.value;
  const Wide sum = model.emission(outside, model.words);
  bool ample = true;
  for (Symbol word = 0; word < model.words; ++word) {
    row[word] = (model.emission(outside, word) / sum).value();
    ample = ample && (row[word] >= kLeastFill || model.lexicon[word].empty());
  }
  return ample;
}

// The nodes of a list's normal form over one cell.
std::vector<NormalNode> normal_nodes(const Model& model, const Batch& batch, const Cell& cell,
                                     std::span<const Entry> inside, std::span<const Entry> outside) {
  const auto& dense = model.dense_list;
  std::vector<NormalNode> nodes;
  for (std::size_t i = 0; i < inside.size(); ++i) {
    if (!outside[i].value) continue;
    const auto [symbol, weight] = inside[i];
    nodes.push_back({dense ? dense->own_symbol(symbol, cell.end - cell.start) : symbol, weight.log(),
                     (weight * outside[i].value).value()});
  }
  if (dense && !dense->root_rules.empty() && &cell == batch.plan.members()[0].top) {
    const NormalForm& form = dense->language.normal_form();
    nodes.push_back({form.root(), batch.totals[0].log() - form.log_nonempty(), 1});
  }
  return nodes;
}

void list_spans(const Model& model, const Batch& batch, Posterior& posterior) {
  std::vector<const Cell*> cells;
  for (const Cell& cell : batch.plan.levels().items()) cells.push_back(&cell);
  std::ranges::sort(cells, {}, [](const Cell* cell) { return std::pair(cell->start, cell->end); });
  std::vector<Entry> inside, outside;
  for (const Cell* cell : cells) {
    poll_interrupt();
    batch.chart.read(cell->as_left, inside);
    batch.chart.read_outside(*cell, outside);
    const auto add = [&](Symbol symbol, double probability) {
      if (probability == 0) return;
      for (const std::uint32_t field : {cell->start, cell->end, symbol}) posterior.spans.push_back(field);
      posterior.probabilities.push_back(probability);
    };
    if (const RuleLanguage* list = model.own_list()) {
      const std::vector<NormalNode> nodes = normal_nodes(model, batch, *cell, inside, outside);
      for (const auto& [symbol, probability] : list->normal_form().list_nodes(nodes))
        add(symbol, probability);
      if (cell == batch.plan.members()[0].top)
        std::ranges::copy(list->root_law(nodes), posterior.root.begin());
      continue;
    }
    for (std::size_t i = 0; i < inside.size(); ++i) inside[i].value = inside[i].value * outside[i].value;
    std::ranges::sort(inside, {}, &Entry::symbol);
    for (const Entry& entry : inside) add(entry.symbol, entry.value.value());
  }
}

}  // namespace

Counts Scorer::expected_counts(const Sentences& sentences, int threads) const {
  const Model& model = engine_->model;
  Counts counts{Buffer<double>(model.log_weights.size(), 0),
                {},
                Buffer<double>(model.list ? 0 : model.symbols, 0),
                initial_logs(model, sentences)};
  require(!sentences.masks, "expected counts need sentences without masks");
  const auto empties = std::ranges::count_if(counts.log_prob, [](double log) { return log > -kInfinity; });
  Pass pass{.mode = {.outside = true, .counts = true}, .threads = threads};
  if (backend_)
    pass.offload = [&](Order order) { return backend_->add_counts(sentences, std::move(order), counts); };
  engine_->run(sentences, pass, [&](const Batch& batch) {
    auto& doubts = batch.chart.doubts;
    const auto doubts_before = doubts;
    const std::vector<Cell> leaves = outside_pass(batch);
    if (leaves.empty()) return;
    const auto branchings = std::ranges::count_if(leaves, [](const Cell& leaf) { return leaf.start > 0; });
    // The sentences of a batch share their sums, so one overflow spoils them all.
    if (doubts != doubts_before || !batch.chart.close_counts(branchings)) {
      std::ranges::fill(doubts, 1);
      return;
    }
    batch.wait_for_turn();
    batch.chart.add_counts(leaves, counts.rules);
    batch.each_trusted([&](const Member& member, std::uint32_t owner) {
      counts.log_prob[member.sentence] = batch.totals[owner].log();
      if (!model.list && batch.totals[owner]) add_root_posterior(model, batch, owner, counts.root);
    });
  });
  engine_->normalise(sentences, counts.log_prob, 1, threads);
  if (model.dense_list)
    counts.rules = model.dense_list->own_counts(counts.rules, std::exchange(counts.root, {}));
  if (model.own_list()) {
    const std::vector<double> own = model.own_list()->normal_form().list_counts(counts.rules, empties);
    counts.rules.assign(own.begin(), own.end());
  } else {
    counts.words.assign(counts.rules.begin() + model.first_word_rule(), counts.rules.end());
    counts.rules.resize(model.first_word_rule());
  }
  return counts;
}

Posterior Scorer::posterior(const Sentences& sentence) const {
  require(sentence.size() == 1, "a posterior is for one sentence, not ", sentence.size());
  const Model& model = engine_->model;
  Posterior posterior{initial_logs(model, sentence)[0], Buffer<double>(symbols(), 0), {}, {}};
  engine_->run(sentence, {.mode = {.outside = true}, .first = Form::dense_double}, [&](const Batch& batch) {
    if (outside_pass(batch).empty() || batch.chart.doubts[0]) return;
    posterior.log_prob = batch.totals[0].log();
    if (!model.own_list()) add_root_posterior(model, batch, 0, posterior.root);
    list_spans(model, batch, posterior);
  });
  engine_->normalise(sentence, {&posterior.log_prob, 1}, 1, 1);
  return posterior;
}

Buffer<double> Scorer::fill_masks(const Sentences& sentences, int threads) const {
  const Model& model = engine_->model;
  Buffer<std::size_t> first_mask(sentences.size() + 1, 0);
  for (std::size_t i = 0; i < sentences.size(); ++i) {
    first_mask[i + 1] = first_mask[i];
    for (std::size_t j = 0; j < sentences.length(i); ++j) {
      first_mask[i + 1] += sentences.word(i, j, model.words) == model.words;
    }
  }
  require_memory(8.0 * first_mask.back() * model.words, "the table of masked words");
  Buffer<double> rows(first_mask.back() * model.words, 0);
  const Pass pass{
      .mode = {.outside = true}, .threads = threads, .first = Form::dense_double, .every_entry = true};
  engine_->run(sentences, pass, [&](const Batch& batch) {
    outside_pass(batch);
    batch.each_trusted([&](const Member& member, std::uint32_t owner) {
      std::size_t mask = first_mask[member.sentence];
      for (const Cell& leaf : batch.plan.leaves(member)) {
        if (leaf.left != model.words || !batch.totals[owner] || mask == first_mask[member.sentence + 1])
          continue;
        poll_interrupt();
        if (!fill_mask(model, batch.chart, leaf, &rows[mask++ * model.words])) batch.chart.doubts[owner] = 1;
      }
    });
  });
  return rows;
}

}  // namespace randlang::inference
