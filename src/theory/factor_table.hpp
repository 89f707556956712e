#pragma once

#include <list>
#include <unordered_map>
#include <vector>

#include "theory/rule_factors.hpp"

namespace randlang::theory {

/// The rule factors of one sigma, each computed when it is first asked for. A column is one value of s.
/// Line k is the count k below kWhole. Beyond, the counts form a geometric series to interpolate in.
class FactorTable {
 public:
  static constexpr int kWhole = 16;
  using Column = std::vector<RuleFactor>;

  /// Where a count from kWhole up lies among the lines. Its Stencil has lines from kWhole up.
  static double place_of(double count);

  /// Takes over the entries that an earlier table of this sigma left, if they are still kept.
  explicit FactorTable(double sigma);
  FactorTable(const FactorTable&) = delete;
  FactorTable& operator=(const FactorTable&) = delete;
  ~FactorTable();

  /// At least these `lines`, which rise, are set. The reference holds until trim().
  const Column& column(double s, std::span<const int> lines);
  /// Starts afresh if the table has grown large.
  void trim();

 private:
  struct Entries {
    double sigma;
    std::unordered_map<double, Column> columns{};
    std::size_t bytes = 0;
  };
  struct Shelf;
  static Shelf& shelf();

  std::list<Entries> own_;  // of one element, so that it goes to the shelf without an allocation
};

}  // namespace randlang::theory
