#pragma once

#include <cstdint>
#include <span>

#include "randlang/numeric/memory.hpp"

namespace randlang {

/// A hidden symbol or a word, counted from 0.
using Symbol = std::uint32_t;

/// One row with weights e^X and probabilities P = e^X / S, summed up.
struct RowSummary {
  double log_sum;          ///< log S
  double log_sum_error;    ///< its standard error; 0 where every weight was summed
  double mean_log_weight;  ///< Σ P X
  double participation;    ///< Σ P²
  double entropy;          ///< −Σ P log P
};

/// One layer of a grammar: for each head, a row of log weights over pairs (left, right).
/// Branching rules have N × N pairs. Word rules have T × 1, with the word on the left.
/// Rows never change, and any thread may use them.
class Rows {
 public:
  Rows(Symbol heads, Symbol lefts, Symbol rights) : heads_(heads), lefts_(lefts), rights_(rights) {}
  virtual ~Rows() = default;

  Symbol heads() const { return heads_; }
  Symbol lefts() const { return lefts_; }
  Symbol rights() const { return rights_; }
  /// K, the number of weights in a row.
  std::uint64_t width() const { return std::uint64_t{lefts_} * rights_; }

  /// out[i] = the log weight of heads[i] → (lefts[i], rights[i]). An empty `rights` means zeros.
  /// A batch is much faster than single calls. Symbols out of range are refused.
  void log_weights(std::span<const Symbol> heads, std::span<const Symbol> lefts,
                   std::span<const Symbol> rights, std::span<double> out) const;

  /// Every row, as a (heads, lefts, rights) array. Refused if that does not fit in memory.
  Buffer<double> written_out(int threads = 0) const;

  /// Fills `out`, of width() entries, with one row.
  virtual void write_row(Symbol head, std::span<double> out) const = 0;

  /// Exact for stored rows and for random rows of up to 4096 weights. A longer random row sums its heaviest
  /// weights and adds the conditional mean of the others, in some tens of microseconds.
  virtual RowSummary summary(Symbol head) const;

 private:
  virtual void look_up(std::span<const Symbol> heads, std::span<const Symbol> lefts,
                       std::span<const Symbol> rights, std::span<double> out) const = 0;

  Symbol heads_, lefts_, rights_;
};

/// The exact summary of a written-out row.
RowSummary summarise(std::span<const double> log_weights);

}  // namespace randlang
