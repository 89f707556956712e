#pragma once

#include <memory>
#include <span>

#include "numeric/dispatch.hpp"
#include "numeric/lazy.hpp"
#include "randlang/weights/rows.hpp"
#include "weights/row_law.hpp"

namespace randlang {

/// Rows of independent centred normals, computed on demand.
class RandomRows final : public Rows {
 public:
  /// The variance is log(lefts) / (2 temperature).
  RandomRows(std::uint64_t seed, Symbol heads, Symbol lefts, bool pairs, double temperature);

  /// The same normals at another temperature. Once one of the rows that descend from a call of this is
  /// written out, they all read their normals from one table, if there are at most kMostShared.
  std::shared_ptr<const RandomRows> at(double temperature) const;
  static constexpr double kMostShared = 1 << 21;

  const RowLaw& law() const { return law_; }

  /// The blocks + 1 edges of each of `count` rows.
  Buffer<Edge> edges(Symbol first_head, std::size_t count) const;
  /// The log weights of the ranks from `first_rank` on, given the row's edges. Unless `columns` is null it
  /// gets their columns: a word, or left · 2^32 + right.
  void ranked(Symbol head, const Edge* edges, std::uint64_t first_rank, std::span<double> log_weights,
              std::uint64_t* columns) const;
  /// The log weights at these edges.
  Buffer<double> log_weights_at(std::span<const Edge> edges) const;

  void write_row(Symbol head, std::span<double> out) const override;
  RowSummary summary(Symbol head) const override;

 private:
  void look_up(std::span<const Symbol> heads, std::span<const Symbol> lefts, std::span<const Symbol> rights,
               std::span<double> out) const override;

  /// In its row, of a column as `ranked` gives it.
  std::size_t place(std::uint64_t column) const { return (column >> 32) * rights() + (column & 0xFFFFFFFF); }

  struct Normals {
    Buffer<double> by_rank, by_column;
  };
  Normals all_normals() const;
  /// Null until a row is written out.
  const Normals* table() const { return normals_ ? normals_->if_made() : nullptr; }

  RowLaw law_;
  std::shared_ptr<Lazy<Normals>> normals_;
};

RANDLANG_KERNEL(double, portable_log_kernel, (double value));
RANDLANG_KERNEL(void, edges_kernel, (const RowLaw& law, Symbol first_head, std::size_t count, Edge* out));
RANDLANG_KERNEL(void, ranked_kernel,
                (const RowLaw& law, Symbol head, const Edge* edges, std::uint64_t first_rank,
                 std::span<double> log_weights));
RANDLANG_KERNEL(void, columns_kernel,
                (const RowLaw& law, Symbol head, std::uint64_t first_rank, std::span<std::uint64_t> columns));
RANDLANG_KERNEL(void, edge_weights_kernel, (const RowLaw& law, std::span<const Edge> edges, double* out));
RANDLANG_KERNEL(void, look_up_kernel,
                (const RowLaw& law, const Symbol* heads, const Symbol* lefts, const Symbol* rights,
                 std::span<double> out));

/// The logarithm, with the same bits on every machine.
inline double portable_log(double value) { return portable_log_kernel<Isa::baseline>(value); }

}  // namespace randlang
