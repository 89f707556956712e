#pragma once

#include "grammar/endings.hpp"
#include "randlang/grammar/normal_form.hpp"

namespace randlang {

enum class Shape : std::uint8_t { binary, unary, lexical };

/// A short rule, given that it yields words, and given which of its children yield none.
struct Step {
  NormalRule rule;
  Shape shape;
  std::uint32_t origin;   ///< as in ShortRule
  Symbol before = kNone;  ///< a first child that yields no words
  Symbol after = kNone;   ///< a second child that yields no words
};

}  // namespace randlang
