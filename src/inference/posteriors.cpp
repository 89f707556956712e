// What the outside pass gives: expected counts, the symbols over each span, and masked words.

#include "inference/evidence/fixed_tree.hpp"
#include "inference/outside.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang::inference {
namespace {

using Member = Plan::Member;

// Smaller probabilities of masked words come from outside weights near the end of a double's range.
constexpr double kLeastFill = 1e-150;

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

}  // namespace

Counts Scorer::expected_counts(const Sentences& sentences, int threads) const {
  require(!sentences.masks, "expected counts need sentences without masks");
  if (engine_->fixed_tree && !backend_) return engine_->fixed_tree->expected_counts(sentences, threads);
  const Model& model = engine_->model;
  Counts counts{Buffer<double>(model.log_weights.size(), 0),
                {},
                Buffer<double>(model.list ? 0 : model.symbols, 0),
                initial_logs(model, sentences)};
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
  if (engine_->fixed_tree) return engine_->fixed_tree->posterior(sentence);
  const Model& model = engine_->model;
  Posterior posterior{initial_logs(model, sentence)[0], Buffer<double>(symbols(), 0), {}, {}};
  engine_->run(sentence, {.mode = {.outside = true}, .first = Form::dense_double}, [&](const Batch& batch) {
    if (outside_pass(batch).empty() || batch.chart.doubts[0]) return;
    posterior.log_prob = batch.totals[0].log();
    add_root_law(model, batch, 0, posterior.root);
    list_spans(model, batch, 0, posterior);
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
  if (engine_->fixed_tree) {
    engine_->fixed_tree->fill_masks(sentences, first_mask, rows, threads);
    return rows;
  }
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
