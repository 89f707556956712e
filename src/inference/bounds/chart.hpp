#pragma once

#include <optional>

#include "inference/bounds/cells.hpp"
#include "randlang/language/language.hpp"

namespace randlang::inference::bounds {

struct Node {
  Symbol symbol;
  bool branches;
};

/// The weights of one derivation, as logs to base 2. It tells how much each span can matter, and no bound
/// rests on it.
struct Guide {
  std::vector<double> words;  ///< of the word rule at each position
  std::vector<double> joins;  ///< of the rule whose children meet before each position; 0 at both ends
  double root = 0, total = 0;
  std::vector<Node> nodes;  ///< the derivation, in pre-order
};

/// How one pass sets the threshold of a span, below which terms are not computed.
struct Pruning {
  /// The threshold lies `bits` below the guide's weight for the span, or else below its best split.
  Cells::Mode mode;
  const Guide* guide = nullptr;
};

/// Bounds on the log of Σ root · Π rules over a sentence's derivations, and the heaviest one that was seen.
struct Found {
  double low, high;
  std::optional<Guide> guide;
};

/// The root's probability for one symbol.
double root_weight(const Language& language, Symbol symbol);

/// The relative rounding of a sum over roots. It also covers a root's law that sums to a little over 1.
inline double sum_rounding(const Language& language) { return 1e-11 + 0x1p-51 * language.symbols(); }

/// One thread's inside chart for whole sentences.
class Chart {
 public:
  Chart(const Index& index, const Language& language);

  /// Of the cells for a sentence, without their entries.
  static double bytes(const Language& language, std::size_t length);

  /// Empty if `steps` passed `limit` first. The sentence must have trees of its length.
  std::optional<Found> run(std::span<const Symbol> words, const Pruning& pruning, Steps& steps, double limit);

 private:
  std::optional<Cell> any_trees();
  std::optional<Cell> balanced_tree();
  Threshold threshold(std::uint32_t start, std::uint32_t end) const;
  void follow(const Pruning& pruning);
  Guide trace(std::uint32_t top) const;

  const Index& index_;
  const Language& language_;
  Cells cells_;

  // The pass in hand.
  std::span<const Symbol> words_;
  Pruning pruning_{};
  std::vector<double> from_, to_;  // the log threshold of a span is from_[start] + to_[end]
  Spans spans_;
  Buffer<Cell> level_;
};

}  // namespace randlang::inference::bounds
