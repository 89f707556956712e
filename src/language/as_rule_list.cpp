#include <cmath>

#include "language/lengths.hpp"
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

void add_word_rules(const Grammar& grammar, Symbol first_head, double log_share,
                    std::vector<Production>& out) {
  const auto word = [](Symbol id) { return std::vector<Item>{{id, true}}; };
  if (grammar.word_rules()) return add_rows(*grammar.word_rules(), first_head, log_share, word, out);
  for (Symbol a = 0; a < grammar.symbols(); ++a) out.push_back({first_head + a, word(a), log_share});
}

// One copy of the symbols, for the trees of one kind. Copies go by their numbers.
struct Copy {
  struct Branching {
    Symbol left, right;
    double log_share;
  };

  std::string suffix;
  double log_word = -kInfinity;
  std::vector<Branching> branchings = {};
  double log_root = -kInfinity;
};

std::vector<Copy> by_height(Symbol depth) {
  std::vector<Copy> copies{{"_0", 0}};
  for (Symbol below = 0; below < depth; ++below)
    copies.push_back({message("_", below + 1), -kInfinity, {{below, below, 0}}});
  copies.back().log_root = 0;
  return copies;
}

// The log probability that a plain tree has from `least` to `most` leaves.
double log_range(const Bernoulli& law, std::int64_t least, std::int64_t most = Bernoulli::kNoLimit) {
  return forest_range(law.p_emit, 1, least, most).log_probability;
}

// Copy l − 1 has the trees of exactly l leaves. logs[l] gets their probability under the plain law.
std::vector<Copy> by_length(const Bernoulli& law, Symbol longest, std::vector<double>& logs) {
  std::vector<Copy> copies;
  logs = {-kInfinity};
  for (Symbol l = 1; l <= longest; ++l) {
    logs.push_back(log_range(law, l, l));
    Copy& copy = copies.emplace_back(Copy{message("_", l), l == 1 ? 0 : -kInfinity});
    for (Symbol i = 1; i < l; ++i)
      copy.branchings.push_back(
          {i - 1, l - i - 1, std::log1p(-law.p_emit) + logs[i] + logs[l - i] - logs[l]});
  }
  return copies;
}

std::vector<Copy> with_cap(const Bernoulli& law) {
  std::vector<double> logs;
  std::vector<Copy> copies = by_length(law, law.max_length, logs);
  for (std::int64_t l = law.min_length; l <= law.max_length; ++l)
    copies[l - 1].log_root = logs[l] - law.range.log_probability;
  return copies;
}

// A tree of at least l leaves has exactly i < l − 1 on its left and at least l − i on its right, or at least
// l − 1 on its left and any tree on its right.
std::vector<Copy> without_cap(const Bernoulli& law) {
  const auto least = static_cast<Symbol>(law.min_length), plain = least > 2 ? least - 2 : 0;
  const double log_branch = std::log1p(-law.p_emit);
  std::vector<double> exactly, at_least{0, 0};
  std::vector<Copy> copies = by_length(law, plain, exactly);
  copies.push_back({"", std::log(law.p_emit)});
  if (law.p_emit < 1) copies.back().branchings.push_back({plain, plain, log_branch});
  for (Symbol l = 2; l <= least; ++l) {
    at_least.push_back(log_range(law, l));
    Copy& copy = copies.emplace_back(Copy{message("_from", l)});
    for (Symbol i = 1; i + 1 < l; ++i)
      copy.branchings.push_back(
          {i - 1, plain + l - i - 1, log_branch + exactly[i] + at_least[l - i] - at_least[l]});
    copy.branchings.push_back({plain + l - 2, plain, log_branch + at_least[l - 1] - at_least[l]});
  }
  copies.back().log_root = 0;
  return copies;
}

}  // namespace

RuleList as_rule_list(const Language& language, std::vector<std::string> word_names) {
  const auto* bernoulli = std::get_if<Bernoulli>(&language.trees());
  const auto* balanced = std::get_if<Balanced>(&language.trees());
  require(language.measure() == Measure::local && (bernoulli || balanced),
          "only a language with the local measure and Bernoulli or balanced trees can be written as rules; ",
          "save this one in the binary format, as a .rlg file");
  const Grammar& grammar = language.grammar();
  require(word_names.empty() || word_names.size() == grammar.words(), "there are ", grammar.words(),
          " words but ", word_names.size(), " names");
  const Symbol N = grammar.symbols();
  const bool capped = bernoulli && bernoulli->max_length != Bernoulli::kNoLimit && bernoulli->p_emit < 1;
  const double layers = balanced ? balanced->depth
                        : capped ? 0.5 * bernoulli->max_length * (bernoulli->max_length - 1)
                                 : std::pow(bernoulli->min_length, 2);
  const double count = layers * std::pow(N, 3) + 1.0 * N * (grammar.word_rules() ? grammar.words() : 1);
  require_memory(kBytesPerRule * count,
                 message("a list of ", count, " rules (the binary format, .rlg, needs none)"));

  const std::vector<Copy> copies = balanced ? by_height(balanced->depth)
                                   : capped ? with_cap(*bernoulli)
                                            : without_cap(*bernoulli);
  std::vector<Production> rules;
  std::vector<std::string> symbols;
  std::vector<std::pair<Symbol, double>> tops;
  for (const Copy& copy : copies) {
    const auto first = static_cast<Symbol>(symbols.size());
    for (Symbol a = 0; a < N; ++a) symbols.push_back(message("S", a, copy.suffix));
    if (copy.log_word > -kInfinity) add_word_rules(grammar, first, copy.log_word, rules);
    for (const Copy::Branching& one : copy.branchings) {
      const auto pair = [&](Symbol i) {
        return std::vector<Item>{{one.left * N + i / N}, {one.right * N + i % N}};
      };
      add_rows(grammar.rules(), first, one.log_share, pair, rules);
    }
    if (copy.log_root > -kInfinity) tops.emplace_back(first, copy.log_root);
  }
  while (word_names.size() < grammar.words()) word_names.push_back(std::to_string(word_names.size()));

  const auto* fixed = std::get_if<Symbol>(&language.root());
  const bool chooses = !fixed || tops.size() > 1;
  const Symbol start = chooses ? static_cast<Symbol>(symbols.size()) : tops[0].first + *fixed;
  if (chooses) {
    symbols.emplace_back("ROOT");
    const std::vector<double> law = language.root_probabilities();
    for (const auto& [first, log_share] : tops) {
      for (Symbol a = 0; a < N; ++a) {
        if (!fixed || a == *fixed) rules.push_back({start, {{first + a}}, log_share + std::log(law[a])});
      }
    }
  }
  return {std::move(symbols), std::move(word_names), std::move(rules), start};
}

}  // namespace randlang
