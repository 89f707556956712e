#include <algorithm>
#include <cmath>
#include <numeric>

#include "measure/node_laws.hpp"
#include "measure/probe.hpp"
#include "numeric/exponentials.hpp"
#include "randlang/boltzmann/boltzmann.hpp"
#include "randlang/measure/exact.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang {
namespace {

double sum(std::span<const double> values) { return std::reduce(values.begin(), values.end()); }

// Calls body(head, row) for each of the N rows of a table; on threads if the table is large.
void for_each_row(Buffer<double>& table, std::size_t N, int threads,
                  const std::function<void(std::size_t, std::span<double>)>& body) {
  const std::size_t width = table.size() / N;
  parallel_for(N, table.size() < (1 << 16) ? 1 : threads,
               [&](std::size_t head, int /*worker*/) { body(head, {&table[head * width], width}); });
}

// Turns log weights into probabilities, in place. An empty row becomes zeros.
std::vector<RowSummary> normalise(Buffer<double>& table, std::size_t N, int threads) {
  std::vector<RowSummary> summaries(N);
  for_each_row(table, N, threads, [&](std::size_t head, std::span<double> row) {
    summaries[head] = summarise(row);
    exponentials(row, summaries[head].log_sum == -kInfinity ? 0 : summaries[head].log_sum, row.data());
  });
  return summaries;
}

void weigh_rows(Usage::Layer& layer, std::vector<double> uses, const std::vector<RowSummary>& rows,
                int threads) {
  const double total = sum(uses);
  for (std::size_t a = 0; a < uses.size(); ++a) {
    uses[a] /= total;
    require(rows[a].log_sum > -kInfinity || !(uses[a] > 1e-12), "symbol ", a, " is used but has no rule");
    layer.entropy += uses[a] * rows[a].entropy;
    layer.mean_log_weight += uses[a] * rows[a].mean_log_weight;
  }
  for_each_row(layer.shares, uses.size(), threads, [&](std::size_t head, std::span<double> row) {
    for (double& share : row) share *= uses[head];
  });
  layer.heads = std::move(uses);
}

Usage::Layer from_totals(Buffer<double> uses, double count, double entropy, const Rows* rows, std::size_t N) {
  Usage::Layer layer{std::move(uses), std::vector<double>(N), entropy / count};
  Buffer<double> weights(layer.shares.size() / N, 0.0);
  for_each_row(layer.shares, N, 1, [&](std::size_t head, std::span<double> row) {
    if (rows) rows->write_row(head, weights);
    for (std::size_t i = 0; i < row.size(); ++i) {
      row[i] /= count;
      if (row[i] != 0) layer.mean_log_weight += row[i] * weights[i];
    }
    layer.heads[head] = sum(row);
  });
  return layer;
}

}  // namespace

Usage::Usage(const Language& language, int threads)
    : grammar(language.grammar()), mean_length(language.mean_length()) {
  if (language.measure() == Measure::local) {
    average_over_law(language, threads);
    return;
  }
  require(std::holds_alternative<Balanced>(language.trees()),
          "under the global measure exact values are for given trees: pass a corpus as the forest");
  Buffer<std::uint8_t> shape;
  Stream unused(0);
  draw_shape(language.trees(), unused, shape);
  average_over_forest(language, shape, threads);
}

Usage::Usage(const Language& language, const Corpus& forest, int threads)
    : grammar(language.grammar()), mean_length(1.0 * forest.token_count() / forest.sentences()) {
  require_derivations(forest);
  require(forest.token_count() > 0, "the forest has no tree");
  average_over_forest(language, forest.shapes, threads);
}

void Usage::average_over_law(const Language& language, int threads) {
  const std::size_t N = grammar.symbols();
  require_memory(8.0 * N * (1.0 * N * N + grammar.words()), "writing out this grammar for exact values");
  hidden.shares = grammar.log_weights(threads);
  surface.shares = grammar.log_word_weights(threads);
  const auto rule_rows = normalise(hidden.shares, N, threads),
             word_rows = normalise(surface.shares, N, threads);

  std::vector<double> step(N * N);
  for_each_row(hidden.shares, N, threads, [&](std::size_t a, std::span<double> row) {
    for (std::size_t b = 0; b < N; ++b) {
      step[a * N + b] += sum(row.subspan(b * N, N)) / 2;
      for (std::size_t c = 0; c < N; ++c) step[a * N + c] += row[b * N + c] / 2;
    }
  });
  auto nodes = count_nodes(language.trees(), language.root_probabilities(), step);
  weigh_rows(hidden, std::move(nodes.heads), rule_rows, threads);
  weigh_rows(surface, std::move(nodes.leaves), word_rows, threads);
}

void Usage::average_over_forest(const Language& language, std::span<const std::uint8_t> shapes, int threads) {
  auto totals = thermodynamics(language, shapes, {}, threads);
  hidden = from_totals(std::move(totals.usage), totals.tokens - totals.sentences, totals.hidden_entropy,
                       &grammar.rules(), grammar.symbols());
  surface = from_totals(std::move(totals.word_usage), totals.tokens, totals.word_entropy,
                        grammar.word_rules(), grammar.symbols());
}

}  // namespace randlang
