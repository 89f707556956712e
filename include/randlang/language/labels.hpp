#pragma once

// What derivations say about each node and word. A start symbol that only chooses the root is no node, and
// the symbols of a layered grammar count from 0 at each depth.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "randlang/language/corpus.hpp"

namespace randlang {

/// The symbols at one depth, of shape (sentences, width). A narrower tree is padded on the right with −1.
struct Level {
  std::size_t width;
  Buffer<std::int32_t> symbols;
};

/// Every depth, from the root down. For a layered grammar the last holds the words. Otherwise the trees must
/// be full binary ones of one depth, and the last holds the symbols that emit the words.
std::vector<Level> levels(const Corpus& corpus);

/// The nodes above each word, as arrays of shape (tokens, depths). Column 0 is the root.
struct Ancestors {
  std::size_t depths;
  Buffer<std::int32_t> symbols;     ///< −1 below the node that emits the word
  Buffer<std::int32_t> ordinals;    ///< the node's place among those of its depth and sentence; −1 likewise
  Buffer<std::uint8_t> boundaries;  ///< whether the word is the node's last
};

/// For any grammar. There are as many `depths` as the deepest word needs, unless they are given.
Ancestors ancestors(const Corpus& corpus, std::optional<std::size_t> depths = std::nullopt);

/// A change to one node of each tree of a layered grammar. The new value may be the old one.
struct Intervention {
  std::size_t depth = 0;
  /// For each sentence, or one for all: the node's place at its depth, from the right if negative. None
  /// stands for every node there.
  std::span<const std::int64_t> positions;
  /// Whether the node takes a uniformly random symbol, and not just a new rule.
  bool symbol = false;
  /// Whether the nodes below keep the rank of their rule among those of their symbol, and do not draw anew.
  /// It needs a fixed tree, and the same number of rules for all symbols of a layer.
  bool keep_choices = false;
  std::uint64_t seed = 0;
};

/// A new symbol may fit no rule of its parent, so such trees have only `levels`. New rules give a corpus with
/// derivations, and no `levels`.
struct Redrawn {
  Corpus corpus;
  std::vector<Level> levels;
};

Redrawn redraw(const Corpus& corpus, const Intervention& intervention);

}  // namespace randlang
