#pragma once

#include <optional>
#include <vector>

#include "randlang/language/corpus.hpp"
#include "randlang/language/trees.hpp"
#include "weights/row_sampler.hpp"

namespace randlang {

/// What the local samplers of one language share.
struct LocalTables {
  TreeLaw trees;
  RowSampler rules;
  std::optional<RowSampler> words;
};

/// Whether whole shapes are drawn before the trees grow, since a node cannot decide alone.
inline bool shapes_come_first(const TreeLaw& law) {
  return std::holds_alternative<FixedLength>(law) || is_limited(law);
}

/// Trees that grow together, a level at a time and from left to right, so that every step is a loop over
/// many independent nodes. This is their scratch memory; arrays only grow, and have kSlack.
struct Forest {
  struct Level {
    std::size_t nodes, branchings;
    std::size_t first_mask, first_branching;
  };

  // Set for the roots before the trees grow.
  Buffer<std::uint64_t> keys;   ///< of the current level; at first, of the roots
  Buffer<Symbol> symbols;       ///< likewise
  Buffer<std::uint8_t> shapes;  ///< if they come first: each tree's nodes in level order, 1 for a branching

  std::vector<Level> levels;
  Buffer<std::uint16_t> masks;  ///< which nodes branch, 16 to an entry
  Buffer<std::uint64_t> branching_keys, leaf_keys;
  Buffer<Symbol> heads, leaves, words;
  Buffer<Rule> rules;                ///< in level order, for derivations
  Buffer<std::uint32_t> left_sizes;  ///< the number of leaves under each branching's left child
  Buffer<std::uint32_t> numbers, packed, places, rule_places, packed_rule_places;
  Buffer<std::uint8_t> level_shape;
  struct Cursor {
    std::size_t next, width;
  };
  Buffer<Cursor> cursors;  ///< into `shapes`, for each tree that still grows; set with them
};

/// Sets the keys of the roots of `count` sentences. Unless `symbols` is 0, draws each root uniformly below
/// it.
RANDLANG_KERNEL(void, plant_kernel,
                (Forest & forest, std::uint64_t key, std::uint64_t first, std::size_t count, Symbol symbols));

/// Grows the first `count` roots of the forest and appends their sentences to `out`.
RANDLANG_KERNEL(void, grow_kernel,
                (const LocalTables& tables, Forest& forest, std::size_t count, Corpus& out));

}  // namespace randlang
