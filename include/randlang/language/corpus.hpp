#pragma once

#include <cstdint>
#include <span>
#include <variant>

#include "randlang/numeric/memory.hpp"
#include "randlang/weights/rows.hpp"

namespace randlang {

/// Words in 16 bits where the vocabulary allows it, and otherwise in 32. Read them with std::visit.
using Tokens = std::variant<Buffer<std::uint16_t>, Buffer<Symbol>>;

struct Rule {
  Symbol head, left, right;
  bool operator==(const Rule&) const = default;
};

/// Sentences laid end to end, with their binary derivations if `derivations` is set.
/// A sentence of l ≥ 1 words has 2l − 1 nodes, l − 1 rules and l hidden symbols; an empty one has none.
struct Corpus {
  Corpus(Symbol symbols, Symbol words, bool derivations = false);

  Symbol symbols;  ///< hidden symbols lie below this
  Symbol words;    ///< tokens lie below this
  bool derivations;

  Tokens tokens;
  Buffer<std::int64_t> offsets{0};  ///< sentence i is tokens[offsets[i] .. offsets[i + 1])
  Buffer<std::uint8_t> shapes;      ///< the nodes in pre-order: 1 for a branching, 0 for a leaf
  Buffer<Rule> rules;               ///< the branchings in pre-order
  Buffer<Symbol> hidden;            ///< the symbol that emitted each token

  std::size_t sentences() const { return offsets.size() - 1; }
  std::size_t token_count() const { return static_cast<std::size_t>(offsets.back()); }
  std::size_t length(std::size_t i) const { return static_cast<std::size_t>(offsets[i + 1] - offsets[i]); }

  /// A copy of sentence i.
  std::vector<Symbol> sentence(std::size_t i) const;
  /// Appends a sentence. With derivations, the caller appends its shape, rules and hidden symbols.
  void add_sentence(std::span<const Symbol> sentence);
  /// Keeps the first `count` sentences, and the memory.
  void truncate(std::size_t count);
  /// Refuses arrays that do not fit each other. For a corpus put together from outside data.
  void validate() const;
};

}  // namespace randlang
