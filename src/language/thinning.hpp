#pragma once

// Rejection sampling inside the blocks of random rows, for a batch of nodes at a time.

#include "grammar/row_math.hpp"
#include "language/node_keys.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang {
inline namespace RANDLANG_ISA_SPACE {

/// Each trial proposes a uniform member of a block, and is accepted if the member's log weight passes a bar.
struct Trials {
  // Set by the caller.
  Batch<std::uint32_t> node;
  Batch<std::uint64_t> row, key, block;
  Batch<double> envelope;   ///< no log weight in the block is above this
  Batch<double> near, far;  ///< the probabilities above the block's edges, or lower bounds on them

  Batch<std::uint64_t> rank;
  Batch<double> place, bar, log_weight;

  /// Draws members and bars, and weighs the members by `near` and `far`.
  void run(const RowLaw& law, std::size_t count) {
    const Words overhang = splat(std::bit_ceil(law.block_size(law.blocks - 1)) - 1);
    for (std::size_t i = 0; i < count; i += kStep) {
      const Words edge = splat(std::uint64_t{1}) << block.vector(i);
      const Words members = block.vector(i) + 1 == splat<std::uint64_t>(law.blocks) ? overhang : edge - 1;
      rank.set(i, edge + (derive(key.vector(i), kMember) & members));
      place.set(i, place_in_block(row.vector(i), rank.vector(i)));
    }
    for (std::size_t i = 0; i < count; i += kStep) {
      const Doubles height = envelope.vector(i) + log(uniform(derive(key.vector(i), kAccept)));
      bar.set(i, rank.vector(i) > law.width ? splat(HUGE_VAL) : height);
    }
    weigh(law, near, far, count, log_weight);
  }

  /// The members' log weights if their blocks had these edges.
  void weigh(const RowLaw& law, const Batch<double>& from, const Batch<double>& to, std::size_t count,
             Batch<double>& out) const {
    alignas(64) double tails[kBatch];
    for (std::size_t i = 0; i < count; i += kStep) {
      const Doubles above = from.vector(i) + place.vector(i) * (to.vector(i) - from.vector(i));
      store(tails + i, nearer_tail(above, above < 1.0 ? 1.0 - above : splat(0x1p-54)));
    }
    normal_scores(tails, count, out.at);
    for (std::size_t i = 0; i < count; i += kStep) out.set(i, out.vector(i) * law.sigma);
  }

  bool accepted(std::size_t i) const { return log_weight[i] >= bar[i]; }
};

/// The ranks that a batch has settled on, waiting to be turned into columns together.
class Settled {
 public:
  /// Takes the accepted trials, and moves the others to the front with fresh keys. Returns their number.
  std::size_t take(Trials& trials, std::size_t count) {
    std::size_t rejected = 0, settled = count_;
    for (std::size_t i = 0; i < count; ++i) {
      const bool accepted = trials.accepted(i);
      node_[settled] = trials.node[rejected] = trials.node[i];
      row_[settled] = trials.row[rejected] = trials.row[i];
      value_[settled] = trials.rank[i] - 1;
      trials.key[rejected] = trials.key[i];
      settled += accepted;
      rejected += !accepted;
    }
    count_ = settled;
    for (std::size_t i = 0; i < rejected; i += kStep) trials.key.set(i, derive(trials.key.vector(i), kRetry));
    return rejected;
  }

  void write(const RowLaw& law, Symbol* out) {
    const std::size_t count = std::exchange(count_, 0);
    permutation_.apply(law, row_, value_, count);
    for (std::size_t i = 0; i < count; ++i) {
      if (law.pairs) out[2 * std::size_t{node_[i]}] = static_cast<Symbol>(value_[i] >> 32);
      out[law.pairs ? 2 * std::size_t{node_[i]} + 1 : node_[i]] = static_cast<Symbol>(value_[i]);
    }
  }

 private:
  std::size_t count_ = 0;
  Batch<std::uint32_t> node_;
  Batch<std::uint64_t> row_, value_;
  Permutation<true> permutation_;
};

}  // namespace RANDLANG_ISA_SPACE
}  // namespace randlang
RANDLANG_KERNELS_END
