#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "randlang/rules/rule_list.hpp"

namespace randlang {

/// Reads UTF-8 text in NLTK's CFG or PCFG format; docs/grammars.md has the details. Bad text is refused with
/// `file` and the line. What is legal but looks like a slip is added to `warnings`.
RuleList read_rules(std::string_view text, std::string_view file,
                    std::vector<std::string>* warnings = nullptr);

/// One rule a line. It reads back with the same names and numbering, and probabilities to 15 digits.
std::string write_rules(const RuleList& list);

}  // namespace randlang
