#pragma once

#include <algorithm>
#include <mutex>

#include "randlang/numeric/log_sum.hpp"
#include "rules/elimination.hpp"
#include "rules/steps.hpp"

namespace randlang {

/// The weight of a set of paths, and that of the likeliest in the list's own probabilities, as logarithms.
struct LogNumber {
  double log = -kInfinity, best = -kInfinity;
  LogNumber operator+(LogNumber other) const { return {log_add(log, other.log), std::max(best, other.best)}; }
  LogNumber operator*(LogNumber other) const { return {log + other.log, best + other.best}; }
  /// Division adds any number of loops, and the likeliest path takes none.
  LogNumber operator/(LogNumber other) const { return {log - other.log, best}; }
};

/// The unary steps that lie on cycles, summed into paths by elimination. A path is an entry of `paths`: all
/// the chains of steps between two symbols that pass only through symbols eliminated earlier.
/// The steps that leave a symbol's cycles make up one more entry, so each pivot is a sum and nothing cancels.
class UnaryCycles {
 public:
  /// One way to make a path: a single step, or a path to a symbol, any loops there, and a path onward.
  struct Way {
    double log_weight, log_best;
    std::uint32_t step = kNone, first = kNone, via = kNone, second = kNone;
  };

  /// Obeys a TangleLimit.
  UnaryCycles(Symbol symbols, std::span<const Step> steps);

  bool on_cycle(std::uint32_t step) const { return on_cycle_[step]; }
  /// Whether the symbol lies on a cycle.
  bool contains(Symbol symbol) const { return contains_[symbol]; }
  /// The log weight of leaving the cycles from `symbol`, before any symbol that is eliminated no earlier.
  double log_exit(Symbol symbol) const { return log_weight(paths.find(symbol, exit())); }
  /// The log probability of coming back to `symbol` once more.
  double log_loop(Symbol symbol) const { return log_weight(paths.find(symbol, symbol)); }
  double loop(Symbol symbol) const { return loops_[symbol]; }
  Symbol exit() const { return contains_.size(); }

  /// Fills `all` with the ways, whose weights sum to that of the path.
  void find_ways(std::uint32_t path, std::vector<Way>& all) const;
  /// Every path, after those that it is made of.
  const std::vector<std::uint32_t>& bottom_up() const { return bottom_up_; }
  /// For each symbol on a cycle, the mean number of its nodes in a chain of steps that starts at it.
  const std::vector<LogNumber>& stays() const;

  Elimination<LogNumber> paths;

 private:
  double log_weight(std::optional<std::uint32_t> path) const {
    return path ? paths.entries[*path].weight.log : -kInfinity;
  }
  void rank_paths();
  void find_stays() const;

  std::vector<bool> contains_, on_cycle_;
  std::vector<double> loops_;
  std::vector<std::vector<Way>> direct_;
  std::vector<std::uint32_t> rank_, bottom_up_;
  std::vector<std::vector<std::uint32_t>> from_earlier_;  // for each symbol, the paths into it, in order
  mutable std::once_flag found_stays_;
  mutable std::vector<LogNumber> stays_;
};

}  // namespace randlang
