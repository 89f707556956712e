#pragma once

#include <optional>

#include "inference/bounds/index.hpp"
#include "inference/bounds/steps.hpp"
#include "randlang/language/language.hpp"

namespace randlang::inference::bounds {

/// The weights of one derivation, as logs to base 2. It tells how much each span can matter, and no bound
/// rests on it.
struct Guide {
  std::vector<double> words;  ///< of the word rule at each position
  std::vector<double> joins;  ///< of the rule whose children meet before each position; 0 at both ends
  double root = 0, total = 0;
};

/// How one pass sets the threshold of a span, below which terms are not computed.
struct Pruning {
  /// Without it the pass is a beam, which keeps no account of what it drops.
  bool upper;
  /// The threshold lies this many bits below the guide's weight for the span, or else below its best split.
  int bits;
  const Guide* guide = nullptr;
};

/// Bounds on the log of Σ root · Π rules over a sentence's derivations, and the heaviest one that was seen.
struct Found {
  double low, high;
  std::optional<Guide> guide;
};

/// The root's probability for one symbol.
double root_weight(const Language& language, Symbol symbol);

/// One thread's inside chart over an index. A cell is a short list of symbols over a floor: a symbol's inside
/// weight is at least its entry's `low`, and at most its `high` plus the floor.
class Chart {
 public:
  Chart(const Index& index, const Language& language);

  /// Of the cells for a sentence, without their entries.
  static double bytes(const Language& language, std::size_t length);

  /// Empty if `steps` passed `limit` first. The sentence must have trees of its length.
  std::optional<Found> run(std::span<const Symbol> words, const Pruning& pruning, Steps& steps, double limit);

 private:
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
  /// Values are in units of 2^power, and top + floor ≤ 1. No entry is over twice as high as an earlier one.
  struct Cell {
    double top, floor;
    std::int64_t power;
    std::uint32_t first, count;
  };

  std::optional<Cell> any_trees();
  std::optional<Cell> balanced_tree();
  bool exhausted() const;

  Cell leaf(std::uint32_t position);
  Cell join(std::span<const Cell> lefts, const Cell* rights, std::uint32_t start, std::uint32_t first_split,
            std::uint32_t end);
  void open(std::uint32_t start, std::uint32_t end, std::int64_t power, int beam_bits);
  void apply_rules(const Cell& left, const Cell& right, double scale, std::uint32_t split);
  double look_up_pairs(std::uint32_t left, std::span<const Entry> rights, double scale, std::uint32_t split);
  void apply_marginals(const Cell& cell, double other_floor, const Groups<Index::Head>& marginals);
  void look_up(const Layer& layer, std::span<const Norm> norms, Symbol left, Symbol right, double low,
               double high, Origin origin);
  Entry& pending(Symbol head);
  void add(Symbol head, double low, double high, Origin origin);
  Cell close(std::span<const Norm> norms, std::int64_t least_power);

  std::span<const Entry> entries(const Cell& cell) const {
    return {entries_.data() + cell.first, cell.count};
  }
  void follow(const Pruning& pruning);
  Guide trace(std::uint32_t top) const;

  const Index& index_;
  const Language& language_;

  // The pass in hand.
  std::span<const Symbol> words_;
  Pruning pruning_{};
  Steps* steps_ = nullptr;
  double limit_ = 0;
  std::vector<double> from_, to_;  // the log threshold of a span is from_[start] + to_[end]
  Buffer<Entry> entries_;
  Buffer<Cell> cells_, column_;

  // The cell in hand.
  bool is_root_ = false;
  std::int64_t power_ = 0;
  double threshold_ = 0, floor_ = 0, opened_at_ = 0;
  std::vector<Entry> pending_;
  std::vector<std::uint32_t> place_, right_place_;  // by symbol: 1 + its place among entries, or 0
};

}  // namespace randlang::inference::bounds
