#pragma once

#include <string>
#include <vector>

#include "randlang/language/language.hpp"
#include "randlang/rules/rule_list.hpp"

namespace randlang {

/// A language's distribution as a list of rules, with the words called `word_names` or "0", "1", ...
/// It needs the local measure, Bernoulli or balanced trees, and room for every rule.
RuleList as_rule_list(const Language& language, std::vector<std::string> word_names = {});

}  // namespace randlang
