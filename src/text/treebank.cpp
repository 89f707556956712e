#include "randlang/text/treebank.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>

#include "randlang/numeric/error.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang {
namespace {

void poll_now_and_then(std::size_t step) {
  if (step % (1 << 16) == 0) poll_interrupt();
}

/// The symbols of binarised trees. Each has a number of its own, even if two names should coincide.
class BinarySymbols {
 public:
  static constexpr Symbol kNone = ~Symbol{0};

  explicit BinarySymbols(const NameTable& labels) : labels_(labels) {}

  /// A chain of labels: `above`, or kNone, and then `label`.
  Symbol extend(Symbol above, Symbol label) {
    const auto [place, added] = chains_.try_emplace({above, label}, static_cast<Symbol>(links_.size()));
    if (added) links_.emplace_back(above, label);
    return place->second;
  }

  /// The number in the corpus of a chain, of the rest of a long rule of `label`, or of a word with sisters.
  Symbol of_chain(Symbol chain) {
    return numbered(0, chain, [&] {
      std::vector<Symbol> upwards;
      for (Symbol link = chain; link != kNone; link = links_[link].first)
        upwards.push_back(links_[link].second);
      std::string name(labels_[upwards.back()]);
      for (std::size_t i = upwards.size() - 1; i-- > 0;) (name += '+') += labels_[upwards[i]];
      return name;
    });
  }
  Symbol of_rest(Symbol label) {
    return numbered(1, label, [&] { return std::string("@").append(labels_[label]); });
  }
  Symbol of_word() {
    return numbered(2, 0, [] { return std::string("@word"); });
  }

  std::vector<std::string> names;

 private:
  using Pair = std::pair<Symbol, Symbol>;

  template <class Name>
  Symbol numbered(Symbol kind, Symbol which, const Name& name) {
    const auto [place, added] = numbers_.try_emplace({kind, which}, static_cast<Symbol>(names.size()));
    if (added) names.push_back(name());
    return place->second;
  }

  const NameTable& labels_;
  std::vector<Pair> links_;
  boost::unordered_flat_map<Pair, Symbol> chains_, numbers_;
};

/// Appends binary trees to a corpus, a node at a time in pre-order.
class Binariser {
 public:
  explicit Binariser(const Treebank& bank)
      : corpus_(1, std::max<Symbol>(bank.words().size(), 1), true), symbols_(bank.labels()) {}

  void add(TreeNode node) {
    if (node.is_word()) return add_word(node.name);
    if (node.children == 1) return void(chain_ = symbols_.extend(chain_, node.name));
    const Symbol head = symbols_.of_chain(symbols_.extend(chain_, node.name));
    attach(head);
    open_.push_back({branch(head), node.name, node.children, false});
  }

  BinaryTrees finish() {
    corpus_.symbols = std::max<Symbol>(static_cast<Symbol>(symbols_.names.size()), 1);
    return {std::move(corpus_), std::move(symbols_.names)};
  }

 private:
  /// A node that waits for `due` more children.
  struct Open {
    std::size_t rule;
    Symbol label;
    std::uint32_t due;
    bool has_left;
  };

  void add_word(Symbol word) {
    const Symbol symbol = chain_ == BinarySymbols::kNone ? symbols_.of_word() : symbols_.of_chain(chain_);
    attach(symbol);
    corpus_.shapes.push_back(0);
    corpus_.hidden.push_back(symbol);
    sentence_.push_back(word);
    if (!open_.empty()) return;
    corpus_.add_sentence(sentence_);
    sentence_.clear();
  }

  std::size_t branch(Symbol head) {
    corpus_.shapes.push_back(1);
    corpus_.rules.push_back({head, 0, 0});
    return corpus_.rules.size() - 1;
  }

  /// Makes `symbol` the next child of the innermost open node.
  void attach(Symbol symbol) {
    chain_ = BinarySymbols::kNone;
    if (open_.empty()) return;
    Open& parent = open_.back();
    if (parent.due == 1) {
      corpus_.rules[parent.rule].right = symbol;
      return open_.pop_back();
    }
    if (parent.has_left) {
      const Symbol rest = symbols_.of_rest(parent.label);
      corpus_.rules[parent.rule].right = rest;
      parent.rule = branch(rest);
    }
    corpus_.rules[parent.rule].left = symbol;
    parent.has_left = true;
    --parent.due;
  }

