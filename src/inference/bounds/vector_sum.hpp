#pragma once

#include "inference/bounds/closure.hpp"
#include "inference/bounds/vector.hpp"

namespace randlang::inference::bounds {

/// One step along a marginal, from a symbol to those that it links to.
struct Hop {
  const Marginals& marginals;
  const Marginals::Links& links;
  /// For each symbol, at least the sum of the true links to it. Empty if that is 1.
  std::span<const double> arriving;
};

/// Makes one thread's vectors. As in a cell, terms below a threshold are not computed, but are bounded for
/// all symbols at once and added to a floor.
class VectorSum {
 public:
  explicit VectorSum(const Index& index);

  /// Without `upper` no account is kept of what is skipped. Past `limit` steps, no rule is looked up.
  void start(bool upper, Steps& steps, double limit);
  /// Whether a term since the start was too large to hold. No bound made after that is true.
  bool overflowed() const { return overflowed_; }

  /// Says that the thresholds from now on are this many bits below the usual ones.
  void refine(double bits);
  /// Begins a sum whose terms below 2^log_threshold are skipped.
  void open(double log_threshold);
  /// Says that this sum will be closed with a `down` closure, and which heads the next word has. Bounds on
  /// the symbols that can begin with them are then made closer.
  void await(const Closure& closure, std::span<const Index::Head> heads);
  /// out[c] += Σ heads[a] M_abc left[b]
  void add_rights(const Vector& heads, const Cell& left, std::span<const Entry> entries);
  /// The same for a vector of left children. `rights` is at least Σ heads[a] M_abc.
  void add_rights(const Vector& heads, const Vector& left, const Vector& rights);
  /// out[a] += Σ M_abc left[b] right[c]
  void add_heads(const Groups<Index::Rule>& by_right, const Vector& left, const Cell& right,
                 std::span<const Entry> entries);
  /// out[to] += Σ from[a] · weight, over the links of each a.
  void add_hop(const Vector& from, const Hop& hop);
  void add(const Cell& cell, std::span<const Entry> entries);
  void add(const Vector& vector);

  Vector close();
  /// The sum times a closure: on the left of its rows, or on the right of its columns.
  Vector close(const Closure& closure);

 private:
  using Member = Symbol Index::Rule::*;
  struct Seed {
    Symbol symbol;
    double low, high;
  };

  double scale(std::int64_t power);
  template <Member In, Member Out>
  void add_rules(const Groups<Index::Rule>& rules, Symbol child, const Vector& in, double low, double high);
  void add_unlisted(Symbol child, bool is_left, const Vector& in, double low, double high);
  std::span<const Index::Head> awaited();
  template <Member In, Member Out>
  void add_cell(const Groups<Index::Rule>& rules, const Vector& in, double most, const Cell& cell,
                std::span<const Entry> entries);

  const Index& index_;
  const std::size_t symbols_;
  bool upper_ = true, overflowed_ = false;
  Steps* steps_ = nullptr;
  double limit_ = 0, least_looked_up_ = 0;

  // The sum in hand, in units of 2^power_.
  std::int64_t power_ = 0;
  double threshold_ = 0, floor_ = 0, visits_ = 0;
  bool any_ = false;
  std::vector<double> lows_, highs_;
  std::vector<double> spared_;  // by symbol: the part of the floor that it does not need
  std::optional<std::pair<const Closure*, std::span<const Index::Head>>> awaiting_;
  std::vector<Index::Head> awaited_;
  std::vector<Seed> seeds_;
  std::vector<ScaledRow> rows_;
};

}  // namespace randlang::inference::bounds
