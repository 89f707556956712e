#include "inference/entropy/derivations.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <unordered_map>

#include "randlang/boltzmann/boltzmann.hpp"
#include "randlang/language/language.hpp"
#include "randlang/language/rule_language.hpp"
#include "randlang/measure/exact.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/parallel.hpp"
#include "randlang/rules/closure.hpp"

namespace randlang::inference::entropies {
namespace {

// A grammar of more weights is not written out for its entropy.
constexpr double kMostWeights = 1 << 24;
constexpr std::int64_t kShort = 32;
constexpr Symbol kFewSymbols = 96;

double entropy_term(double log_p) { return log_p > -kInfinity ? -std::exp(log_p) * log_p : 0; }

// The costs of a corpus's rules in one layer of a Grammar.
class LayerCosts {
 public:
  LayerCosts(const Rows* rows, bool global, bool whole_rows)
      : rows_(rows), global_(global), whole_(whole_rows) {}

  void open(std::span<const Symbol> heads, std::span<const Symbol> lefts, std::span<const Symbol> rights) {
    weights_.resize(heads.size());
    next_ = 0;
    if (rows_) rows_->log_weights(heads, lefts, rights, weights_);
  }

  // Of the next rule. Adds its row's entropy to `expected`.
  double take(Symbol head, double& expected, double& doubt) {
    if (!rows_) return 0;
    if (global_) return std::log(rows_->width()) - weights_[next_++];
    const RowSummary& row = summary(head);
    expected += row.entropy;
    doubt += row.log_sum_error;
    return row.log_sum - weights_[next_++];
  }

  // The log probability that each head gives to a pair of children.
  Buffer<double> column(Symbol left, Symbol right) {
    Buffer<Symbol> heads(rows_->heads());
    std::iota(heads.begin(), heads.end(), 0);
    Buffer<double> logs(heads.size());
    rows_->log_weights(heads, Buffer<Symbol>(heads.size(), left), Buffer<Symbol>(heads.size(), right), logs);
    for (const Symbol head : heads) logs[head] -= logs[head] > -kInfinity ? summary(head).log_sum : 0;
    return logs;
  }

 private:
  const RowSummary& summary(Symbol head) {
    const auto [place, is_new] = summaries_.try_emplace(head);
    if (!is_new) return place->second;
    poll_interrupt();
    if (!whole_) return place->second = rows_->summary(head);
    Buffer<double> row(rows_->width());
    rows_->write_row(head, row);
    return place->second = summarise(row);
  }

  const Rows* rows_;
  bool global_, whole_;
  Buffer<double> weights_;
  std::size_t next_ = 0;
  std::unordered_map<Symbol, RowSummary> summaries_;
};

class GrammarDerivations final : public Derivations {
 public:
  GrammarDerivations(const Language& language, int threads)
      : language_(language),
        threads_(threads),
        rules_(&language.grammar().rules(), global(), small()),
        words_(language.grammar().word_rules(), global(), small()) {
    const TreeLaw& trees = language.trees();
    const auto* bernoulli = std::get_if<Bernoulli>(&trees);
    bounded = std::holds_alternative<Balanced>(trees) ||
              (bernoulli ? bernoulli->max_length <= kShort : language.mean_length() <= kShort);
    fixed_root = std::holds_alternative<Symbol>(language.root());
    exact = global() || small();
  }

  void open(const Corpus& corpus) override {
    if (!corpus_) prepare(corpus);
    corpus_ = &corpus;
    Buffer<Symbol> heads, lefts, rights, words;
    for (const Rule& rule : corpus.rules) {
      heads.push_back(rule.head);
      lefts.push_back(rule.left);
      rights.push_back(rule.right);
    }
    rules_.open(heads, lefts, rights);
    std::visit([&](const auto& tokens) { words.assign(tokens.begin(), tokens.end()); }, corpus.tokens);
    words_.open(corpus.hidden, words, {});
  }

