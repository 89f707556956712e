#pragma once

// A grammar made for parsing says so in its names, so whatever keeps its rules keeps their meaning.
//
// It has the word kAnyClass. A symbol shows the part of its name before the first ^, or nothing if the name
// starts with @. In a label, the characters % @ ^ are written %25 %40 %5E.

#include <algorithm>

#include "randlang/rules/rule_list.hpp"

namespace randlang {

/// The widest class of unknown words. No word of a treebank holds a space.
inline constexpr std::string_view kAnyClass = "<unknown: any shape>";

inline bool is_for_parsing(const RuleList& list) {
  return std::ranges::find(list.word_names(), kAnyClass) != list.word_names().end();
}

/// A treebank's label, as the start of a symbol's name.
std::string symbol_for_label(std::string_view label);

/// Like RuleList::bracketed, but in the treebank's labels, and with `words` at the leaves.
std::string in_treebank_labels(const RuleList& list, std::span<const std::uint32_t> derivation,
                               std::span<const std::string> words);

}  // namespace randlang
