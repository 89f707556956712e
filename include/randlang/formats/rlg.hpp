#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "randlang/language/language.hpp"
#include "randlang/language/rule_language.hpp"

namespace randlang {

/// How a binary grammar file begins. No text does, and a changed line ending shows.
inline constexpr std::string_view kStorageMagic = "\x89RLG\r\n\x1a\n";

using Stored = std::variant<Grammar, Language, RuleLanguage>;

/// The binary format of docs/grammars.md. It keeps every bit; a random grammar is its parameters and seed.
std::string to_bytes(const Stored& stored);

/// Refuses bytes that are cut short, damaged, or of a later version.
Stored from_bytes(std::string_view bytes);

}  // namespace randlang
