#include "randlang/rules/rule_list.hpp"

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>

#include "randlang/numeric/error.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/rules/names.hpp"
#include "rules/label.hpp"
#include "rules/short_rules.hpp"
#include "rules/walk.hpp"

namespace randlang {
namespace {

// Sums of many such logarithms stay finite.
constexpr double kMaxLogWeight = 1e15;

void validate(const std::vector<std::string>& names, const char* kind) {
  namespace utf = boost::locale::utf;
  require(names.size() <= 1'000'000'000, "there are more than 1e9 ", kind, "s");
  boost::unordered_flat_set<std::string_view> seen;
  for (const std::string& name : names) {
    require(!name.empty(), "a ", kind, " has an empty name");
    for (auto at = name.begin(); at != name.end();) {
      const utf::code_point point = utf::utf_traits<char>::decode(at, name.end());
      require(point != utf::illegal && point != utf::incomplete, "the name of a ", kind, " is not UTF-8");
    }
    require(seen.insert(name).second, "two ", kind, "s are both called ", name);
  }
}

// Weights that sum to 1 already keep their bits, so that a saved list loads as it was.
void normalise(std::vector<Production>& rules, std::size_t symbols) {
  std::vector<double> top(symbols, -kInfinity);
  std::vector<Extended> sum(symbols);
  for (const Production& rule : rules) top[rule.head] = std::max(top[rule.head], rule.log_weight);
  for (const Production& rule : rules) {
    if (rule.log_weight > -kInfinity) sum[rule.head] += std::exp(Extended{rule.log_weight} - top[rule.head]);
  }
  for (Production& rule : rules) {
    if (rule.log_weight == -kInfinity) continue;
    const Extended log_sum = std::log(sum[rule.head]);
    if (top[rule.head] > 0 || std::abs(top[rule.head] + log_sum) > 4e-15) {
      rule.log_weight = (Extended{rule.log_weight} - top[rule.head]) - log_sum;
    }
  }
}

}  // namespace

RuleList::RuleList(std::vector<std::string> symbol_names, std::vector<std::string> word_names,
                   std::vector<Production> rules, Symbol start)
    : symbol_names_(std::move(symbol_names)),
      word_names_(std::move(word_names)),
      rules_(std::move(rules)),
      start_(start) {
  validate(symbol_names_, "symbol");
  validate(word_names_, "word");
  require(start < symbol_names_.size(), "the start symbol is out of range");
  for (const Production& rule : rules_) {
    require(rule.head < symbol_names_.size(), "the head of a rule is out of range");
    require(rule.log_weight == -kInfinity || std::abs(rule.log_weight) <= kMaxLogWeight, "a rule of ",
            symbol_names_[rule.head], " has the log weight ", rule.log_weight);
    for (const Item item : rule.body) {
      require(item.id < (item.is_word ? word_names_ : symbol_names_).size(), "a rule of ",
              symbol_names_[rule.head], " has a symbol or word out of range");
    }
  }
  normalise(rules_, symbol_names_.size());
  chooses_root_ = std::ranges::all_of(rules_, [&](const Production& rule) {
    return std::ranges::count(rule.body, Item{start}) == 0 &&
           (rule.head != start || (rule.body.size() == 1 && !rule.is_word_rule()));
  });
  binary_ = std::ranges::all_of(rules_, [&](const Production& rule) {
    return rule.is_word_rule() || (chooses_root_ && rule.head == start) ||
           (rule.body.size() == 2 && !rule.body[0].is_word && !rule.body[1].is_word);
  });
}

RuleList RuleList::reweighted(std::span<const double> weights) const {
  require(weights.size() == rules_.size(), "there are ", rules_.size(), " rules but ", weights.size(),
          " weights");
  std::vector<bool> used(symbol_names_.size());
  for (std::size_t r = 0; r < weights.size(); ++r) {
    require(weights[r] >= 0 && weights[r] < kInfinity, "a weight must be finite and not negative");
    if (weights[r] > 0) used[rules_[r].head] = true;
  }
  std::vector<Production> rules = rules_;
  for (std::size_t r = 0; r < weights.size(); ++r) {
    if (used[rules[r].head]) rules[r].log_weight = std::log(weights[r]);
  }
  return {symbol_names_, word_names_, std::move(rules), start_};
}

RuleList RuleList::with_start(std::string_view name) const {
  const auto start = static_cast<Symbol>(std::ranges::find(symbol_names_, name) - symbol_names_.begin());
  require(std::ranges::count(rules_, start, &Production::head) > 0, "the start symbol ", name,
          " has no rules");
  return {symbol_names_, word_names_, rules_, start};
}

std::vector<std::string> RuleList::warnings() const {
  const ShortRules grammar(*this);
  const Likeliest likeliest(grammar, Yield::any);
  const std::vector<bool> reached = grammar.reached();
  std::vector<bool> defined(symbol_names_.size());
  for (const Production& rule : rules_) defined[rule.head] = true;

  std::vector<std::string> lines;
  const auto report = [&](const std::string& kind, const auto& applies) {
    constexpr std::size_t kShown = 30;
    std::string names;
    std::size_t count = 0;
    for (Symbol symbol = 0; symbol < symbol_names_.size(); ++symbol) {
      if (applies(symbol) && ++count <= kShown) names += (count > 1 ? ", " : "") + symbol_names_[symbol];
    }
    if (count > kShown) names += message(" and ", count - kShown, " more");
    if (count > 0) lines.push_back(kind + ": " + names);
  };
  report("undefined symbols, which have no rules (a word needs quotes)",
         [&](Symbol s) { return !defined[s]; });
  report("unproductive symbols, which derive no sentence",
         [&](Symbol s) { return defined[s] && likeliest.rule[s] == kNone; });
  report("symbols unreachable from the start symbol " + symbol_names_[start_],
         [&](Symbol s) { return defined[s] && !reached[s]; });
  return lines;
}

double RuleList::log_probability(std::span<const std::uint32_t> derivation) const {
  double total = 0;
  for (const std::uint32_t rule : derivation) {
    require(rule < rules_.size(), "rule ", rule, " is out of range");
    total += rules_[rule].log_weight;
  }
  return total;
}

std::string RuleList::bracketed(std::span<const std::uint32_t> derivation) const {
  std::string text;
  if (derivation.empty()) return text;
  walk(
      *this, derivation,
      [&](const Production& rule) {
        append_label(text += text.empty() ? "(" : " (", symbol_names_[rule.head]);
      },
      [&](Symbol /*head*/, Symbol word) { append_label(text += ' ', word_names_[word]); },
      [&] { text += ')'; });
  return text;
}

struct RuleListBuilder::State {
  NameTable symbols, words;
  std::vector<Production> rules;
  boost::unordered_flat_map<std::vector<Symbol>, std::size_t> numbers;
};

RuleListBuilder::RuleListBuilder() : state_(std::make_unique<State>()) {}
RuleListBuilder::~RuleListBuilder() = default;

Item RuleListBuilder::symbol(std::string_view name) { return {state_->symbols.number(name), false}; }
Item RuleListBuilder::word(std::string_view name) { return {state_->words.number(name), true}; }

void RuleListBuilder::add(Item head, std::vector<Item> body, double log_weight) {
  require(!head.is_word, "a word cannot be the head of a rule");
  require(log_weight < kInfinity, "a log weight must be a number below infinity");
  std::vector<Symbol> key{head.id};
  for (const Item item : body) key.push_back(2 * item.id + item.is_word);
  const auto [place, is_new] = state_->numbers.try_emplace(std::move(key), state_->rules.size());
  if (is_new) state_->rules.push_back({head.id, std::move(body), -kInfinity});
  double& total = state_->rules[place->second].log_weight;
  total = log_add(total, log_weight);
}

RuleList RuleListBuilder::build(Item start) const {
  require(!start.is_word, "a word cannot be the start symbol");
  return {state_->symbols.all(), state_->words.all(), state_->rules, start.id};
}

}  // namespace randlang
