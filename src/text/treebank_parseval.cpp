#include <algorithm>
#include <array>

#include "randlang/numeric/error.hpp"
#include "randlang/numeric/parallel.hpp"
#include "randlang/text/treebank_parsing.hpp"
#include "rules/label.hpp"

namespace randlang {
namespace {

struct Bracket {
  std::size_t start, end;
  std::string_view label;
  auto operator<=>(const Bracket&) const = default;
};

struct FlatTree {
  std::vector<Bracket> phrases;        // in pre-order
  std::vector<std::string_view> tags;  // for each word; empty if it has sisters
};

// Reads the tree that starts at node `at`, and moves on.
FlatTree next_tree(const Treebank& bank, std::size_t& at) {
  FlatTree tree;
  std::vector<std::pair<std::size_t, std::uint32_t>> open;
  do {
    const TreeNode node = bank.nodes()[at++];
    const bool is_tag = node.children == 1 && bank.nodes()[at].is_word();
    if (!node.is_word() && !is_tag) {
      open.emplace_back(tree.phrases.size(), node.children);
      tree.phrases.push_back({tree.tags.size(), 0, bank.labels()[node.name]});
      continue;
    }
    at += is_tag ? 1 : 0;
    tree.tags.push_back(is_tag ? bank.labels()[node.name] : "");
    for (; !open.empty() && --open.back().second == 0; open.pop_back()) {
      tree.phrases[open.back().first].end = tree.tags.size();
    }
  } while (!open.empty());
  return tree;
}

bool is_deleted(std::string_view label) {
  constexpr std::array<std::string_view, 7> kDeleted = {"TOP", "ROOT", ",", ":", "``", "''", "."};
  return std::ranges::find(kDeleted, label) != kDeleted.end();
}

// The brackets that count, sorted. `place[i]` is the number of words before word i that are no punctuation.
std::vector<Bracket> counted(const FlatTree& tree, const std::vector<std::size_t>& place) {
  std::vector<Bracket> brackets;
  for (const auto& [start, end, label] : tree.phrases) {
    if (place[start] == place[end] || is_deleted(label)) continue;
    brackets.push_back({place[start], place[end], label == "PRT" ? "ADVP" : label});
  }
  std::ranges::sort(brackets);
  return brackets;
}

// A bracket that is repeated matches as often as both trees have it.
template <class Key>
std::int64_t matches(const std::vector<Bracket>& a, const std::vector<Bracket>& b, const Key& key) {
  std::vector<Bracket> shared;
  std::ranges::set_intersection(a, b, std::back_inserter(shared), {}, key, key);
  return std::ssize(shared);
}

}  // namespace

std::vector<std::string> bracketed_trees(const Treebank& bank) {
  std::vector<std::string> trees;
  std::vector<std::uint32_t> due;
  for (const TreeNode node : bank.nodes()) {
    if (due.empty()) poll_interrupt();
    std::string& text = due.empty() ? trees.emplace_back() : trees.back() += ' ';
    if (!node.is_word()) {
      append_label(text += '(', bank.labels()[node.name]);
      due.push_back(node.children);
      continue;
    }
    append_label(text, bank.words()[node.name]);
    for (; !due.empty() && --due.back() == 0; due.pop_back()) text += ')';
  }
  return trees;
}

std::vector<BracketCounts> parseval(const Treebank& gold, const Treebank& parses,
                                    const std::vector<bool>& parsed) {
  require(parsed.size() == gold.trees(), "there are ", gold.trees(), " gold trees but ", parsed.size(),
          " parses");
  require(std::cmp_equal(std::ranges::count(parsed, true), parses.trees()), "each parse must be one tree");
  const std::vector<std::string> gold_labels = gold.labels().all();
  std::vector<BracketCounts> all;
  std::size_t in_gold = 0, in_parses = 0;
  for (const bool has_parse : parsed) {
    poll_interrupt();
    const FlatTree truth = next_tree(gold, in_gold);
    FlatTree guess = has_parse ? next_tree(parses, in_parses) : FlatTree{};
    require(!has_parse || guess.tags.size() == truth.tags.size(), "parse ", all.size() + 1, " has ",
            guess.tags.size(), " words, and its gold tree has ", truth.tags.size());
    // The plain induced grammar puts START, or START_, over roots that differ.
    if (!guess.phrases.empty() && guess.phrases[0].label.starts_with("START") &&
        std::ranges::find(gold_labels, guess.phrases[0].label) == gold_labels.end()) {
      guess.phrases[0].label = "TOP";
    }
    BracketCounts& counts = all.emplace_back();
    std::vector<std::size_t> place{0};
    for (std::size_t i = 0; i < truth.tags.size(); ++i) {
      const bool kept = !is_deleted(truth.tags[i]);
      place.push_back(place.back() + (kept ? 1 : 0));
      counts.right_tags += kept && has_parse && guess.tags[i] == truth.tags[i] ? 1 : 0;
    }
    const std::vector<Bracket> wanted = counted(truth, place), proposed = counted(guess, place);
    counts.gold = std::ssize(wanted);
    counts.proposed = std::ssize(proposed);
    counts.labelled = matches(wanted, proposed, std::identity{});
    counts.unlabelled = matches(wanted, proposed, [](const Bracket& b) { return std::pair(b.start, b.end); });
    counts.words = std::ssize(truth.tags);
    counts.tagged = static_cast<std::int64_t>(place.back());
  }
  return all;
}

}  // namespace randlang