  Cost list(std::size_t i, std::vector<Node>& nodes) override {
    const std::size_t length = corpus_->length(i), start = corpus_->offsets[i];
    const Rule* rule = corpus_->rules.data() + (start - i);
    const Symbol root = length > 1 ? rule->head : corpus_->hidden[start];
    const double tree = -log_tree_probability(language_.trees(), length);
    double expected = tree + root_entropy_;
    nodes.clear();
    std::uint32_t word = 0;
    open_ = {0};
    for (const std::uint8_t branches : std::span(corpus_->shapes).subspan(2 * start - i, 2 * length - 1)) {
      const double cost = branches ? rules_.take(rule->head, expected, doubt)
                                   : words_.take(corpus_->hidden[start + word], expected, doubt);
      const std::uint32_t parent = open_.back();
      open_.pop_back();
      if (branches) open_.insert(open_.end(), 2, nodes.size());
      nodes.push_back({parent, word, !branches, cost, branches ? *rule++ : Rule{}});
      word += !branches;
    }
    for (std::size_t node = nodes.size(); --node > 0;) nodes[nodes[node].parent].size += nodes[node].size;
    return {tree - std::log(roots_[root]) + log_partition_, exact ? entropy_ : expected};
  }

  SentenceScorer sentence_scorer() const override { return SentenceScorer(language_); }
  SentenceScorer subtree_scorer() const override { return SentenceScorer(subtree_language()); }
  std::optional<Language> small_subtree_language() const override {
    return language_.symbols() < kFewSymbols && small() ? std::optional(subtree_language()) : std::nullopt;
  }
  double subtree_frame(std::size_t size) const override {
    return std::log(language_.symbols()) - log_tree_probability(Bernoulli(), size);
  }
  double head_surprisal(const Rule& rule) override {
    const auto [place, is_new] = surprisals_.try_emplace({rule.head, rule.left, rule.right});
    if (!is_new) return place->second;
    poll_interrupt();
    const Buffer<double> logs = rules_.column(rule.left, rule.right);
    return place->second = log_sum_exp(logs) - logs[rule.head];
  }

 private:
  // Every law that is not balanced is uniform over the trees of one length, as this one is.
  Language subtree_language() const { return Language(language_.grammar(), Bernoulli(), UniformRoot()); }
  bool global() const { return language_.measure() == Measure::global; }
  bool small() const {
    const double N = language_.symbols();
    return N * (N * N + language_.words()) <= kMostWeights;
  }

  void prepare(const Corpus& corpus) {
    roots_ = language_.root_probabilities();
    for (const double p : roots_) root_entropy_ += entropy_term(std::log(p));
    if (global()) {
      const auto shape = std::span(corpus.shapes).first(2 * corpus.length(0) - 1);
      const Thermodynamics totals = thermodynamics(language_, shape, {}, threads_);
      log_partition_ = totals.log_partition;
      entropy_ = totals.entropy;
    } else if (exact) {
      const RuleShares shares(language_, threads_);
      const double length = language_.mean_length();
      entropy_ = tree_entropy() + root_entropy_ + length * shares.surface.entropy +
                 (length > 1 ? (length - 1) * shares.hidden.entropy : 0);
    }
  }

  double tree_entropy() const {
    const double length = language_.mean_length();
    const auto* law = std::get_if<Bernoulli>(&language_.trees());
    if (!law) return -log_tree_probability(language_.trees(), std::llround(length));
    return law->range.log_probability - length * std::log(law->p_emit) -
           (length > 1 ? (length - 1) * std::log1p(-law->p_emit) : 0);
  }

