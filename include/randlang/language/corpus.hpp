#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <variant>

#include "randlang/numeric/memory.hpp"
#include "randlang/weights/rows.hpp"

namespace randlang {

class LayeredGrammar;
class RuleList;

/// Words in 16 bits where the vocabulary allows it, and otherwise in 32. Read them with std::visit.
using Tokens = std::variant<Buffer<std::uint16_t>, Buffer<Symbol>>;

struct Rule {
  Symbol head, left, right;
  bool operator==(const Rule&) const = default;
};

/// Sentences laid end to end, with their derivations if `derivations` is set.
/// In binary ones a sentence of l ≥ 1 words has 2l − 1 nodes and l − 1 rules; an empty one has none.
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

  std::shared_ptr<const RuleList> list;  ///< set if the derivations are in the rules of a list
  Buffer<std::uint32_t> steps;           ///< the numbers of those rules, in pre-order
  Buffer<std::int64_t> step_offsets{0};  ///< like `offsets`, for the steps
  /// Set if `list` is that of a layered grammar.
  std::shared_ptr<const LayeredGrammar> layered;

  /// Whether it has `shapes` and `rules`. Those of a list leave out a start symbol that only chooses the
  /// root.
  bool binary() const;
  /// The steps of sentence i. Needs `list`.
  std::span<const std::uint32_t> derivation(std::size_t i) const {
    return {steps.data() + step_offsets[i], steps.data() + step_offsets[i + 1]};
  }
  /// The symbol at the top of each tree, below a start symbol that only chooses it; −1 where there is no
  /// tree.
  Buffer<std::int32_t> roots() const;

  std::size_t sentences() const { return offsets.size() - 1; }
  std::size_t token_count() const { return static_cast<std::size_t>(offsets.back()); }
  std::size_t length(std::size_t i) const { return static_cast<std::size_t>(offsets[i + 1] - offsets[i]); }

  /// A copy of sentence i.
  std::vector<Symbol> sentence(std::size_t i) const;
  /// Appends a sentence. With derivations, the caller appends its shape, rules and hidden symbols.
  void add_sentence(std::span<const Symbol> sentence);
  /// Appends the sentence of a derivation in the rules of `list`. No steps give an entry without a tree.
  void add_derivation(std::span<const std::uint32_t> derivation);
  /// Appends some sentences of a corpus of the same kind, by their rising numbers.
  void append(const Corpus& other, std::span<const std::size_t> chosen);
  /// An empty corpus of the same kind.
  Corpus blank() const;
  /// Keeps the first `count` sentences, and the memory.
  void truncate(std::size_t count);
  /// Refuses arrays that do not fit each other. For a corpus put together from outside data.
  void validate() const;
};

}  // namespace randlang
