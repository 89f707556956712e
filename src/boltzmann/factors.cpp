#include "boltzmann/factors.hpp"

#include <algorithm>
#include <cmath>

#include "randlang/numeric/error.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang::boltzmann {
namespace {

// Divides each row by its sum under the local measure, and by its width under the global one.
void divide_rows(Buffer<double>& logs, std::size_t width, Measure measure) {
  for (std::size_t start = 0; start < logs.size(); start += width) {
    poll_interrupt();
    const std::span row(&logs[start], width);
    const double divisor = measure == Measure::local ? log_sum_exp(row) : std::log(width);
    if (divisor == -kInfinity) continue;
    for (double& value : row) value -= divisor;
  }
}

void tilt_layer(Buffer<double>& logs, double beta, std::span<const double> field, const char* name) {
  require(field.empty() || field.size() == logs.size(), name, " needs ", logs.size(), " entries, not ",
          field.size());
  require(std::ranges::all_of(field, [](double value) { return std::abs(value) <= 1e100; }), name,
          " must be finite and below 1e100");
  for (std::size_t i = 0; i < logs.size(); ++i) {
    if (logs[i] == -kInfinity) continue;
    logs[i] = beta * (logs[i] + (field.empty() ? 0 : field[i]));
    require(std::abs(logs[i]) <= 1e100, "beta and ", name, " take a log weight past 1e100");
  }
}

}  // namespace

void require_writable(std::size_t N, std::size_t T) {
  require(N <= kMaxGlobalSymbols,
          "the global measure and partition functions write the grammar out, so N must be at most ",
          kMaxGlobalSymbols, ", not ", N);
  require_memory(16.0 * N * N * N + 20.0 * N * T, message("the written-out grammar of N = ", N, ", T = ", T));
}

Buffer<double> log_root(const Language& language) {
  Buffer<double> logs;
  for (const double probability : language.root_probabilities()) logs.push_back(std::log(probability));
  return logs;
}

Factors::Factors(const Language& language, int threads) : N(language.symbols()), T(language.words()) {
  require_writable(N, T);
  const Grammar& grammar = language.grammar();
  rules = grammar.log_weights(threads);
  words = grammar.log_word_weights(threads);
  divide_rows(rules, N * N, language.measure());
  if (grammar.word_rules()) divide_rows(words, T, language.measure());
  root = log_root(language);
}

void Factors::tilt(const Bias& bias) {
  require(std::isfinite(bias.beta), "beta must be finite, not ", bias.beta);
  tilt_layer(rules, bias.beta, bias.h, "h");
  tilt_layer(words, bias.beta, bias.k, "k");
}

Buffer<double> Factors::emissions() const {
  Buffer<double> sums(N);
  for (std::size_t a = 0; a < N; ++a) sums[a] = log_sum_exp(word_row(a));
  return sums;
}

Grammar global_grammar(std::size_t N, Buffer<double> rules, Buffer<double> words) {
  for (Buffer<double>* layer : {&rules, &words}) {
    const std::size_t width = layer->size() / N;
    const double factor = std::log(width);
    for (double& value : *layer) value += factor;
  }
  return Grammar::from_log_weights(N, std::move(rules), std::move(words));
}

std::vector<std::span<const std::uint8_t>> split_trees(std::span<const std::uint8_t> shapes) {
  std::vector<std::span<const std::uint8_t>> trees;
  std::size_t start = 0;
  std::int64_t open = 1;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    require(shapes[i] <= 1, "a shape holds only 1, for a branching, and 0, for a leaf");
    open += 2 * shapes[i] - 1;
    if (open > 0) continue;
    require(std::cmp_less(i - start, 2 * kMaxLength), "a tree passes the limit of 2^28 words");
    trees.push_back(shapes.subspan(start, i + 1 - start));
    start = i + 1;
    open = 1;
  }
  require(start == shapes.size(), "the last tree is unfinished: leaves missing: ", open);
  return trees;
}

}  // namespace randlang::boltzmann
