#include "randlang/rules/layered.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "randlang/numeric/error.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/memory.hpp"

namespace randlang {
namespace {

// Weights that sum to 1 already keep their bits, so that a saved grammar loads as it was.
template <class... Owner>
void normalise_row(std::span<double> log_weights, const Owner&... owner) {
  double top = -kInfinity;
  for (const double weight : log_weights) {
    require(weight == -kInfinity || std::abs(weight) <= 1e14, owner..., " has the log weight ", weight);
    top = std::max(top, weight);
  }
  require(top > -kInfinity, owner..., " needs a choice whose weight is above 0");
  long double sum = 0;
  for (const double weight : log_weights) sum += std::exp(static_cast<long double>(weight) - top);
  const long double log_sum = std::log(sum);
  if (top <= 0 && std::abs(top + log_sum) <= 4e-15) return;
  for (double& weight : log_weights) weight = (static_cast<long double>(weight) - top) - log_sum;
}

void check_layout(const RuleLayer& layer, std::size_t t) {
  const auto divides = [](const std::vector<std::uint32_t>& cuts, std::size_t size) {
    return !cuts.empty() && cuts[0] == 0 && cuts.back() == size && std::ranges::is_sorted(cuts);
  };
  require(divides(layer.firsts, layer.log_weights.size()) && divides(layer.offsets, layer.children.size()) &&
              layer.offsets.size() == layer.log_weights.size() + 1,
          "the arrays of layer ", t, " do not fit each other");
  require(layer.heads() > 0, "layer ", t, " has no symbols");
  require(std::ranges::adjacent_find(layer.offsets) == layer.offsets.end(), "a rule of layer ", t,
          " has no children");
}

// Gives each symbol value(log probability, body, the values of the depth below), summed over its possible
// rules, from the words up to the root.
template <class Value>
double sum_upwards(const LayeredGrammar& grammar, double of_word, const Value& value) {
  std::vector<double> below(grammar.words(), of_word), above;
  for (std::size_t t = grammar.depth(); t-- > 0; below.swap(above)) {
    const RuleLayer& layer = grammar.layers()[t];
    above.assign(layer.heads(), 0);
    for (Symbol a = 0; a < layer.heads(); ++a) {
      for (std::uint32_t r = layer.firsts[a]; r < layer.firsts[a + 1]; ++r) {
        if (layer.log_weights[r] > -kInfinity) above[a] += value(layer.log_weights[r], layer.body(r), below);
      }
    }
  }
  double total = 0;
  for (Symbol a = 0; a < below.size(); ++a) {
    if (grammar.log_root()[a] > -kInfinity) total += value(grammar.log_root()[a], std::span(&a, 1), below);
  }
  return total;
}

double sum_of_children(std::span<const Symbol> body, const std::vector<double>& values) {
  double sum = 0;
  for (const Symbol child : body) sum += values[child];
  return sum;
}

}  // namespace

void RuleLayer::add_rule(std::span<const Symbol> body, double log_weight) {
  require(children.size() + body.size() <= kMostLayered, "a layer's rules have more than 2^30 children");
  children.insert(children.end(), body.begin(), body.end());
  offsets.push_back(static_cast<std::uint32_t>(children.size()));
  log_weights.push_back(log_weight);
}

RuleLayer RuleLayer::without_repeats() const {
  RuleLayer joined;
  for (Symbol a = 0; a < heads(); ++a, joined.end_head()) {
    std::map<std::vector<Symbol>, std::size_t> places;
    for (std::uint32_t r = firsts[a]; r < firsts[a + 1]; ++r) {
      const auto [place, is_new] =
          places.try_emplace({body(r).begin(), body(r).end()}, joined.log_weights.size());
      if (is_new) {
        joined.add_rule(body(r), log_weights[r]);
      } else {
        joined.log_weights[place->second] = log_add(joined.log_weights[place->second], log_weights[r]);
      }
    }
  }
  return joined;
}

LayeredGrammar::LayeredGrammar(std::vector<double> log_root, std::vector<RuleLayer> layers, Symbol words,
                               std::vector<std::string> symbol_names, std::vector<std::string> word_names)
    : log_root_(std::move(log_root)),
      layers_(std::move(layers)),
      words_(words),
      symbol_names_(std::move(symbol_names)),
      word_names_(std::move(word_names)),
      widths_{1},
      first_symbols_{0},
      first_rules_{0} {
  require(depth() > 0, "a layered grammar needs at least one layer of rules");
  for (std::size_t t = 0; t < depth(); ++t) check_layout(layers_[t], t);
  require(log_root_.size() == symbols(0), "the root needs ", symbols(0), " weights, not ", log_root_.size());
  normalise_row(log_root_, "the root");
  double children = 0;
  for (std::size_t t = 0; t < depth(); ++t) {
    RuleLayer& layer = layers_[t];
    children += layer.children.size();
    require(children <= kMostLayered, "the rules have more than 2^30 children in all");
    for (Symbol a = 0; a < layer.heads(); ++a) {
      normalise_row(std::span(layer.log_weights).first(layer.firsts[a + 1]).subspan(layer.firsts[a]),
                    "symbol ", a, " of depth ", t);
    }
    const Symbol largest = std::ranges::max(layer.children);
    require(largest < symbols(t + 1), "layer ", t, " has the child ", largest, ", but depth ", t + 1,
            " has only ", symbols(t + 1), " symbols");
    std::size_t longest = 0;
    for (std::uint32_t r = 0; r < layer.rules(); ++r) longest = std::max(longest, layer.body(r).size());
    arities_.push_back(longest * layer.rules() == layer.children.size() ? longest : 0);
    fixed_ = fixed_ && arities_.back() > 0;
    widths_.push_back(widths_.back() * longest);
    require(widths_.back() <= kMostLayered, "the longest sentence is too long: the most is 2^30 words");
    first_symbols_.push_back(first_symbols_.back() + layer.heads());
    first_rules_.push_back(first_rules_.back() + layer.rules());
  }
  require(symbol_names_.empty() || symbol_names_.size() == first_symbol(depth()), "there are ",
          first_symbol(depth()), " symbols but ", symbol_names_.size(), " names");
  require(word_names_.empty() || word_names_.size() == words, "there are ", words, " words but ",
          word_names_.size(), " names");
  require_memory(100 * children + 80.0 * words, "the rules of this layered grammar");
}

RuleList LayeredGrammar::rule_list() const {
  std::vector<std::string> names = symbol_names_, spelt = word_names_;
  std::vector<Production> rules;
  rules.reserve(first_rule(depth()) + symbols(0));
  for (std::size_t t = 0; t < depth(); ++t) {
    const RuleLayer& layer = layers_[t];
    const bool last = t + 1 == depth();
    for (Symbol a = 0; a < layer.heads(); ++a) {
      if (symbol_names_.empty()) names.push_back('D' + std::to_string(t) + '_' + std::to_string(a));
      for (std::uint32_t r = layer.firsts[a]; r < layer.firsts[a + 1]; ++r) {
        std::vector<Item> body;
        body.reserve(layer.body(r).size());
        for (const Symbol child : layer.body(r))
          body.push_back({last ? child : first_symbol(t + 1) + child, last});
        rules.push_back({first_symbol(t) + a, std::move(body), layer.log_weights[r]});
      }
    }
  }
  const Symbol start = first_symbol(depth());
  std::string start_name = "S";
  while (std::ranges::count(symbol_names_, start_name) > 0) start_name += '_';
  names.push_back(start_name);
  for (Symbol a = 0; a < symbols(0); ++a) rules.push_back({start, {Item{a}}, log_root_[a]});
  while (spelt.size() < words_) spelt.push_back(std::to_string(spelt.size()));
  return {std::move(names), std::move(spelt), std::move(rules), start};
}

LayeredGrammar LayeredGrammar::with_weights_of(const RuleList& list) const {
  require(list.rules().size() == first_rule(depth()) + symbols(0),
          "the list has other rules than the layers");
  auto rule = list.rules().begin();
  std::vector<RuleLayer> layers = layers_;
  std::vector<double> root = log_root_;
  for (RuleLayer& layer : layers) {
    for (double& weight : layer.log_weights) weight = rule++->log_weight;
  }
  for (double& weight : root) weight = rule++->log_weight;
  return {std::move(root), std::move(layers), words_, symbol_names_, word_names_};
}

double LayeredGrammar::mean_length() const {
  if (fixed_) return static_cast<double>(widths_.back());
  return sum_upwards(*this, 1, [](double log_p, std::span<const Symbol> body, const auto& lengths) {
    return std::exp(log_p) * sum_of_children(body, lengths);
  });
}

double LayeredGrammar::derivation_entropy() const {
  return sum_upwards(*this, 0, [](double log_p, std::span<const Symbol> body, const auto& entropies) {
    return std::exp(log_p) * (sum_of_children(body, entropies) - log_p);
  });
}

double LayeredGrammar::derivation_count() const {
  return sum_upwards(*this, 1, [](double /*log_p*/, std::span<const Symbol> body, const auto& counts) {
    double product = 1;
    for (const Symbol child : body) product *= counts[child];
    return product;
  });
}

}  // namespace randlang
