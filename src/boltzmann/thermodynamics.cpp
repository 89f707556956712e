#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "boltzmann/downward.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang {
namespace {

using namespace boltzmann;

using Trees = std::span<const std::span<const std::uint8_t>>;

// A batch of trees is one task. Batches depend on the forest alone and are added in order, so that the
// rounding does not depend on the number of threads.
constexpr std::size_t kBatchNodes = 1 << 15;

void add_to(Buffer<double>& total, const Buffer<double>& part) {
  std::transform(total.begin(), total.end(), part.begin(), total.begin(), std::plus());
}

struct TreeSums {
  explicit TreeSums(const MessageTables& tables) : counts(tables), roots(tables.N, 0.0) {}

  void count(const MessageTables& tables, Trees trees) {
    ForestMessages messages(tables);
    Buffer<double> scratch = tables.scratch();
    std::vector<std::uint32_t> numbers;
    for (std::size_t done = 0; done < trees.size();) {
      messages.clear();
      numbers.clear();
      while (done < trees.size() && !messages.full()) numbers.push_back(messages.add(trees[done++]));
      messages.propagate();
      counts.symbols.resize(tables.size() * tables.padded);
      counts.symbols.resize(messages.size() * tables.padded, 0.0);
      for (const std::uint32_t tree : numbers) count_root(messages, tree, {scratch.data(), tables.N});
      RANDLANG_DISPATCH(spread_kernel)(messages, counts, scratch.data());
    }
  }

  void count_root(const ForestMessages& messages, std::uint32_t tree, std::span<double> logs) {
    log_partitions.push_back(messages.weigh_root(tree, logs));
    for (std::size_t a = 0; a < logs.size(); ++a) {
      if (logs[a] == -kInfinity) continue;
      const double probability = std::exp(logs[a]);
      roots[a] += probability;
      counts.symbols[tree * messages.tables().padded + a] += probability;
      root_entropy -= probability * logs[a];
    }
  }

  void add(const TreeSums& other) {
    add_to(counts.rules, other.counts.rules);
    add_to(counts.as_left, other.counts.as_left);
    add_to(counts.as_right, other.counts.as_right);
    add_to(counts.symbols, other.counts.symbols);
    add_to(roots, other.roots);
    log_partitions.insert(log_partitions.end(), other.log_partitions.begin(), other.log_partitions.end());
    root_entropy += other.root_entropy;
  }

  TreeCounts counts;
  Buffer<double> roots, log_partitions;
  double root_entropy = 0;
};

std::vector<Trees> batches(Trees trees) {
  std::vector<Trees> all;
  for (std::size_t start = 0, nodes = 0, i = 0; i < trees.size(); ++i) {
    nodes += trees[i].size();
    if (nodes < kBatchNodes && i + 1 < trees.size()) continue;
    all.push_back(trees.subspan(start, i + 1 - start));
    start = i + 1;
    nodes = 0;
  }
  return all;
}

TreeSums count_forest(const MessageTables& tables, Trees trees, int threads) {
  TreeSums total(tables);
  const std::vector<Trees> all = batches(trees);
  const double fitting = available_memory() / (16.0 * tables.rules.linear.size());
  const auto wave = static_cast<std::size_t>(std::clamp<double>(fitting, 1, thread_count(threads)));
  for (std::size_t first = 0; first < all.size(); first += wave) {
    std::vector<TreeSums> parts(std::min(wave, all.size() - first), TreeSums(tables));
    parallel_for(parts.size(), threads,
                 [&](std::size_t i, int /*worker*/) { parts[i].count(tables, all[first + i]); });
    for (const TreeSums& part : parts) total.add(part);
  }
  Buffer<double> scratch(tables.padded);
  RANDLANG_DISPATCH(settle_kernel)(tables, total.counts, scratch.data());
  return total;
}

// Σ count × log weight, over the rules that are used.
double mean_log_weight(std::span<const double> counts, std::span<const double> logs) {
  double sum = 0;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] > 0) sum += counts[i] * logs[i];
  }
  return sum;
}

void fill_usage(const Factors& weights, const MessageTables& tables, const TreeCounts& counts,
                Thermodynamics& out) {
  const std::size_t N = weights.N, T = weights.T;
  out.usage.resize(N * N * N);
  for (std::size_t ab = 0; ab < N * N; ++ab)
    std::copy_n(&counts.rules[ab * tables.padded], N, &out.usage[ab * N]);
  out.word_usage.assign(N * T, 0.0);
  const Buffer<double> emissions = weights.emissions();
  for (std::size_t a = 0; a < N; ++a) {
    poll_interrupt();
    if (counts.symbols[a] == 0) continue;
    for (std::size_t word = 0; word < T; ++word)
      out.word_usage[a * T + word] = counts.symbols[a] * std::exp(weights.words[a * T + word] - emissions[a]);
    out.word_entropy += counts.symbols[a] * summarise(weights.word_row(a)).entropy;
  }
}

// The usage, log Z and two of the entropies.
Thermodynamics average(Factors weights, const TreeLaw& law, Trees trees, int threads) {
  const MessageTables tables(weights, law);
  TreeSums tally = count_forest(tables, trees, threads);
  Thermodynamics out;
  fill_usage(weights, tables, tally.counts, out);
  out.tree_log_partitions = std::move(tally.log_partitions);
  out.log_partition = std::accumulate(out.tree_log_partitions.begin(), out.tree_log_partitions.end(), 0.0L);
  out.root_entropy = tally.root_entropy;
  out.root_usage = std::move(tally.roots);
  return out;
}

}  // namespace

Language tilted(const Language& language, const Bias& bias) {
  Factors weights(language, 1);
  weights.tilt(bias);
  if (!language.grammar().word_rules() && bias.k.empty()) weights.words.clear();
  return Language(global_grammar(weights.N, std::move(weights.rules), std::move(weights.words)),
                  language.trees(), language.root(), Measure::global);
}

Thermodynamics thermodynamics(const Language& language, std::span<const std::uint8_t> shapes,
                              const Bias& bias, int threads) {
  const auto trees = split_trees(shapes);
  const double N = language.symbols();
  require_writable(language.symbols(), language.words());
  require_memory(48 * N * N * N + 24 * N * language.words(), "the usage of every rule");
  Factors bare(language, threads);
  Factors biased = bare;
  biased.tilt(bias);
  Thermodynamics out = average(std::move(biased), language.trees(), trees, threads);
  out.sentences = trees.size();
  out.tokens = (shapes.size() + trees.size()) / 2;

  bare.tilt({1, bias.h, bias.k});
  out.hidden_energy -= mean_log_weight(out.usage, bare.rules);
  out.word_energy -= mean_log_weight(out.word_usage, bare.words);
  out.energy = out.hidden_energy + out.word_energy;
  require(std::abs(out.log_partition) <= 1e9 * out.tokens,
          "the log weights pass 1e9 a word, so the entropy would be lost to rounding");
  const double entropy =
      out.log_partition + bias.beta * out.energy - mean_log_weight(out.root_usage, bare.root);
  // Rounding can take the difference just below 0 for a frozen grammar.
  out.hidden_entropy = std::max(0.0, entropy - out.root_entropy - out.word_entropy);
  out.entropy = out.root_entropy + out.hidden_entropy + out.word_entropy;
  return out;
}

}  // namespace randlang
