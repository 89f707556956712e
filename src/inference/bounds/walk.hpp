#pragma once

#include <functional>

#include "inference/bounds/interval.hpp"
#include "inference/bounds/outlook.hpp"

namespace randlang::inference::bounds {

/// Words that begin a sentence or, given a background, that begin anywhere in one.
struct Passage {
  std::span<const Symbol> words;
  bool ends;  ///< whether the end of the sentence follows, as one more token
  const Background* background = nullptr;

  std::size_t tokens() const { return words.size() + ends; }
};

/// What can follow the first words of a passage. All are weights of those words together with the next token.
struct Forecast {
  std::size_t position;
  const Vector& due;  ///< a word has e^log_unit · Σ due[a] P(word | a), with the vector's own unit left out
  double log_unit;
  Interval end;
};

/// One thread's pass over a passage from left to right. At each position it makes the cells that end there,
/// and
///   due[a]:   the weight of the words so far, together with a node a that begins after them;
///   ended[a]: in a window, the weight of a's yields that end with those words.
/// Thresholds are shares of the weight of the words so far, so no derivation is needed as a guide.
class Walk {
 public:
  /// By how many bits the thresholds at a position are lower.
  struct Focus {
    double rarity = -4;  ///< the log to base 2 of the share that is due for the next token; a pass renews it
    double finer = 0;    ///< where an earlier pass fell short
  };
  using Forecaster = std::function<void(const Forecast&)>;

  explicit Walk(const Outlook& outlook);

  /// Without the entries of the cells.
  static double bytes(const Language& language, std::size_t words, bool window);

  /// Narrows prefixes[k], the log probability of the first k tokens, as far as it gets within `limit` steps.
  /// Thresholds lie mode.bits below the weight of the words so far, and further by each position's focus.
  /// `forecaster`, if any, is called at each position.
  void run(const Passage& passage, const Cells::Mode& mode, std::span<Focus> focus,
           std::span<Interval> prefixes, const Forecaster& forecaster, Steps& steps, double limit);

 private:
  /// Each makes the cells and vectors of a position, and returns the weight of ending the sentence there.
  Weight begin();
  Weight on_any_trees(std::uint32_t end, const Cell& leaf);
  Weight on_balanced_trees(std::uint32_t end, const Cell& leaf);
  void descend(std::uint32_t position, int from);

  /// For a cell that ends at the present position.
  Threshold threshold(std::uint32_t start) const;
  Interval log_of(Weight weight, std::size_t leaves, std::size_t joins) const;
  std::size_t place(int height, std::size_t position) const {
    return position * (outlook_.depth + 1) + height;
  }

  const Outlook& outlook_;
  Cells cells_;
  VectorSum sum_;

  // The pass in hand.
  Passage passage_{};
  double cell_bits_ = 0;             // by which the thresholds of cells are lower
  std::vector<double> scales_;       // by position: about the log of the sum of what is due, to base 2
  double log_threshold_ = 0;         // at the present position
  Weight most_due_;                  // likewise
  std::vector<Vector> due_, ended_;  // by place()
  Spans spans_;
  Buffer<Cell> subtrees_;  // by place() of their start
};

}  // namespace randlang::inference::bounds
