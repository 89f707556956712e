#include <cmath>

#include "randlang/language/as_rule_list.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang {
namespace {

// For a rule in the list and its line of text, with room for the text to grow.
constexpr double kBytesPerRule = 250;

// Adds the rows of one layer, each scaled to sum to e^log_share. body(i) is the body of a row's entry i.
template <class Body>
void add_rows(const Rows& rows, Symbol first_head, double log_share, const Body& body,
              std::vector<Production>& out) {
  std::vector<double> row(rows.width());
  for (Symbol a = 0; a < rows.heads(); ++a) {
    poll_interrupt();
    rows.write_row(a, row);
    const double log_sum = log_sum_exp(row);
    require(log_sum > -kInfinity, "symbol ", a,
            " has no rules, so this language cannot be written as a list of rules");
    for (Symbol i = 0; i < row.size(); ++i) {
      if (row[i] > -kInfinity) out.push_back({first_head + a, body(i), row[i] - log_sum + log_share});
    }
  }
}

void add_word_rules(const Grammar& grammar, double log_share, std::vector<Production>& out) {
  const auto word = [](Symbol id) { return std::vector<Item>{{id, true}}; };
  if (grammar.word_rules()) return add_rows(*grammar.word_rules(), 0, log_share, word, out);
  for (Symbol a = 0; a < grammar.symbols(); ++a) out.push_back({a, word(a), log_share});
}

}  // namespace

// On balanced trees a symbol has one copy for each height; on Bernoulli trees one copy does both jobs.
RuleList as_rule_list(const Language& language, std::vector<std::string> word_names) {
  const auto* bernoulli = plain_bernoulli(language.trees());
  const auto* balanced = std::get_if<Balanced>(&language.trees());
  require(language.measure() == Measure::local && (bernoulli || balanced),
          "only a language with the local measure and Bernoulli or balanced trees can be written as rules; ",
          "save this one in the binary format, as a .rlg file");
  const Grammar& grammar = language.grammar();
  require(word_names.empty() || word_names.size() == grammar.words(), "there are ", grammar.words(),
          " words but ", word_names.size(), " names");
  const Symbol N = grammar.symbols(), layers = balanced ? balanced->depth : 1;
  const double count = layers * std::pow(N, 3) + 1.0 * N * (grammar.word_rules() ? grammar.words() : 1);
  require_memory(kBytesPerRule * count,
                 message("a list of ", count, " rules (the binary format, .rlg, needs none)"));

  std::vector<Production> rules;
  add_word_rules(grammar, bernoulli ? std::log(bernoulli->p_emit) : 0, rules);
  Symbol top = 0;
  for (Symbol layer = 0; layer < layers; ++layer) {
    const Symbol below = std::exchange(top, balanced ? top + N : 0);
    const auto pair = [&](Symbol i) { return std::vector<Item>{{below + i / N}, {below + i % N}}; };
    const double log_share = bernoulli ? std::log1p(-bernoulli->p_emit) : 0;
    if (log_share > -kInfinity) add_rows(grammar.rules(), top, log_share, pair, rules);
  }
  std::vector<std::string> symbols;
  symbols.reserve(top + N + 1);
  for (Symbol s = 0; s < top + N; ++s)
    symbols.push_back(message("S", s % N, balanced ? message("_", s / N) : ""));
  while (word_names.size() < grammar.words()) word_names.push_back(std::to_string(word_names.size()));

  const auto* fixed = std::get_if<Symbol>(&language.root());
  if (!fixed) {
    symbols.emplace_back("ROOT");
    const std::vector<double> law = language.root_probabilities();
    for (Symbol a = 0; a < N; ++a) rules.push_back({top + N, {{top + a}}, std::log(law[a])});
  }
  return {std::move(symbols), std::move(word_names), std::move(rules), top + (fixed ? *fixed : N)};
}

}  // namespace randlang
