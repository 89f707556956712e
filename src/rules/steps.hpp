#pragma once

#include "randlang/rules/normal_form.hpp"
#include "rules/endings.hpp"

namespace randlang {

enum class StepKind : std::uint8_t { binary, unary, lexical };

/// A short rule, given that it yields words, and given which of its children yield none.
struct Step {
  NormalRule rule;
  StepKind shape;
  std::uint32_t origin;   ///< as in ShortRule
  Symbol before = kNone;  ///< a first child that yields no words
  Symbol after = kNone;   ///< a second child that yields no words
};

}  // namespace randlang