  Corpus corpus_;
  BinarySymbols symbols_;
  Symbol chain_ = BinarySymbols::kNone;
  std::vector<Open> open_;
  std::vector<Symbol> sentence_;
};

}  // namespace

Treebank::Treebank(const std::vector<std::string>& labels, const std::vector<std::string>& words,
                   std::span<const TreeNode> nodes, Dropped dropped)
    : nodes_(nodes.begin(), nodes.end()), dropped_(dropped) {
  for (const std::string& label : labels) labels_.number(label);
  for (const std::string& word : words) words_.number(word);
  std::size_t due = 0;
  for (const TreeNode node : nodes) {
    require(node.is_word() ? due > 0 && node.name < words_.size() : node.name < labels_.size(),
            "the nodes do not form trees");
    trees_ += due == 0 ? 1 : 0;
    leaves_ += node.is_word() ? 1 : 0;
    due = std::max<std::size_t>(due, 1) - 1 + node.children;
  }
  require(due == 0, "the nodes do not form trees");
}

std::vector<TreeRule> Treebank::rules() const {
  // The rules under way lie on one stack: each is its head, then its children so far.
  std::vector<TreeNode> stack;
  std::vector<std::pair<std::size_t, std::uint32_t>> open;
  NameTable seen;
  std::vector<TreeRule> rules;
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    poll_now_and_then(i);
    const TreeNode node = nodes_[i];
    stack.push_back({node.name, node.is_word() ? 0U : 1U});
    if (!node.is_word()) open.emplace_back(stack.size() - 1, node.children);
    while (node.is_word() && !open.empty() && stack.size() - open.back().first > open.back().second) {
      const std::span rule = std::span(stack).subspan(open.back().first);
      const Symbol number = seen.number({reinterpret_cast<const char*>(rule.data()), rule.size_bytes()});
      if (number == rules.size()) rules.push_back({rule[0].name, {rule.begin() + 1, rule.end()}, 0});
      ++rules[number].count;
      stack.resize(open.back().first + 1);
      open.pop_back();
    }
    if (open.empty()) stack.clear();
  }
  return rules;
}

std::vector<std::uint64_t> Treebank::root_counts() const {
  std::vector<std::uint64_t> counts(labels_.size());
  std::size_t due = 0;
  for (const TreeNode& node : nodes_) {
    if (due == 0) {
      ++counts[node.name];
      due = 1;
    }
    due = due - 1 + node.children;
  }
  return counts;
}

RuleList Treebank::grammar() const {
  require(trees_ > 0, "there is no tree to induce a grammar from");
  std::vector<std::string> symbols = labels_.all();
  const std::vector<std::uint64_t> roots = root_counts();
  std::vector<Production> productions;
  auto start = static_cast<Symbol>(std::ranges::max_element(roots) - roots.begin());
  if (roots[start] < trees_) {
    std::string name = "START";
    while (std::ranges::find(symbols, name) != symbols.end()) name += '_';
    start = labels_.size();
    symbols.push_back(name);
    for (Symbol a = 0; a < start; ++a) {
      if (roots[a] > 0) productions.push_back({start, {{a, false}}, std::log(static_cast<double>(roots[a]))});
    }
  }
  for (const TreeRule& rule : rules()) {
    productions.push_back({rule.head, {}, std::log(static_cast<double>(rule.count))});
    for (const TreeNode node : rule.right) productions.back().body.push_back({node.name, node.is_word()});
  }
  // Each head's rules stand together, the start symbol's first and the commonest first.
  std::ranges::stable_sort(productions, {}, [&](const Production& rule) {
    return std::tuple(rule.head != start, rule.head, -rule.log_weight);
  });
  return {std::move(symbols), words_.all(), std::move(productions), start};
}

BinaryTrees Treebank::binarised() const {
  Binariser binariser(*this);
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    poll_now_and_then(i);
    binariser.add(nodes_[i]);
  }
  return binariser.finish();
}

}  // namespace randlang
