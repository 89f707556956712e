#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "randlang/language/corpus.hpp"

namespace randlang {

/// One sentence a line, in UTF-8.
enum class TextFormat {
  words,  ///< separated by spaces; white space inside a word becomes _
  json,   ///< {"tokens":[…]}, and by number "shape" and "rules" (if binary), "hidden", "derivation" (if a
          ///< list)
  trees,  ///< (0 (3 12) (9 1)); needs derivations
};

/// Where a list is empty, numbers are written.
struct Names {
  std::span<const std::string> symbols = {}, words = {};
};

/// Takes the output in consecutive chunks, each valid during the call.
using Sink = std::function<void(std::string_view)>;

void write_text(const Corpus& corpus, TextFormat format, const Names& names, const Sink& sink);

/// The tokens as flat little-endian integers. With `end_token`, each sentence is followed by the number
/// corpus.words. Each takes token_bytes(corpus.words, end_token).
void write_binary(const Corpus& corpus, bool end_token, const Sink& sink);

/// 2 if every token fits in 16 bits, and otherwise 4.
inline int token_bytes(Symbol words, bool end_token) { return words + end_token <= (1 << 16) ? 2 : 4; }

}  // namespace randlang
