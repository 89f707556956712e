#pragma once

#include "randlang/text/treebank.hpp"

namespace randlang {

/// Each tree on one line, as it was read.
std::vector<std::string> bracketed_trees(const Treebank& bank);

/// A smoothed grammar that parses new sentences; see rules/for_parsing.hpp for its names. A node's symbol
/// knows its parent's label, and its children are drawn one by one, each given the one before.
///
/// `classes[w]` names the classes of word w from wide to narrow, without kAnyClass. Those that enough rare
/// words have become words of the grammar.
RuleList parsing_grammar(const Treebank& bank, const std::vector<std::vector<std::string>>& classes);

/// PARSEVAL's counts for one sentence.
struct BracketCounts {
  std::int64_t gold = 0, proposed = 0, labelled = 0, unlabelled = 0;  ///< the last two count matches
  std::int64_t words = 0, tagged = 0, right_tags = 0;                 ///< `tagged` leaves out punctuation
};

/// Compares trees by the conventions of evalb's COLLINS.prm, with ROOT taken for TOP. Gold tags decide what
/// is punctuation. `parses` has a tree for each gold tree for which `parsed` is true.
std::vector<BracketCounts> parseval(const Treebank& gold, const Treebank& parses,
                                    const std::vector<bool>& parsed);

}  // namespace randlang
