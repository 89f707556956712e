#pragma once

// Rejection sampling inside the blocks of random rows, for a batch of nodes at a time.
// A node travels as a tag: its place in the output above its head, in 32 bits each.

#include <memory>

#include "weights/node_keys.hpp"
#include "weights/row_math.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang {
inline namespace RANDLANG_ISA_SPACE {

/// Batches are large and zeroed once, so each thread keeps its own.
template <class Scratch>
Scratch& thread_scratch() {
  thread_local const auto own = std::make_unique<Scratch>();
  return *own;
}

/// The mask of the lanes of the vector at `i` that lie below `count`.
[[gnu::always_inline]] inline unsigned live_lanes(std::size_t i, std::size_t count) {
  return (1U << std::min(kStep, count - i)) - 1;
}

[[gnu::always_inline]] inline Words tags_of(std::size_t first_node, const Symbol* heads) {
  return (lane_numbers<Words>() + first_node) << 32 | load_widened(heads + first_node);
}

template <class Word>
[[gnu::always_inline]] inline Word row_keys(const RowLaw& law, Word tags) {
  return derive(Word{} + law.key, tags & 0xFFFFFFFF);
}

/// Draws a uniform rank of each block. In the last block it may be past the row's end.
class RankDraw {
 public:
  explicit RankDraw(const RowLaw& law)
      : last_block_(law.blocks - 1), last_size_(std::bit_ceil(law.block_size(law.blocks - 1))) {}

  template <class Word>
  [[gnu::always_inline]] Word operator()(Word block, Word key) const {
    const Word edge = (Word{} + 1) << block;
    return edge + (derive(key, kMember) & ((block == last_block_ ? Word{} + last_size_ : edge) - 1));
  }

 private:
  std::uint64_t last_block_, last_size_;
};

/// Accepted ranks, waiting to be turned into columns together.
class Settled {
 public:
  void start(const RowLaw& law, Symbol* out) {
    law_ = &law;
    out_ = out;
  }

  [[gnu::always_inline]] void add(Words tags, Words ranks, unsigned mask) {
    if (count_ + kStep > kBatch) write();
    store_packed(&tag_[count_], tags, mask);
    count_ = store_packed(&value_[count_], ranks - 1, mask) - value_.at;
  }

  [[gnu::noinline]] void write() {
    if (count_ == 0) return;
    const std::size_t count = std::exchange(count_, 0);
    hash_loop(count, [this](auto at) { at.write(row_.at, row_keys(*law_, at.read(tag_.at))); });
    permutation_.apply(*law_, row_, value_, count);
    Symbol* const out = out_;
    if (!law_->pairs) {
      for (std::size_t i = 0; i < count; ++i) out[tag_[i] >> 32] = static_cast<Symbol>(value_[i]);
      return;
    }
    for (std::size_t i = 0; i < count; ++i) {
      out[2 * (tag_[i] >> 32)] = static_cast<Symbol>(value_[i] >> 32);
      out[2 * (tag_[i] >> 32) + 1] = static_cast<Symbol>(value_[i]);
    }
  }

 private:
  const RowLaw* law_ = nullptr;
  Symbol* out_ = nullptr;
  std::size_t count_ = 0;
  Batch<std::uint64_t> tag_, row_, value_;
  Permutation<true> permutation_;
};

/// Each trial proposes a uniform member of a block, and is accepted if the member's log weight passes a bar.
struct Trials {
  // Set by the caller.
  Batch<std::uint64_t> tag, key, block;
  Batch<double> envelope;   ///< no log weight in the block is above this
  Batch<double> floor;      ///< the bar's weight is uniform from this share of the envelope up
  Batch<double> near, far;  ///< the probabilities above the block's edges, or lower bounds on them

  Batch<std::uint64_t> rank;
  Batch<double> place, bar, log_weight, tails;

  /// Draws members and bars, and weighs the members by `near` and `far`.
  void run(const RowLaw& law, std::size_t count) {
    for (std::size_t i = 0; i < count; i += kStep) {
      rank.set(i, RankDraw(law)(block.vector(i), key.vector(i)));
      bar.set(i, floor.vector(i) + (1.0 - floor.vector(i)) * uniform(derive(key.vector(i), kAccept)));
    }
    for (std::size_t i = 0; i < count; i += kStep)
      place.set(i, place_in_block(row_keys(law, tag.vector(i)), rank.vector(i)));
    for (std::size_t i = 0; i < count; i += kStep) {
      bar.set(i, rank.vector(i) > law.width ? splat(HUGE_VAL) : envelope.vector(i) + log(bar.vector(i)));
    }
    weigh(law, near, far, count, log_weight);
  }

  /// The members' log weights if their blocks had these edges.
  void weigh(const RowLaw& law, const Batch<double>& from, const Batch<double>& to, std::size_t count,
             Batch<double>& out) {
    for (std::size_t i = 0; i < count; i += kStep) {
      const Doubles above = from.vector(i) + place.vector(i) * (to.vector(i) - from.vector(i));
      tails.set(i, nearer_tail(above, above < 1.0 ? 1.0 - above : splat(0x1p-54)));
    }
    normal_scores(tails.at, count, out.at);
    for (std::size_t i = 0; i < count; i += kStep) out.set(i, out.vector(i) * law.sigma);
  }

  /// Hands over the accepted trials, and moves the tags of the others to the front with fresh keys.
  /// Returns their number.
  std::size_t conclude(std::size_t count, Settled& settled) {
    std::size_t rejected = 0;
    for (std::size_t i = 0; i < count; i += kStep) {
      const unsigned live = live_lanes(i, count), accepted = mask_of(log_weight.vector(i) >= bar.vector(i));
      settled.add(tag.vector(i), rank.vector(i), live & accepted);
      store_packed(&tag[rejected], tag.vector(i), live & ~accepted);
      rejected = store_packed(&key[rejected], key.vector(i), live & ~accepted) - key.at;
    }
    for (std::size_t i = 0; i < rejected; i += kStep) key.set(i, derive(key.vector(i), kRetry));
    return rejected;
  }
};

}  // namespace RANDLANG_ISA_SPACE
}  // namespace randlang
RANDLANG_KERNELS_END
