// Next-token probabilities, from the vectors that are due after each prefix.

#include "inference/evidence/fixed_tree.hpp"
#include "inference/prefixes.hpp"
#include "randlang/numeric/error.hpp"

namespace randlang::inference {
namespace {

using Member = Plan::Member;

Pass prefix_pass(const Model& model, const Backend* backend, int threads) {
  require(!model.limits || !backend,
          "a GPU has no next-token probabilities under min_length or max_length: use the processor");
  require(
      model.shape == Shape::balanced || (model.shape == Shape::any && model.length == 0),
      "next-token probabilities have no exact one-pass algorithm on these trees: use Bernoulli or Balanced "
      "trees, or mask the words to come and call fill_masks");
  return {.threads = threads, .every_entry = true, .prefixes = true};
}

constexpr double kAgreement = 1e-10;

bool agree(Wide low, Wide high) { return close(low, high, kAgreement); }

// Clears each sentence in doubt whose prefixes weigh the same by their upper bounds, if it passes
// same_results(upper prefixes, upper chart, owner) too.
template <class Check>
void clear_doubts(const Model& model, const Batch& batch, const Prefixes& prefixes,
                  const Check& same_results) {
  auto& doubts = batch.chart.doubts;
  if (!batch.bounded || std::ranges::find(doubts, 1) == doubts.end()) return;
  const Batch upper = batch.bounded();
  const Prefixes bounds(model, upper);
  for (std::uint32_t owner = 0; owner < doubts.size(); ++owner) {
    if (doubts[owner] && std::ranges::equal(prefixes.weights(owner), bounds.weights(owner), agree)) {
      doubts[owner] = !same_results(bounds, upper.chart, owner);
    }
  }
}

// The entries of the rows of the sentences from `first` to before `last`.
std::size_t entries(const Model& model, const Sentences& sentences, std::size_t first, std::size_t last) {
  return (first_row(sentences, last) - first_row(sentences, first)) * (std::size_t{model.words} + 1);
}

// Writes the rows of each sentence that the processor takes, at rows_of(sentence).
void write_rows(Scorer::Engine& engine, const Sentences& sentences, const Pass& pass, bool logs,
                const std::function<double*(std::size_t)>& rows_of) {
  const Model& model = engine.model;
  const std::size_t columns = std::size_t{model.words} + 1;
  const Wide mass = model.global || model.limits ? Wide(1) : engine.tables.descents().total;
  const auto same_entry = [&](double high, double low) {
    return high == low || std::abs(high - low) <= (logs ? kAgreement : kAgreement * low + 1e-300);
  };
  engine.run(cut_to_limits(model, sentences), pass, [&](const Batch& batch) {
    const Prefixes prefixes(model, batch);
    std::vector<Forecast> forecasts;
    batch.each_trusted([&](const Member& member, std::uint32_t owner) {
      prefixes.list_rows(owner, mass, rows_of(member.sentence), forecasts);
      // A balanced tree that is full can only end.
      double* const rest = forecasts.back().row + columns;
      std::fill(rest,
                rows_of(member.sentence) + entries(model, sentences, member.sentence, member.sentence + 1),
                logs ? -kInfinity : 0);
      if (model.length > 0 && batch.totals[owner]) rest[model.words] = logs ? 0 : 1;
    });
    if (!forecasts.empty()) batch.chart.emit(forecasts, logs);
    clear_doubts(model, batch, prefixes, [&](const Prefixes& bounds, Chart& upper, std::uint32_t owner) {
      const Member& member = batch.plan.members()[owner];
      if (model.length > 0 && !agree(batch.totals[owner], bounds.ending(owner, member.length))) return false;
      Buffer<double> high(bounds.positions(member) * columns);
      forecasts.clear();
      bounds.list_rows(owner, mass, high.data(), forecasts);
      upper.emit(forecasts, logs);
      return std::equal(high.begin(), high.end(), rows_of(member.sentence), same_entry);
    });
  });
}

}  // namespace

Buffer<double> Scorer::next_token(const Sentences& sentences, bool logs, int threads) const {
  if (engine_->fixed_tree && !backend_) return engine_->fixed_tree->next_token(sentences, logs, threads);
  const Model& model = engine_->model;
  Pass pass = prefix_pass(model, backend_, threads);
  const std::size_t size = entries(model, sentences, 0, sentences.size());
  require_memory(8.0 * size, "the table of next-token probabilities");
  Buffer<double> rows(size);
  if (backend_)
    pass.offload = [&](Order order) {
      return backend_->next_token(sentences, std::move(order), logs, rows.data(), false);
    };
  write_rows(*engine_, sentences, pass, logs,
             [&](std::size_t i) { return rows.data() + entries(model, sentences, 0, i); });
  return rows;
}

DeviceArray Scorer::next_token_on_device(const Sentences& sentences, bool logs, int threads) const {
  const Model& model = engine_->model;
  Pass pass = prefix_pass(model, backend_, threads);
  DeviceArray table = card().allocate(entries(model, sentences, 0, sentences.size()));
  std::map<std::size_t, Buffer<double>> redone;
  pass.offload = [&](Order order) {
    order = card().next_token(sentences, std::move(order), logs, table.data.get(), true);
    double size = 0;
    for (const std::size_t i : order) size += entries(model, sentences, i, i + 1);
    if (size > 0) require_memory(8 * size, "the next-token probabilities that need the processor");
    for (const std::size_t i : order) redone[i].resize(entries(model, sentences, i, i + 1));
    return order;
  };
  write_rows(*engine_, sentences, pass, logs, [&](std::size_t i) { return redone.at(i).data(); });
  for (const auto& [i, rows] : redone)
    card().upload(rows, table.data.get() + entries(model, sentences, 0, i));
  return table;
}

Buffer<double> Scorer::token_log_probs(const Sentences& sentences, int threads) const {
  if (engine_->fixed_tree && !backend_) return engine_->fixed_tree->token_log_probs(sentences, threads);
  const Model& model = engine_->model;
  Pass pass = prefix_pass(model, backend_, threads);
  Buffer<double> logs(first_row(sentences, sentences.size()), -kInfinity);
  const Wide start = model.global || model.limits ? engine_->tables.descents().total : Wide(1);
  if (backend_)
    pass.offload = [&](Order order) {
      return backend_->token_log_probs(sentences, std::move(order), start.log(), logs);
    };
  engine_->run(cut_to_limits(model, sentences), pass, [&](const Batch& batch) {
    const Prefixes prefixes(model, batch);
    // The weight of ending after the last word, unless the sentence was cut there.
    const auto ending = [&](const Prefixes& found, std::uint32_t owner) {
      const Member& member = batch.plan.members()[owner];
      const auto whole = sentences.offsets[member.sentence + 1] - sentences.offsets[member.sentence];
      return std::cmp_equal(member.length, whole) ? found.ending(owner, member.length) : Wide();
    };
    batch.each_trusted([&](const Member& member, std::uint32_t owner) {
      std::vector<Wide> weights = prefixes.weights(owner);
      weights.push_back(ending(prefixes, owner));
      write_log_ratios(start, weights, &logs[first_row(sentences, member.sentence)]);
    });
    clear_doubts(model, batch, prefixes, [&](const Prefixes& bounds, Chart& /*upper*/, std::uint32_t owner) {
      return agree(ending(prefixes, owner), ending(bounds, owner));
    });
  });
  return logs;
}

}  // namespace randlang::inference
