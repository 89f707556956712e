#include "rules/endings.hpp"

#include <algorithm>
#include <cmath>

#include "randlang/numeric/error.hpp"
#include "randlang/numeric/parallel.hpp"
#include "rules/components.hpp"

namespace randlang {
namespace {

using Limits = std::numeric_limits<Extended>;

// A grammar this close to critical counts as critical: its weights are doubles, so 1/3 is not exact.
constexpr Extended kCriticalMargin = 1e-12;

void require_in_range(Extended probability, const std::string& name) {
  require(probability < Limits::infinity(), "the rules of ", name,
          " lead back to it with a probability too close to 1 to compute with");
  require(probability >= Limits::min(), "a way for ", name, " to end has a probability below 1e",
          Limits::min_exponent10, ", which is too small to compute with");
}

// The least solution of x[head] = Σ probability · Π x[child], one strongly connected component at a time.
class Solver {
 public:
  Solver(const ShortRules& grammar, const Likeliest& likeliest, Yield yield)
      : x_(grammar.symbols()), leaks_(grammar.symbols()), rules_(grammar.symbols()), components_(0, {}) {
    const auto can_end = [&](Symbol symbol) { return likeliest.rule[symbol] != kNone; };
    std::vector<Edge> edges;
    for (const ShortRule& rule : grammar.rules) {
      if ((yield == Yield::empty && rule.word != kNone) || !std::ranges::all_of(rule.children(), can_end)) {
        leaks_[rule.head] = true;
        continue;
      }
      rules_[rule.head].push_back(&rule);
      for (const Symbol child : rule.children()) edges.emplace_back(rule.head, child);
    }
    components_ = Components(grammar.symbols(), edges);
    for (const auto& members : components_.members) {
      if (!can_end(members[0])) continue;
      if (surely_ends(members)) continue;
      for (const Symbol symbol : members) {
        leaks_[symbol] = true;
        x_[symbol] = std::exp(Extended{likeliest.log_probability[symbol]});
      }
      newton(members);
      for (const Symbol symbol : members) require_in_range(x_[symbol], grammar.names[symbol]);
    }
  }

  std::vector<Extended> solution() && { return std::move(x_); }

 private:
  // Without leaks x = 1 is a solution, and it is the least unless the branching process is supercritical.
  // Newton's method would find only half of the digits of a critical one.
  bool surely_ends(std::span<const Symbol> members) {
    for (const Symbol symbol : members) {
      if (leaks_[symbol]) return false;
      x_[symbol] = 1;
      for (const ShortRule* rule : rules_[symbol]) {
        if (std::ranges::any_of(rule->children(), [&](Symbol child) { return leaks_[child]; })) return false;
      }
    }
    std::vector<Extended> offspring(members.size(), 1);
    solve_linearised(members, 1 - kCriticalMargin, offspring);
    return std::ranges::max(offspring) < Limits::infinity();
  }

  // From below, Newton's method rises to the least solution, and gains at least a bit a step
  // (Etessami and Yannakakis, 2009; Esparza, Kiefer and Luttenberger, 2010).
  void newton(std::span<const Symbol> members) {
    std::vector<Extended> step(members.size());
    for (Extended change = 1; change > 8 * Limits::epsilon();) {
      poll_interrupt();
      for (std::size_t i = 0; i < members.size(); ++i) step[i] = residual(members[i]);
      solve_linearised(members, 1, step);
      // At a critical point the matrix turns singular just as the residual turns to rounding noise.
      if (std::ranges::max(step) == Limits::infinity() && change < 1e-7) return;
      change = 0;
      for (std::size_t i = 0; i < members.size(); ++i) {
        Extended& value = x_[members[i]];
        value += step[i];
        if (value == Limits::infinity()) return;
        if (step[i] > 0) change = std::max(change, step[i] / value);
      }
    }
  }

  // Zero if it is only rounding noise.
  Extended residual(Symbol symbol) const {
    Extended total = 0;
    for (const ShortRule* rule : rules_[symbol]) {
      Extended term = rule->probability;
      for (const Symbol child : rule->children()) term *= x_[child];
      total += term;
    }
    const Extended noise = (3 + std::sqrt(rules_[symbol].size())) * Limits::epsilon() * total;
    return total - x_[symbol] > noise ? total - x_[symbol] : 0;
  }

  // Applies (I − scale · Jacobian)⁻¹.
  void solve_linearised(std::span<const Symbol> members, Extended scale, std::span<Extended> values) const {
    std::vector<Link> links;
    for (const Symbol head : members) {
      for (const ShortRule* rule : rules_[head]) {
        for (std::uint32_t i = 0; i < rule->size; ++i) {
          const Symbol child = rule->symbols[i];
          if (components_.of[child] != components_.of[head]) continue;
          const Extended sibling = rule->size == 2 ? x_[rule->symbols[1 - i]] : 1;
          links.push_back(
              {components_.place[head], components_.place[child], scale * rule->probability * sibling});
        }
      }
    }
    if (!links.empty()) Closure(members.size(), links).apply(values);
  }

  std::vector<Extended> x_;
  std::vector<bool> leaks_;  // some of the symbol's derivations are lost
  std::vector<std::vector<const ShortRule*>> rules_;
  Components components_;
};

// `any` − `empty` would cancel. Following the child that has the first word gives a linear system instead.
std::vector<Extended> nonempty_part(const ShortRules& grammar, const Endings& endings) {
  std::vector<Extended> nonempty(grammar.symbols());
  std::vector<Link> links;
  for (Symbol symbol = 0; symbol < grammar.symbols(); ++symbol) {
    if (endings.empty[symbol] == 0) nonempty[symbol] = endings.any[symbol];
  }
  for (const ShortRule& rule : grammar.rules) {
    if (endings.empty[rule.head] == 0) continue;
    const auto [left, right] = rule.symbols;
    if (rule.word != kNone) nonempty[rule.head] += rule.probability;
    if (rule.size == 1) links.push_back({rule.head, left, rule.probability});
    if (rule.size == 2) {
      links.push_back({rule.head, left, rule.probability * endings.any[right]});
      links.push_back({rule.head, right, rule.probability * endings.empty[left]});
    }
  }
  if (!links.empty()) Closure(grammar.symbols(), links).apply(nonempty);
  for (const ShortRule& rule : grammar.rules) {
    const bool ends =
        std::ranges::all_of(rule.children(), [&](Symbol child) { return endings.any[child] > 0; });
    const bool has_words =
        std::ranges::any_of(rule.children(), [&](Symbol child) { return nonempty[child] > 0; });
    if (rule.word != kNone || (ends && has_words))
      require_in_range(nonempty[rule.head], grammar.names[rule.head]);
  }
  return nonempty;
}

}  // namespace

Endings::Endings(const ShortRules& grammar, const Likeliest& likeliest_empty)
    : any(Solver(grammar, Likeliest(grammar, Yield::any), Yield::any).solution()),
      empty(Solver(grammar, likeliest_empty, Yield::empty).solution()) {
  nonempty = nonempty_part(grammar, *this);
}

}  // namespace randlang
