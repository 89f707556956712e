#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>
#include <variant>

#include "randlang/language/corpus.hpp"

namespace randlang::inference {

/// A token that stands for any one word.
inline constexpr int kMasked = -1;
/// A token for a word that the language lacks.
inline constexpr int kUnknown = -2;

/// A view of sentences laid end to end. Their memory must outlive it.
struct Sentences {
  using Tokens = std::variant<std::span<const std::uint16_t>, std::span<const std::int32_t>,
                              std::span<const std::int64_t>>;

  Sentences(Tokens tokens, std::span<const std::int64_t> offsets);
  /// With `given_trees`, each sentence is taken on the tree that the corpus holds for it.
  Sentences(const Corpus& corpus, bool given_trees = false);

  Tokens tokens;
  std::span<const std::int64_t> offsets;  ///< sentence i is tokens[offsets[i] .. offsets[i + 1])
  std::span<const std::uint8_t> shapes;   ///< as in Corpus; empty unless the trees are given
  bool masks = false;                     ///< whether kMasked may occur
  bool unknowns = false;                  ///< whether kUnknown may occur
  std::size_t limit = std::numeric_limits<std::size_t>::max();  ///< longer sentences are cut to this

  std::size_t size() const { return offsets.size() - 1; }
  std::size_t length(std::size_t i) const {
    return std::min(static_cast<std::size_t>(offsets[i + 1] - offsets[i]), limit);
  }

  /// Words of sentence i from `first` on, in a vocabulary of `words`: kMasked reads as `words`, and kUnknown
  /// as `words` + 1. Any other token out of range is refused.
  void read(std::size_t i, Symbol words, std::span<Symbol> out, std::size_t first = 0) const;
  Symbol word(std::size_t i, std::size_t position, Symbol words) const {
    Symbol one = 0;
    read(i, words, {&one, 1}, position);
    return one;
  }
};

}  // namespace randlang::inference
