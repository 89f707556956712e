#pragma once

#include <vector>

#include "inference/plan.hpp"
#include "randlang/numeric/random.hpp"

namespace randlang::inference {

/// How to fill a chart.
struct Mode {
  Semiring semiring = Semiring::sum;
  bool upper = false;    ///< add to each entry the most that underflow could have taken from it
  bool outside = false;  ///< an outside pass will follow
  bool counts = false;   ///< and it will count the rules
};

/// One row of next-token probabilities to write.
struct Forecast {
  Slot due;
  std::uint32_t owner;
  Wide end;     ///< the weight of ending here, on the scale of the words' weights
  Wide mass;    ///< what the row must sum to
  double* row;  ///< words + 1 entries
};

/// A vector in a sum.
struct Term {
  Slot slot;
  Wide weight = Wide(1);
};

/// One step of a derivation.
struct Choice {
  enum Kind : std::uint8_t { word, unary, binary } kind;
  std::uint32_t rule;
  Symbol left = 0, right = 0;
  std::uint32_t split = 0;
};

inline Wide join(Wide a, Wide b, Semiring semiring) {
  return semiring == Semiring::sum ? a + b : std::max(a, b);
}

/// An index drawn in proportion to the weights, or that of the largest if `random` is null.
std::size_t pick(std::span<const double> weights, Stream* random);
std::size_t pick(std::span<const Wide> weights, Stream* random);

/// One thread's store of vectors over symbols, with a way to apply the rules to them. Every algorithm is
/// written once, against this class. A chart whose numbers can underflow marks each sentence for which
/// underflow may have changed an entry by more than a few units of rounding.
///
/// The dense chart and the sparse one each add these three groups of methods in turn, in the files
/// `*_inside`, `*_prefixes` and `*_outside`. The belief propagation of boltzmann/messages.hpp stays apart: it
/// must give the same bits on every instruction set, and charts use float and fused multiply-add.
class Chart {
 public:
  virtual ~Chart() = default;

  /// Starts a batch.
  virtual void reset(std::size_t slots, std::size_t owners, Mode mode) = 0;
  /// 1 for each sentence whose results cannot be trusted.
  std::vector<std::uint8_t> doubts;

  // Inside.

  /// Makes the cells of one level.
  virtual void fill(std::span<const Cell> level) = 0;
  /// Makes a masked leaf from given weights above 0, which stand for each head's sum over the words.
  /// The rules of such a batch cannot be counted.
  virtual void fill_soft(const Cell& leaf, std::span<const Entry> heads) = 0;
  /// The entries above 0.
  virtual void read(Slot slot, std::vector<Entry>& out) const = 0;
  /// The weight of a sentence: the root's law joined with its top cell.
  virtual Wide total(const Cell& top) = 0;
  /// Picks a rule for `head` over a cell, and a split for it.
  virtual Choice choose(const Cell& cell, Symbol head, Stream* random) = 0;

  // Prefixes. A slot holds the weights of the symbols that are due to begin at some position.

  /// Writes the root's law.
  virtual void begin(Slot slot) = 0;
  /// Makes the right children that are due, from finished left children (`left`) and due parents (`right`).
  virtual void advance(std::span<const Cell> cells) = 0;
  /// Applies one of the Descents to slot `left` of each cell.
  virtual void descend(std::span<const Cell> cells, std::size_t map) = 0;
  /// Makes the parents of finished left and right children, as `fill` does for spans.
  virtual void ascend(std::span<const Cell> cells) = 0;
  /// Writes a sum of other slots to the two of a cell.
  virtual void mix(const Cell& cell, std::span<const Term> terms) = 0;
  /// Makes room for this many slots in all, and keeps those that are there.
  virtual void extend(std::size_t slots) = 0;
  virtual void emit(std::span<const Forecast> forecasts, bool logs) = 0;

  // Outside. The outside weight of an entry is the derivative of the sentence's log weight by that entry.

  virtual void seed(const Cell& top, Wide total) = 0;
  /// Completes the outside weights of cells of one level, and passes them on to their children.
  virtual void spread(std::span<const Cell> level) = 0;
  /// In the order of `read`.
  virtual void read_outside(const Cell& cell, std::vector<Entry>& out) const = 0;
  /// Ends the outside pass, and tells whether the counts stayed in range. They must sum to `branchings`.
  virtual bool close_counts(std::size_t branchings) = 0;
  /// Adds the counts of the rules, by their numbers. `leaves` are the leaves that were spread.
  virtual void add_counts(std::span<const Cell> leaves, std::span<double> counts) = 0;

  /// The memory that it holds.
  virtual std::size_t bytes() const = 0;
};

}  // namespace randlang::inference
