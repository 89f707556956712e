#pragma once

// Belief propagation on trees whose words are summed out. The message of a subtree is Z_a, its weight with
// symbol a on top. It depends on the shape alone, so the commonest shapes are tabulated, each with the rule
// tensor contracted on either side. A branching then costs N³ only if neither child is tabulated.
//
// The charts of src/inference are belief propagation too, and stay apart. They condition on words, and use
// floats and fused multiply-adds, whereas seeds need the same bits from here on every instruction set.

#include <cstdint>
#include <span>
#include <vector>

#include "boltzmann/factors.hpp"
#include "numeric/dispatch.hpp"

namespace randlang::boltzmann {

/// Rows are padded to a multiple of this, and summed in as many lanes on every instruction set.
inline constexpr std::size_t kGroup = 8;
constexpr std::size_t pad(std::size_t size) { return (size + kGroup - 1) / kGroup * kGroup; }

/// Weights are kept as logs, and as plain numbers that are cut to 0 below e^kCutoff of their row's largest,
/// so that a product of three is never subnormal. In a sum of products that reaches kSafeSum the terms cut
/// are below rounding. A smaller sum is done again from the logs.
inline constexpr double kCutoff = -228, kSafeSum = 1e-75;

/// Weights of at most 1, in both forms.
struct Scaled {
  const double* linear;
  const double* log;
  Scaled operator+(std::size_t offset) const { return {linear + offset, log + offset}; }
};

/// Rows of weights, each divided by e^top.
struct ScaledRows {
  /// Every weight is 0.
  ScaledRows(std::size_t rows, std::size_t width);

  Scaled operator[](std::size_t row) const { return {&linear[row * width], &log[row * width]}; }
  /// Scales a row whose logs have been written, and fills in its plain numbers.
  void rescale(std::size_t row);

  std::size_t width;
  Buffer<double> linear, log, top;
};

/// The shape of a subtree, by the numbers of its children. Number 0 is the leaf.
struct Subtree {
  std::uint32_t left = 0, right = 0, leaves = 1;
};

/// The rule tensor summed over one child: a row for each head, over the symbols of the other child.
struct Contraction {
  ScaledRows rows;
  Buffer<double> transposed;  ///< of rows.linear
};

/// What all trees share. It never changes, and any thread may use it.
struct MessageTables {
  /// The law decides only which shapes are tabulated. Takes the rules out of `weights`.
  MessageTables(Factors& weights, const TreeLaw& law);

  std::uint32_t size() const { return subtrees.size(); }
  /// Working memory for any kernel.
  Buffer<double> scratch() const { return Buffer<double>((N + kGroup) * padded); }

  std::size_t N, padded;
  std::vector<Subtree> subtrees;       ///< children come before their parents
  std::vector<std::uint32_t> parents;  ///< [left × size() + right]; 0 where that shape is not tabulated
  ScaledRows rules;                    ///< a row of N × padded for each head
  ScaledRows root;                     ///< one row
  ScaledRows messages;
  std::vector<Contraction> as_left, as_right;
};

/// The messages of some trees. Their own subtrees are numbered after the tabulated ones, children first.
/// A message does not depend on which other trees are in the forest.
class ForestMessages {
 public:
  /// Subtrees to compute together, each after its children. In a dense stage none has a tabulated child, and
  /// all share one pass over the rule tensor.
  struct Stage {
    std::span<const std::uint32_t> numbers;
    bool dense;
  };

  explicit ForestMessages(const MessageTables& tables);

  void clear();
  /// Adds a tree given in pre-order, and returns its number.
  std::uint32_t add(std::span<const std::uint8_t> shape);
  /// Whether the forest is large enough to fill its stages. A larger one would only leave the cache.
  bool full() const { return nodes_ >= 64 * tables_->N; }
  /// Computes the messages of the trees added.
  void propagate();

  /// Writes the log probability of each symbol at the root of `tree`, and returns log Z.
  /// A tree without a derivation is refused.
  double weigh_root(std::uint32_t tree, std::span<double> log_probabilities) const;

  const MessageTables& tables() const { return *tables_; }
  const Subtree& subtree(std::uint32_t number) const { return subtrees_[number]; }
  std::size_t size() const { return subtrees_.size(); }
  Scaled message(std::uint32_t number) const { return messages_[number]; }
  std::span<const Stage> stages() const { return stages_; }

 private:
  void schedule();

  const MessageTables* tables_;
  std::size_t nodes_ = 0;
  std::vector<Subtree> subtrees_;
  std::vector<std::uint32_t> stage_of_, order_, stack_;
  std::vector<Stage> stages_;
  ScaledRows messages_;
  Buffer<double> scratch_;
};

/// Refuses a tree whose Z is 0.
[[noreturn]] void refuse_tree(std::size_t leaves);

RANDLANG_KERNEL(void, rescale_kernel, (ScaledRows & rows, std::size_t row));

/// Writes the logs of the rule tensor summed against `child`, on the left or the right.
RANDLANG_KERNEL(void, contract_kernel,
                (const MessageTables& tables, Scaled child, bool on_left, ScaledRows& out, double* scratch));

/// Fills the rows of a stage in `messages` from the rows of their children.
RANDLANG_KERNEL(void, join_kernel,
                (const MessageTables& tables, std::span<const Subtree> subtrees, ForestMessages::Stage stage,
                 ScaledRows& messages, double* scratch));

}  // namespace randlang::boltzmann
