#include "rules/short_rules.hpp"

#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <queue>

#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/parallel.hpp"
#include "rules/components.hpp"

namespace randlang {
namespace {

// Makes the new symbols: one for each word inside a longer rule, and one for each distinct tail of a long
// rule.
class Cutter {
 public:
  Cutter(const RuleList& list, ShortRules& out)
      : list_(list), out_(out), of_word_(list.word_names().size(), kNone) {}

  void fill(ShortRule& rule, std::span<const Item> body) {
    if (body.size() == 1 && body[0].is_word) {
      rule.word = body[0].id;
    } else if (!body.empty()) {
      rule.symbols[rule.size++] = symbol(body[0]);
      if (body.size() > 1) rule.symbols[rule.size++] = tail(body.subspan(1));
    }
  }

 private:
  Symbol symbol(Item item) {
    if (!item.is_word) return item.id;
    Symbol& made = of_word_[item.id];
    if (made == kNone) {
      made = out_.add_symbol(name({&item, 1}));
      out_.rules.push_back({.head = made, .origin = kNone, .word = item.id});
    }
    return made;
  }

  Symbol tail(std::span<const Item> items) {
    Symbol right = symbol(items.back());
    for (std::size_t i = items.size() - 1; i-- > 0;) {
      const Symbol left = symbol(items[i]);
      const auto [place, is_new] = of_pair_.try_emplace({left, right});
      if (is_new) {
        place->second = out_.add_symbol(name(items.subspan(i)));
        out_.rules.push_back({.head = place->second, .origin = kNone, .size = 2, .symbols = {left, right}});
      }
      right = place->second;
    }
    return right;
  }

  std::string name(std::span<const Item> items) const {
    constexpr std::size_t kShown = 3;
    std::string text;
    for (const Item item : items.first(std::min(kShown, items.size()))) {
      text += text.empty() ? '<' : '+';
      text += (item.is_word ? list_.word_names() : list_.symbol_names())[item.id];
    }
    return text + (items.size() > kShown ? "+...>" : ">");
  }

  const RuleList& list_;
  ShortRules& out_;
  std::vector<Symbol> of_word_;
  boost::unordered_flat_map<Edge, Symbol> of_pair_;
};

}  // namespace

ShortRules::ShortRules(const RuleList& list)
    : start(list.start()), names(list.symbol_names()), taken_(names.begin(), names.end()) {
  std::vector<Extended> totals(symbols());
  Cutter cutter(list, *this);
  for (std::uint32_t r = 0; r < list.rules().size(); ++r) {
    if (r % 4096 == 0) poll_interrupt();
    const Production& given = list.rules()[r];
    if (given.log_weight == -kInfinity) continue;
    ShortRule rule{given.head, r, given.log_weight, std::exp(Extended{given.log_weight})};
    cutter.fill(rule, given.body);
    totals[rule.head] += rule.probability;
    rules.push_back(rule);
  }
  for (ShortRule& rule : rules) {
    if (rule.origin != kNone) rule.probability /= totals[rule.head];
  }
}

Symbol ShortRules::add_symbol(std::string name) {
  while (!taken_.insert(name).second) (name += '~') += std::to_string(names.size());
  names.push_back(std::move(name));
  return symbols() - 1;
}

std::vector<bool> ShortRules::reached() const {
  std::vector<Edge> edges;
  for (const ShortRule& rule : rules) {
    for (const Symbol child : rule.children()) edges.emplace_back(rule.head, child);
  }
  return reachable(symbols(), edges, start);
}

// Knuth's generalisation of Dijkstra's algorithm: a rule is offered once all its children are settled.
Likeliest::Likeliest(const ShortRules& grammar, Yield yield)
    : rule(grammar.symbols(), kNone), log_probability(grammar.symbols(), -kInfinity) {
  std::vector<std::vector<std::uint32_t>> uses(grammar.symbols());
  std::vector<std::uint32_t> waiting(grammar.rules.size());
  std::priority_queue<std::pair<double, std::uint32_t>> offers;
  const auto offer = [&](std::uint32_t r) {
    double total = grammar.rules[r].log_probability;
    for (const Symbol child : grammar.rules[r].children()) total += log_probability[child];
    if (rule[grammar.rules[r].head] == kNone) offers.emplace(total, r);
  };
  for (std::uint32_t r = 0; r < grammar.rules.size(); ++r) {
    const ShortRule& one = grammar.rules[r];
    waiting[r] = one.size;
    for (const Symbol child : one.children()) uses[child].push_back(r);
    if (one.size == 0 && (yield == Yield::any || one.word == kNone)) offer(r);
  }
  while (!offers.empty()) {
    const auto [total, r] = offers.top();
    offers.pop();
    const Symbol head = grammar.rules[r].head;
    if (rule[head] != kNone) continue;
    rule[head] = r;
    log_probability[head] = total;
    for (const std::uint32_t use : uses[head]) {
      if (--waiting[use] == 0) offer(use);
    }
  }
}

}  // namespace randlang
