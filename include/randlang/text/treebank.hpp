#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "randlang/language/corpus.hpp"
#include "randlang/rules/names.hpp"
#include "randlang/rules/rule_list.hpp"

namespace randlang {

/// A labelled node with its number of children, or a word, which has none.
struct TreeNode {
  Symbol name;
  std::uint32_t children;
  bool is_word() const { return children == 0; }
};

/// A rule as the trees use it. Its right-hand side holds labels and words, told apart by is_word().
struct TreeRule {
  Symbol head;
  std::vector<TreeNode> right;
  std::uint64_t count;
};

/// Binary derivations, with the names of their hidden symbols.
struct BinaryTrees {
  Corpus corpus;
  std::vector<std::string> symbols;
};

/// What the reader left out.
struct Dropped {
  std::size_t empty_elements = 0;
  /// Trees without a word, such as a parser's mark for a failed parse.
  std::size_t trees = 0;
};

/// Trees of any depth and arity, read from Penn Treebank brackets.
class Treebank {
 public:
  /// With `strip_tags`, NP-SBJ-1 and NP=2 are read as NP.
  explicit Treebank(bool strip_tags = false) : strip_tags_(strip_tags) {}
  /// From its members; refused if they do not form trees.
  Treebank(const std::vector<std::string>& labels, const std::vector<std::string>& words,
           std::span<const TreeNode> nodes, Dropped dropped);

  /// Adds the trees of one file, whose name is used in messages. A refused file adds no tree.
  ///
  /// An unlabelled bracket around a tree is dropped, with its ID, CODE and METADATA nodes; around several
  /// trees it is called ROOT. Empty elements, (-NONE- *) and (A), are dropped, and so is any node that they
  /// leave empty. A label loses its ##features##. \( and \) stand for brackets in a word. Between trees,
  /// lines that start with # % * < ; or / are skipped.
  ///
  /// In the `historical` dialect, 0 and the words that start with * are empty elements, and ID, CODE and
  /// METADATA nodes are dropped wherever they stand.
  void read(std::string_view text, std::string_view name, bool historical = false);

  std::size_t trees() const { return trees_; }
  std::size_t leaves() const { return leaves_; }
  Dropped dropped() const { return dropped_; }
  /// For each tree that was read, the byte of its file at which it starts.
  const std::vector<std::uint32_t>& starts() const { return starts_; }
  const NameTable& labels() const { return labels_; }
  const NameTable& words() const { return words_; }
  /// Every tree in pre-order, end to end.
  const Buffer<TreeNode>& nodes() const { return nodes_; }

  /// The distinct rules, in the order in which they are completed.
  std::vector<TreeRule> rules() const;
  /// How many trees have each label at the top.
  std::vector<std::uint64_t> root_counts() const;
  /// The rules, weighted by their counts. If trees have several labels at the top, a new start symbol
  /// chooses among them.
  RuleList grammar() const;

  /// A chain of single children becomes one symbol, A+B. A → B C D becomes A → B @A and @A → C D.
  /// A word that has sisters gets the symbol @word. Trees that are binary already stay as they are.
  BinaryTrees binarised() const;

 private:
  class Reader;

  bool strip_tags_ = false;
  NameTable labels_, words_;
  Buffer<TreeNode> nodes_;
  std::size_t trees_ = 0, leaves_ = 0;
  std::vector<std::uint32_t> starts_;
  Dropped dropped_;
};

}  // namespace randlang
