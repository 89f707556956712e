#include <algorithm>
#include <cmath>

#include "language/pre_order.hpp"
#include "numeric/alias.hpp"
#include "randlang/language/labels.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang {
namespace {

constexpr std::uint64_t kRedrawSalt = 0x5265647261772E2E;  // "Redraw.."

void check_intervention(const Corpus& corpus, const Intervention& change) {
  require(corpus.derivations, "this corpus has no derivations: sample it with derivations=True");
  require(corpus.layered != nullptr, "only the trees of a layered language can be redrawn");
  const LayeredGrammar& grammar = *corpus.layered;
  const std::size_t deepest = grammar.depth() - !change.symbol;
  require(change.depth <= deepest, "depth must be from 0, the root, to ", deepest, ", not ", change.depth);
  require(change.positions.size() <= 1 || change.positions.size() == corpus.sentences(), "there are ",
          corpus.sentences(), " sentences but ", change.positions.size(), " positions");
  for (std::size_t t = change.depth; change.keep_choices && t < grammar.depth(); ++t) {
    const RuleLayer& layer = grammar.layers()[t];
    bool alike = grammar.arity(t) > 0;
    for (Symbol a = 0; a < layer.heads(); ++a)
      alike = alike && layer.firsts[a + 1] - layer.firsts[a] == layer.firsts[1];
    require(alike, "keep_choices needs symbols with equally many rules, all of one length; layer ", t,
            " differs");
  }
}

// Rebuilds one tree after another, a depth at a time.
class Regrower {
 public:
  Regrower(const LayeredGrammar& grammar, const Intervention& change)
      : grammar_(grammar),
        change_(change),
        old_(grammar.depth()),
        new_(grammar.depth()),
        tables_(grammar.depth()),
        order_(grammar) {
    std::vector<double> weights;
    for (std::uint32_t t = 0; t < grammar.depth(); ++t) {
      const RuleLayer& layer = grammar.layers()[t];
      depths_.resize(grammar.first_rule(t + 1), t);
      for (Symbol a = 0; t >= change.depth && a < layer.heads(); ++a) {
        weights.clear();
        for (std::uint32_t r = layer.firsts[a]; r < layer.firsts[a + 1]; ++r)
          weights.push_back(std::exp(layer.log_weights[r]));
        tables_[t].emplace_back(weights);
      }
    }
  }

  // Appends the steps and the words of sentence i.
  void regrow(const Corpus& from, std::size_t i, Corpus& out) {
    const std::span steps = from.derivation(i);
    require(!steps.empty(), "sentence ", i, " has no tree");
    for (auto& rules : old_) rules.clear();
    for (const std::uint32_t step : steps.subspan(1))
      old_[depths_[step]].push_back(step - grammar_.first_rule(depths_[step]));
    Stream random(derive(mix(seed_key(change_.seed) ^ kRedrawSalt), i));
    nodes_.assign(1, {steps[0] - grammar_.first_rule(grammar_.depth()), 0});
    Symbol root = 0;
    std::size_t count = 1;
    for (std::size_t t = 0; t <= grammar_.depth(); ++t) {
      if (t == change_.depth) intervene(i, random);
      if (t == 0) root = nodes_[0].symbol;
      if (t == grammar_.depth()) break;
      count += nodes_.size();
      descend(t, random);
      order_.read_from(t, new_[t].data());
    }
    steps_.resize(count);
    order_.write(root, steps_.data());
    if (!change_.symbol) return out.add_derivation(steps_);
    out.steps.insert(out.steps.end(), steps_.begin(), steps_.end());
    out.step_offsets.push_back(std::ssize(out.steps));
    words_.clear();
    for (const Node& node : nodes_) words_.push_back(node.symbol);
    out.add_sentence(words_);
  }

 private:
  struct Node {
    Symbol symbol;
    std::int64_t old;    // its place in the old tree, or −1
    bool draws = false;  // whether it takes a new rule
    bool moved = false;  // whether its symbol may be new
  };

  void intervene(std::size_t i, Stream& random) {
    std::span<Node> chosen = nodes_;
    if (!change_.positions.empty()) {
      const std::int64_t position = change_.positions[i % change_.positions.size()],
                         size = std::ssize(nodes_);
      require(-size <= position && position < size, "there is no position ", position, " among the ", size,
              " nodes at depth ", change_.depth, " of sentence ", i);
      chosen = chosen.subspan((position + size) % size, 1);
    }
    for (Node& node : chosen) {
      if (change_.symbol) node.symbol = static_cast<Symbol>(random.below(grammar_.symbols(change_.depth)));
      node.moved = true;
      node.draws = !change_.symbol || !change_.keep_choices;
    }
  }

  void descend(std::size_t t, Stream& random) {
    const RuleLayer& layer = grammar_.layers()[t];
    starts_.assign(1, 0);
    for (const std::uint32_t rule : old_[t]) starts_.push_back(starts_.back() + std::ssize(layer.body(rule)));
    new_[t].clear();
    below_.clear();
    for (const Node& node : nodes_) {
      const std::uint32_t first = layer.firsts[node.symbol];
      const std::uint32_t rule = node.draws   ? first + tables_[t][node.symbol].draw(random)
                                 : node.moved ? first + old_[t][node.old] % layer.firsts[1]
                                              : old_[t][node.old];
      new_[t].push_back(rule);
      const bool fresh = node.draws && !change_.keep_choices;
      std::int64_t place = fresh ? 0 : starts_[node.old];
      for (const Symbol child : layer.body(rule))
        below_.push_back({child, fresh ? -1 : place++, fresh, node.moved});
    }
    nodes_.swap(below_);
  }

  const LayeredGrammar& grammar_;
  const Intervention& change_;
  std::vector<std::vector<std::uint32_t>> old_, new_;  // the rules at each depth
  std::vector<std::vector<AliasTable>> tables_;
  PreOrder order_;
  std::vector<std::uint32_t> depths_, steps_;  // the depth of each rule of the list, and the new tree
  std::vector<Node> nodes_, below_;
  std::vector<std::int64_t> starts_;  // of the children of each old node
  std::vector<Symbol> words_;
};

}  // namespace

Redrawn redraw(const Corpus& corpus, const Intervention& intervention) {
  check_intervention(corpus, intervention);
  Regrower regrower(*corpus.layered, intervention);
  Corpus trees = corpus.blank();
  for (std::size_t i = 0; i < corpus.sentences(); ++i) {
    if (i % 256 == 0) poll_interrupt();
    regrower.regrow(corpus, i, trees);
  }
  if (!intervention.symbol) return {std::move(trees), {}};
  Redrawn out{Corpus(corpus.symbols, corpus.words), levels(trees)};
  out.corpus.tokens = std::move(trees.tokens);
  out.corpus.offsets = std::move(trees.offsets);
  return out;
}

}  // namespace randlang
