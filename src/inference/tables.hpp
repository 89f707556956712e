#pragma once

#include <array>
#include <limits>
#include <memory>

#include "inference/chart.hpp"
#include "inference/left_corners.hpp"

namespace randlang::inference {

/// How a dense chart uses the range of T. A vector is kept as numbers whose largest lies in
/// [2^kTop, 2^(kTop + 2)), times a power of 4. Rules lie below 2^kTop, so a product of three just fits, and
/// an entry of a float vector can be 2^160 times smaller than the largest.
template <class T>
struct Range {
  static constexpr bool kSingle = sizeof(T) == 4;
  /// Even, so that half of it is a whole power of 4.
  static constexpr int kTop = kSingle ? 34 : 330;
  /// Outside weights are kept times 2^kOutside.
  static constexpr int kOutside = kSingle ? 32 : 600;
  /// A result is trusted if it is this many times the most that underflow can have taken from it.
  static constexpr double kMargin = kSingle ? 0x1p17 : 0x1p34;
  static constexpr double kLeast = std::numeric_limits<T>::min();

  /// Each of the factors of a term can lose kLeast, while the others multiply to at most 16 · 2^(2 kTop).
  /// `terms` bounds how many such losses, at full weight, go into one result.
  static double trusted_floor(double terms) { return std::ldexp(16 * kLeast, 2 * kTop) * kMargin * terms; }
};

/// A dense matrix with padded rows. Its true entries are these times 4^power.
template <class T>
struct Matrix {
  Buffer<T> values;
  double power = 0;
  /// The least result that is trusted, for each split that went into it.
  double floor = 0;
  /// Of rules: the last few columns again, as rows, where a whole vector for them would be mostly padding.
  Buffer<T> tail = {};
};

/// The rules of a dense grammar in precision T, in each form that a chart needs.
template <class T>
class DenseTables {
 public:
  explicit DenseTables(const Model& model);

  /// A vector over symbols, and one over words, are padded to these lengths.
  const std::size_t width, word_width;
  /// The vector of each word, of the mask and of an unknown word, with its power of 4.
  Buffer<T> leaves;
  Buffer<double> leaf_powers;
  /// False if the powers are too large to add exactly.
  bool usable = true;
  bool has_missing_rules;

  /// Row (b, c), column a.
  const Matrix<T>& rules(std::size_t layer = 0) const;
  /// Row (b, a), column c.
  const Matrix<T>& turned_rules(std::size_t layer = 0) const;
  /// For each word, the rules summed over the left children that emit it: row c, column a.
  /// Empty where that would be too large.
  const Buffer<T>& word_rules() const;
  /// Row parent, column child.
  const std::vector<Matrix<T>>& descents(const Descents& source) const;

  /// Row a, column word. The true entries of a column are also times its factor.
  struct Emission {
    Matrix<T> matrix;
    Buffer<double> factors;
    Buffer<T> floors;
  };
  const Emission& emission() const;

  /// Writes a vector, and returns its power of 4.
  double pack(std::span<const Entry> entries, T* out) const;

 private:
  Matrix<T> pack_rules(std::size_t layer, bool turned) const;

  const Model& model_;
  std::vector<Lazy<Matrix<T>>> rules_, turned_rules_;  // by layer
  Lazy<std::vector<Matrix<T>>> descents_;
  Lazy<Buffer<T>> word_rules_;
  Lazy<Emission> emission_;
};

/// Branching rules by their two operands.
struct PairIndex {
  /// The second operands that go with each first one. A pair's number is its place among all the items.
  Groups<Symbol> partners;
  Groups<Headed> rules;
};

/// The rules of any grammar, as lists with the weights of one semiring.
struct SparseTables {
  SparseTables(const Model& model, Semiring semiring);

  std::vector<PairIndex> pairs;  ///< by layer
  Groups<Headed> unary;          ///< by child
  std::span<const std::uint32_t> heights;
};

enum class Side { left, right };
class ChildRules;

/// A model with every table made from it so far.
class Tables {
 public:
  explicit Tables(Model source) : model(std::move(source)) {}

  const Model model;

  template <class T>
  const DenseTables<T>& dense() const {
    return *std::get<Lazy<std::unique_ptr<DenseTables<T>>>>(dense_).get(
        [&] { return std::make_unique<DenseTables<T>>(model); });
  }
  const ChildRules& child_rules(Side side) const;
  const SparseTables& sparse(Semiring semiring) const;
  /// By left child and head; the right child stands as the head.
  const PairIndex& turned_pairs(std::size_t layer) const;
  const Descents& descents() const {
    return descents_.get([&] { return Descents(model); });
  }

 private:
  std::tuple<Lazy<std::unique_ptr<DenseTables<float>>>, Lazy<std::unique_ptr<DenseTables<double>>>> dense_;
  std::array<Lazy<std::shared_ptr<const ChildRules>>, 2> child_rules_;
  std::array<Lazy<SparseTables>, 2> sparse_;
  std::vector<Lazy<PairIndex>> turned_pairs_ = std::vector<Lazy<PairIndex>>(model.layers);
  Lazy<Descents> descents_;
};

/// From the fastest to the one that cannot underflow.
enum class Form { dense_single, dense_double, sparse_wide };

RANDLANG_KERNEL(Chart*, new_dense_chart, (const Tables& tables, Form form));
std::unique_ptr<Chart> make_sparse_chart(const Tables& tables);

}  // namespace randlang::inference
