#pragma once

#include "rules/unary_cycles.hpp"

namespace randlang {

/// What a normal rule stands for, from the top down. Each part may be absent.
struct Origin {
  Symbol loops_above = kNone;  ///< any number of loops at this symbol
  std::uint32_t path = kNone;  ///< a path of UnaryCycles
  Symbol loops_below = kNone;
  std::uint32_t step = kNone;
};

/// Every stage of the conversion: short rules, then steps without empty children, then rules without cycles.
struct NormalForm::Data {
  explicit Data(const RuleList& list);

  std::size_t list_rules;
  ShortRules grammar;
  Likeliest likeliest_empty;
  Endings endings;
  std::vector<Step> steps;
  UnaryCycles cycles;
  std::vector<Symbol> twins;  ///< of the symbols on cycles; kNone where there is none
  std::vector<std::uint32_t> plain_origins;

  std::vector<NormalRule> rules;
  std::vector<Origin> origins;
  std::size_t binary = 0, unary = 0;
  std::vector<std::uint32_t> heights;
  std::vector<double> log_endings;
  /// For each symbol, the short rules that can yield no words, with their probabilities given that it has
  /// none.
  std::vector<std::vector<std::pair<std::uint32_t, Extended>>> empty_rules;
};

}  // namespace randlang
