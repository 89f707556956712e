#pragma once

#include <map>

#include "randlang/text/treebank.hpp"

namespace randlang {

/// A label, with what the grammar for parsing notes of a node's contents.
struct Category {
  std::string name;
  /// Whether the node is over one word. A word with sisters is its own, hidden, tag.
  bool is_tag;
  Symbol plain;  ///< the category without its note
  Symbol rest;   ///< the category whose laws the children after the first obey
};

/// Splits labels by criteria that need no knowledge of the language or of the labels' meaning.
class Categories {
 public:
  explicit Categories(const Treebank& bank);

  const Category& operator[](Symbol category) const { return all_[category]; }

  /// Follows `bank.nodes()`. The entry of a word under a tag is not used.
  std::vector<Symbol> of_node;

 private:
  Symbol number(const std::string& name, bool is_tag);
  Symbol noted(Symbol plain, const std::string& note, bool binds_rest);

  std::vector<Category> all_;
  std::map<std::string, Symbol> numbers_;
};

}  // namespace randlang