  const Language& language_;
  int threads_;
  LayerCosts rules_, words_;
  std::vector<double> roots_;
  std::map<std::array<Symbol, 3>, double> surprisals_;
  double root_entropy_ = 0, log_partition_ = 0, entropy_ = 0;
  const Corpus* corpus_ = nullptr;
  std::vector<std::uint32_t> open_;  // the parents of the nodes to come
};

class ListDerivations final : public Derivations {
 public:
  explicit ListDerivations(const RuleLanguage& language) : language_(language), list_(language.list()) {
    const std::size_t symbols = language.symbols();
    std::vector<Extended> entropies(symbols), paths(symbols, 1);
    std::vector<Link> uses, children;
    for (const Production& rule : list_.rules()) {
      entropies[rule.head] += entropy_term(rule.log_weight);
      for (const Item item : rule.body) {
        if (item.is_word || rule.log_weight == -kInfinity) continue;
        uses.push_back({rule.head, item.id, std::exp(Extended{rule.log_weight})});
        children.push_back({rule.head, item.id, 1});
        inner_.push_back(item.id);
      }
    }
    std::ranges::sort(inner_);
    inner_.erase(std::unique(inner_.begin(), inner_.end()), inner_.end());
    Closure(symbols, uses).apply(entropies);
    Closure(symbols, children).apply(paths);
    entropy_ = static_cast<double>(entropies[list_.start()]);
    require(entropy_ < kInfinity, "this grammar's derivations have infinitely many nodes on average");
    bounded = std::isfinite(paths[list_.start()]);
    fixed_root = !list_.chooses_root();
    exact = true;
  }

  void open(const Corpus& corpus) override { corpus_ = &corpus; }

  Cost list(std::size_t i, std::vector<Node>& nodes) override {
    nodes.clear();
    std::uint32_t word = 0;
    for (const std::uint32_t step : corpus_->derivation(i)) {
      const Production& rule = list_.rules()[step];
      nodes.push_back(
          {open_.empty() ? 0 : open_.back().node, word, 0, -rule.log_weight, {rule.head, step, 0}});
      open_.push_back({static_cast<std::uint32_t>(nodes.size() - 1), rule.body});
      // On to the next symbol, past the words before it.
      while (!open_.empty()) {
        auto& [node, rest] = open_.back();
        if (rest.empty()) {
          nodes[node].size = word - nodes[node].first;
          open_.pop_back();
        } else if (std::exchange(rest, rest.subspan(1))[0].is_word) {
          ++word;
        } else {
          break;
        }
      }
    }
    return {0, entropy_};
  }

  SentenceScorer sentence_scorer() const override { return SentenceScorer(language_); }
  SentenceScorer subtree_scorer() const override {
    std::vector<std::string> names = list_.symbol_names();
    const auto start = static_cast<Symbol>(names.size());
    names.push_back(std::ranges::max(names, {}, &std::string::size) + "_");  // longer than any other
    std::vector<Production> rules = list_.rules();
    for (const Symbol symbol : inner_) rules.push_back({start, {{symbol}}});
    return SentenceScorer(RuleLanguage({std::move(names), list_.word_names(), std::move(rules), start}));
  }
  double subtree_frame(std::size_t /*size*/) const override { return std::log(inner_.size()); }
  double head_surprisal(const Rule& rule) override {
    if (bodies_.empty()) {
      for (const Production& one : list_.rules()) {
        double& sum = bodies_.try_emplace(one.body, -kInfinity).first->second;
        if (std::ranges::binary_search(inner_, one.head)) sum = log_add(sum, one.log_weight);
      }
    }
    const Production& own = list_.rules()[rule.left];
    return bodies_.at(own.body) - own.log_weight;
  }

 private:
  struct Open {
    std::uint32_t node;
    std::span<const Item> rest;
  };

  const RuleLanguage& language_;
  const RuleList& list_;
  std::vector<Symbol> inner_;                   // the symbols that can lie below another
  std::map<std::vector<Item>, double> bodies_;  // the log of the sum of their rules with each body
  double entropy_ = 0;
  const Corpus* corpus_ = nullptr;
  std::vector<Open> open_;
};

}  // namespace

std::unique_ptr<Derivations> Derivations::of(const Source& source, int threads) {
  if (const auto* language = dynamic_cast<const Language*>(&source))
    return std::make_unique<GrammarDerivations>(*language, threads);
  const auto* list = dynamic_cast<const RuleLanguage*>(&source);
  require(list != nullptr, "the entropy needs a language that can be scored");
  list->sampler();  // One whose derivations may not end gives its own reason.
  return std::make_unique<ListDerivations>(*list);
}

}  // namespace randlang::inference::entropies
