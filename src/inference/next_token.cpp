// Next-token probabilities. The vector that is due at a position weighs the prefix before it together with
// each symbol that begins there, and sums over all that comes after that symbol.

#include <bit>

#include "inference/engine.hpp"
#include "randlang/numeric/error.hpp"

namespace randlang::inference {
namespace {

using Member = Plan::Member;

// The due vectors of a batch, in the slots that follow those of its plan.
class Prefixes {
 public:
  Prefixes(const Model& model, const Batch& batch) : model_(model), batch_(batch), chart_(batch.chart) {
    model.shape == Shape::balanced ? walk_trees() : walk_charts();
  }

  /// The number of positions of a sentence at which a word can be due.
  std::size_t positions(const Member& member) const {
    return model_.length > 0 ? std::min(member.length + 1, model_.length) : member.length + 1;
  }

  Slot due(std::uint32_t owner, std::size_t position) const {
    const Member& member = batch_.plan.members()[owner];
    if (model_.shape == Shape::balanced) return spare() + Plan::subtree(member, 0, position);
    return static_cast<Slot>(spare() + member.first_leaf + owner + position);
  }

  /// The weight of the first `count` words as a whole sentence.
  Wide ending(std::uint32_t owner, std::size_t count) const {
    if (count == 0) return model_.empty;
    const Member& member = batch_.plan.members()[owner];
    if (count == 1 && model_.shape == Shape::any && !model_.list)
      return model_.lone_word(batch_.plan.leaves(member)[0].left);
    if (count == member.length) return batch_.totals[owner];
    if (model_.shape == Shape::balanced) return {};
    return chart_.total(due_cell(Plan::ending_at(member, count), 0, 0, count - 1, owner));
  }

  /// The weight of the sentences that begin with the first 1, 2, … words of this one.
  std::vector<Wide> weights(std::uint32_t owner) const {
    std::vector<Wide> weights, heads(model_.symbols);
    std::vector<Entry> entries;
    for (const Cell& leaf : batch_.plan.leaves(batch_.plan.members()[owner])) {
      chart_.read(due(owner, leaf.start), entries);
      for (const Entry& entry : entries) heads[entry.symbol] = entry.value;
      weights.push_back(model_.emission(heads, leaf.left));
      for (const Entry& entry : entries) heads[entry.symbol] = {};
    }
    return weights;
  }

  /// Asks for the rows of a sentence at which a word can be due. The first is to sum to `mass`.
  void list_rows(std::uint32_t owner, Wide mass, double* row, std::vector<Forecast>& forecasts) const {
    for (std::size_t j = 0; j < positions(batch_.plan.members()[owner]); ++j, row += model_.words + 1) {
      forecasts.push_back({due(owner, j), owner, ending(owner, j), j > 0 ? Wide(1) : mass, row});
    }
  }

 private:
  Slot spare() const { return static_cast<Slot>(batch_.plan.slots()); }

  void walk_charts() {
    std::vector<Cell> cells;
    for (std::size_t j = 0; j == 0 || !cells.empty(); ++j) {
      cells.clear();
      batch_.each_trusted([&](const Member& member, std::uint32_t owner) {
        if (j == 0) chart_.begin(due(owner, 0));
        if (j > member.length) return;
        cells.push_back(due_cell(due(owner, j), Plan::ending_at(member, j), due(owner, 0), j, owner));
      });
      if (j > 0) chart_.advance(cells);
      for (Cell& cell : cells) cell.left = cell.as_left;
      if (!cells.empty()) chart_.descend(cells, 0);
    }
  }

  void walk_trees() {
    const int depth = std::countr_zero(model_.length);
    batch_.each_trusted(
        [&](const Member& member, auto) { chart_.begin(spare() + Plan::subtree(member, depth, 0)); });
    std::vector<Cell> lefts, rights;
    for (int height = depth - 1; height >= 0; --height) {
      lefts.clear();
      rights.clear();
      batch_.each_trusted([&](const Member& member, std::uint32_t owner) {
        const Slot first = Plan::subtree(member, height, 0),
                   above = spare() + Plan::subtree(member, height + 1, 0);
        for (Slot i = 0; i <= (positions(member) - 1) >> height; ++i) {
          const Slot slot = spare() + first + i, parent = above + i / 2;
          if (i % 2 == 0) lefts.push_back(due_cell(slot, parent, 0, 0, owner));
          if (i % 2 == 1) rights.push_back(due_cell(slot, first + i - 1, parent, 1, owner, 2 << height));
        }
      });
      chart_.descend(lefts, height);
      chart_.advance(rights);
    }
  }

  const Model& model_;
  const Batch& batch_;
  Chart& chart_;
};

Pass prefix_pass(const Model& model, int threads) {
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
  const Wide mass = model.global ? Wide(1) : engine.tables.descents().total;
  const auto same_entry = [&](double high, double low) {
    return high == low || std::abs(high - low) <= (logs ? kAgreement : kAgreement * low + 1e-300);
  };
  engine.run(sentences, pass, [&](const Batch& batch) {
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
  const Model& model = engine_->model;
  Pass pass = prefix_pass(model, threads);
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
  Pass pass = prefix_pass(model, threads);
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
  const Model& model = engine_->model;
  Pass pass = prefix_pass(model, threads);
  Buffer<double> logs(first_row(sentences, sentences.size()), -kInfinity);
  const Wide start = model.global ? engine_->tables.descents().total : Wide(1);
  if (backend_)
    pass.offload = [&](Order order) {
      return backend_->token_log_probs(sentences, std::move(order), start.log(), logs);
    };
  engine_->run(sentences, pass, [&](const Batch& batch) {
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
      double* out = &logs[first_row(sentences, member.sentence)];
      Wide before = start;
      for (const Wide after : weights) {
        *out++ = before ? std::min((after / before).log(), 0.0) : -kInfinity;
        before = after;
      }
    });
    clear_doubts(model, batch, prefixes, [&](const Prefixes& bounds, Chart& /*upper*/, std::uint32_t owner) {
      return agree(ending(prefixes, owner), ending(bounds, owner));
    });
  });
  return logs;
}

}  // namespace randlang::inference
