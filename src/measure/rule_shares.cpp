#include <algorithm>
#include <cmath>
#include <numeric>

#include "measure/node_laws.hpp"
#include "measure/probe.hpp"
#include "numeric/exponentials.hpp"
#include "randlang/boltzmann/boltzmann.hpp"
#include "randlang/measure/exact.hpp"
#include "randlang/measure/order.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang {
namespace {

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

void weigh_rows(RuleShares::Layer& layer, std::vector<double> uses, const std::vector<RowSummary>& rows,
                int threads) {
  const double total = std::reduce(uses.begin(), uses.end());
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

RuleShares::Layer from_totals(Buffer<double> uses, double count, double entropy, const Rows* rows,
                              std::size_t N) {
  RuleShares::Layer layer{std::move(uses), std::vector<double>(N), entropy / count};
  Buffer<double> weights(layer.shares.size() / N, 0.0);
  for_each_row(layer.shares, N, 1, [&](std::size_t head, std::span<double> row) {
    if (rows) rows->write_row(head, weights);
    for (std::size_t i = 0; i < row.size(); ++i) {
      row[i] /= count;
      if (row[i] != 0) layer.mean_log_weight += row[i] * weights[i];
    }
    layer.heads[head] = std::reduce(row.begin(), row.end());
  });
  return layer;
}

}  // namespace

RuleShares::RuleShares(const Language& language, int threads)
    : language(language), mean_length(language.mean_length()) {
  if (language.measure() == Measure::local) {
    average_over_law(threads);
    return;
  }
  require(std::holds_alternative<Balanced>(language.trees()),
          "under the global measure exact values are for given trees: pass a corpus as the forest");
  Buffer<std::uint8_t> shape;
  Stream unused(0);
  draw_shape(language.trees(), unused, shape);
  average_over_forest(shape, threads);
}

RuleShares::RuleShares(const Language& language, const Corpus& forest, int threads)
    : language(language), mean_length(1.0 * forest.token_count() / forest.sentences()) {
  require_binary(forest);
  require(forest.token_count() > 0, "the forest has no tree");
  average_over_forest(forest.shapes, threads);
}

void RuleShares::average_over_law(int threads) {
  const Grammar& grammar = language.grammar();
  const std::size_t N = grammar.symbols();
  require_memory(8.0 * N * (1.0 * N * N + grammar.words()), "writing out this grammar for exact values");
  hidden.shares = grammar.log_weights(threads);
  surface.shares = grammar.log_word_weights(threads);
  const auto rule_rows = normalise(hidden.shares, N, threads),
             word_rows = normalise(surface.shares, N, threads);

  std::vector<double> step(N * N);
  for_each_row(hidden.shares, N, threads, [&](std::size_t a, std::span<double> row) {
    add_children(row, std::span(step).subspan(a * N, N));
  });
  auto nodes = count_nodes(language.trees(), language.root_probabilities(), step);
  weigh_rows(hidden, std::move(nodes.heads), rule_rows, threads);
  weigh_rows(surface, std::move(nodes.leaves), word_rows, threads);
}

void RuleShares::average_over_forest(std::span<const std::uint8_t> shapes, int threads) {
  const Grammar& grammar = language.grammar();
  auto totals = thermodynamics(language, shapes, {}, threads);
  forest.assign(shapes.begin(), shapes.end());
  hidden = from_totals(std::move(totals.usage), totals.tokens - totals.sentences, totals.hidden_entropy,
                       &grammar.rules(), grammar.symbols());
  surface = from_totals(std::move(totals.word_usage), totals.tokens, totals.word_entropy,
                        grammar.word_rules(), grammar.symbols());
}

Buffer<double> counted_shares(const Corpus& corpus) {
  require_binary(corpus);
  require(!corpus.rules.empty(), "the corpus has no branchings");
  const std::size_t N = corpus.symbols;
  require_memory(8 * std::pow(N, 3), message("the tensor of ", N, "³ rules"));
  Buffer<double> shares(N * N * N, 0.0);
  for (const Rule& rule : corpus.rules) ++shares[(rule.head * N + rule.left) * N + rule.right];
  for (double& share : shares) share /= corpus.rules.size();
  return shares;
}

Buffer<double> order_tensor(Buffer<double> shares, Symbol N) {
  require(shares.size() == std::pow(N, 3), "the shares of the rules must be an (N, N, N) array");
  const std::size_t K = std::size_t{N} * N;
  for (Symbol head = 0; head < N; ++head) {
    const std::span row(&shares[head * K], K);
    const double total = std::accumulate(row.begin(), row.end(), 0.0);
    for (double& share : row) share = K * share - total;
  }
  return shares;
}

}  // namespace randlang
