#include "inference/outside.hpp"

#include "randlang/numeric/parallel.hpp"

namespace randlang::inference {
namespace {

// The nodes of a list's normal form over one cell.
std::vector<NormalNode> normal_nodes(const Model& model, const Batch& batch, const Cell& cell) {
  const auto& dense = model.dense_list;
  std::vector<Entry> inside, outside;
  batch.chart.read(cell.as_left, inside);
  batch.chart.read_outside(cell, outside);
  std::vector<NormalNode> nodes;
  for (std::size_t i = 0; i < inside.size(); ++i) {
    if (!outside[i].value) continue;
    const auto [symbol, weight] = inside[i];
    nodes.push_back({dense ? dense->own_symbol(symbol, cell.end - cell.start) : symbol, weight.log(),
                     (weight * outside[i].value).value()});
  }
  if (dense && !dense->root_rules.empty() && &cell == batch.plan.members()[cell.owner].top) {
    const NormalForm& form = dense->language.normal_form();
    nodes.push_back({form.root(), batch.totals[cell.owner].log() - form.log_nonempty(), 1});
  }
  return nodes;
}

}  // namespace

std::vector<Cell> outside_pass(const Batch& batch) {
  std::vector<bool> wanted(batch.totals.size());
  batch.each_trusted([&](const Plan::Member& member, std::uint32_t owner) {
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

void add_root_law(const Model& model, const Batch& batch, std::uint32_t owner, std::span<double> sums) {
  const RuleLanguage* const list = model.own_list();
  if (!list) return add_root_posterior(model, batch, owner, sums);
  const auto law = list->root_law(normal_nodes(model, batch, *batch.plan.members()[owner].top));
  std::ranges::transform(law, sums, sums.begin(), std::plus());
}

std::vector<std::pair<Symbol, double>> cell_law(const Model& model, const Batch& batch, const Cell& cell) {
  if (const RuleLanguage* list = model.own_list())
    return list->normal_form().list_nodes(normal_nodes(model, batch, cell));
  std::vector<Entry> inside, outside;
  batch.chart.read(cell.as_left, inside);
  batch.chart.read_outside(cell, outside);
  std::vector<std::pair<Symbol, double>> law(inside.size());
  for (std::size_t i = 0; i < law.size(); ++i)
    law[i] = {inside[i].symbol, (inside[i].value * outside[i].value).value()};
  std::ranges::sort(law);
  return law;
}

void list_spans(const Model& model, const Batch& batch, std::uint32_t owner, Posterior& posterior) {
  std::vector<const Cell*> cells;
  for (const Cell& cell : batch.plan.levels().items()) {
    if (cell.owner == owner) cells.push_back(&cell);
  }
  std::ranges::sort(cells, {}, [](const Cell* cell) { return std::pair(cell->start, cell->end); });
  for (const Cell* cell : cells) {
    poll_interrupt();
    for (const auto& [symbol, probability] : cell_law(model, batch, *cell)) {
      if (probability == 0) continue;
      for (const std::uint32_t field : {cell->start, cell->end, symbol}) posterior.spans.push_back(field);
      posterior.probabilities.push_back(probability);
    }
  }
}

}  // namespace randlang::inference
