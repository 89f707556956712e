#pragma once

#include <bit>

#include "inference/bounds/index.hpp"
#include "inference/bounds/steps.hpp"

namespace randlang::inference::bounds {

/// For a power in the normal range of a double.
inline double power_of_two(std::int64_t power) { return std::bit_cast<double>((power + 1023) << 52); }
inline int exponent(double value) {
  return static_cast<int>(std::bit_cast<std::int64_t>(value) >> 52) - 1023;
}

/// The floors of a long sentence are high enough for two of them to pass the threshold together, at every
/// split. So it is cheaper with a threshold that is lower by this many bits.
inline double bits_for_length(std::size_t words) { return 2 * std::log2(std::max(1.0, words / 32.0)); }

/// The heaviest term of an entry: the weight of its rule and, above a word, the children's entries.
struct Origin {
  float term, weight;
  std::uint32_t split, left, right;
};

struct Entry {
  double low, high;
  Symbol symbol;
  Origin origin;
};

/// The inside weights of a span, without the tree's probability, as a short list of symbols over a floor. A
/// symbol's weight is at least its entry's `low`, and at most its `high` plus the floor.
/// Values are in units of 2^power, and top + floor ≤ 1. No entry is over twice as high as an earlier one.
struct Cell {
  double top, floor;
  std::int64_t power;
  std::uint32_t first, count;
};

/// Terms below 2^log are not computed.
struct Threshold {
  double log;
  bool relative = false;   ///< to the cell's best split, or to the word's heaviest rule
  bool keeps_all = false;  ///< whether light entries stay out of the floor
};

/// Makes one thread's cells, and holds their entries.
class Cells {
 public:
  struct Mode {
    /// Without it the pass is a beam, which keeps no account of what it drops.
    bool upper;
    /// A beam keeps the entries within this many bits of their cell's top.
    int bits;
    /// Whether a weight is that of the best derivation, and not the sum over all.
    bool best = false;
  };

  explicit Cells(const Index& index);

  /// Forgets all cells. Past `limit` steps, new ones are true but loose.
  void start(const Mode& mode, Steps& steps, double limit);
  /// Whether a pass that holds this many cells must be given up, for its steps or its memory.
  bool exhausted(std::size_t cells, std::size_t words) const;

  Cell leaf(Symbol word, Threshold threshold);
  /// The parent of lefts[k] and rights[k], which meet at position first_split + k.
  Cell join(std::span<const Cell> lefts, const Cell* rights, std::uint32_t first_split, Threshold threshold);

  const Entry& entry(std::uint32_t place) const { return entries_[place]; }
  /// Valid until the next cell is made.
  std::span<const Entry> entries(const Cell& cell) const {
    return {entries_.data() + cell.first, cell.count};
  }

 private:
  void open(std::int64_t power, Threshold threshold);
  void apply_rules(const Cell& left, const Cell& right, double scale, std::uint32_t split);
  double look_up_pairs(std::uint32_t left, std::span<const Entry> rights, double scale, std::uint32_t split);
  void apply_marginals(const Cell& cell, double other_floor, const Groups<Index::Head>& marginals);
  void look_up(const Layer& layer, const ReadRows& rows, Symbol left, Symbol right, double low, double high,
               Origin origin);
  Entry& pending(Symbol head);
  void add(Symbol head, double low, double high, Origin origin);
  Cell close(std::span<const Norm> norms, std::int64_t least_power);

  const Index& index_;

  // The pass in hand.
  Mode mode_{};
  Steps* steps_ = nullptr;
  double limit_ = 0;
  Buffer<Entry> entries_;

  // The cell in hand.
  bool keeps_all_ = false;
  std::int64_t power_ = 0;
  double threshold_ = 0, floor_ = 0, opened_at_ = 0;
  std::vector<Entry> pending_;
  std::vector<std::uint32_t> place_, right_place_;  // by symbol: 1 + its place among entries, or 0
};

/// A cell for every span, made by rising end and then by falling start. Cells are kept by start, and those of
/// the present end also in a column, so that both runs of children are contiguous.
class Spans {
 public:
  static double bytes(double words) { return sizeof(Cell) * words * (words + 3) / 2; }

  void reset(std::size_t words) {
    rows_.resize(words * (words + 1) / 2);
    column_.resize(words);
  }
  std::size_t size() const { return rows_.size(); }

  void set(std::uint32_t start, std::uint32_t end, const Cell& cell) {
    row(start)[end - start - 1] = column_[start] = cell;
  }
  void join(Cells& cells, std::uint32_t start, std::uint32_t end, Threshold threshold) {
    set(start, end, cells.join({row(start), end - start - 1}, &column_[start + 1], start + 1, threshold));
  }
  /// The cell from `start` to the present end.
  const Cell& from(std::uint32_t start) const { return column_[start]; }

 private:
  Cell* row(std::size_t start) { return &rows_[start * (2 * column_.size() - start + 1) / 2]; }

  Buffer<Cell> rows_, column_;
};

}  // namespace randlang::inference::bounds
