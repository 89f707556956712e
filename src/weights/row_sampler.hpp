#pragma once

#include <array>
#include <memory>
#include <variant>
#include <vector>

#include "numeric/dispatch.hpp"
#include "weights/rank_table.hpp"
#include "weights/row_law.hpp"

namespace randlang {

/// An alias table of 2^bits slots for each head, in 32 bits a slot: the leading bits of its threshold above
/// its alias. A draw that equals those bits is settled by `ties`, which holds the rest of the threshold.
struct SlotTable {
  SlotTable(Symbol heads, std::uint64_t entries);

  int bits;
  Buffer<std::uint32_t> slots;
  Buffer<double> ties;
};

/// Every weight of every row is in the table, at its own column.
struct WholeRows {
  SlotTable table;
  Symbol rights;
};

/// Random rows with a table of their heaviest rules and their other blocks. Every member of a block weighs at
/// least as much as the next edge, and that part is drawn outright. The rest, up to the block's own edge, is
/// doubtful: the member drawn is kept in proportion to what it truly has of it.
struct HeaviestRows {
  static constexpr std::uint32_t kSureBlock = 2U << 30, kDoubtfulBlock = 3U << 30;
  static constexpr int kSymbolBits = 15;
  struct Block {
    double near, far;   ///< the probabilities above its two edges
    double log_weight;  ///< of its own edge
    double floor;       ///< the weight of the next edge over that of its own
  };

  RowLaw law;
  Symbol heads;
  int spelled_blocks;
  SlotTable table;
  /// A word, left · 2^15 + right, or one of the two flags + j. By entry and then head: rows a power of two
  /// apart would compete for the same few sets of the cache.
  Buffer<std::uint32_t> outcomes;
  Buffer<Block> blocks;  ///< by head and j − spelled_blocks
  std::unique_ptr<RankTable> ranks;

  /// Of a column as RandomRows::ranked gives it.
  static std::uint32_t outcome_of(std::uint64_t column) {
    return static_cast<std::uint32_t>(column >> 32 << kSymbolBits | column);
  }
};

/// Random rows with too many heads for tables. The construction's normals are bounded, so each edge lies
/// between bounds that hold for every head. A draw computes only the edges that these bounds cannot replace.
struct BoundedRows {
  static constexpr int kMaxOwnBlocks = RowLaw::kGroup + 1;
  using ByEdge = std::array<double, RowLaw::kMaxBlocks + 1>;

  RowLaw law;
  ByEdge least{}, most{};  ///< bounds on the probability above each edge
  ByEdge log_weight{};     ///< the log weight at `least`
  int own_blocks = 0;      ///< the first blocks, which are weighed by the head's own edges
  double log_shared_mass = 0;
  std::vector<double> shared_sums =
      {};  ///< the distribution function of the other blocks, without its last 1

  /// For screen_bounded_kernel: the bounds in single precision, and the standard normal at `least`.
  struct RoughBlock {
    float least, most, score;
  };
  std::array<RoughBlock, RowLaw::kMaxBlocks + 1> rough{};

  /// The shared block that each range of uniform numbers draws, or kMixed if a sum falls inside it.
  static constexpr int kGuideBits = 12, kMixed = 255;
  std::array<std::uint8_t, 1 << kGuideBits> guide{};
};

/// What it takes to draw a column of any row in proportion to its weight, exactly.
struct RowSampler {
  std::variant<WholeRows, HeaviestRows, BoundedRows> method;
  bool pairs;
};

/// The quickest method that keeps its tables small. It depends on the rows alone. A row with no weight draws
/// 0.
RowSampler row_sampler(const Rows& rows, bool pairs);

/// The methods for random rows, whatever their size.
class RandomRows;
HeaviestRows heaviest_rows(const RandomRows& rows, int spelled_blocks);
BoundedRows bounded_rows(const RandomRows& rows);

/// Draws for `count` nodes, and writes left, right, left, ... or a word for each. All arrays have kSlack.
RANDLANG_KERNEL(void, draw_rows_kernel,
                (const RowSampler& rows, const Symbol* heads, const std::uint64_t* keys, std::size_t count,
                 Symbol* out));

/// The same for the two methods with trials. These define the sentence stream.
RANDLANG_KERNEL(void, draw_heaviest_kernel,
                (const HeaviestRows& rows, const Symbol* heads, const std::uint64_t* keys, std::size_t count,
                 Symbol* out));
RANDLANG_KERNEL(void, draw_bounded_kernel,
                (const BoundedRows& rows, const Symbol* heads, const std::uint64_t* keys, std::size_t count,
                 Symbol* out));

/// The same draws, sooner: they decide in single precision, and leave close calls to the kernels above.
RANDLANG_KERNEL(void, screen_heaviest_kernel,
                (const HeaviestRows& rows, const Symbol* heads, const std::uint64_t* keys, std::size_t count,
                 Symbol* out));
RANDLANG_KERNEL(void, screen_bounded_kernel,
                (const BoundedRows& rows, const Symbol* heads, const std::uint64_t* keys, std::size_t count,
                 Symbol* out));

}  // namespace randlang
