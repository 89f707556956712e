#pragma once

// The trials of row_rejection.hpp in single precision. A trial is decided only if its member is further from
// the bar than all errors together could move it. Any other node goes to the exact kernel with the key that
// it then has, so no draw changes.

#include <span>

#include "numeric/simd_rough.hpp"
#include "weights/row_rejection.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang {
inline namespace RANDLANG_ISA_SPACE {

inline constexpr std::size_t kMany = 1024;
template <class T>
using Many = Batch<T, kMany + kSlack>;

/// Hotter rows magnify the error of a bar, and in colder ones too many calls are close.
inline bool can_screen(const RowLaw& law) { return law.sigma > 1e-3 && law.sigma < 200; }

/// The numbers of some of the items of a batch, in rising order.
class Chosen {
 public:
  /// truth(i) compares the vector of items from i on.
  template <class Truth>
  [[gnu::always_inline]] std::span<const std::uint32_t> where(std::size_t count, const Truth& truth) {
    return {numbers_.at, list_where(count, numbers_.at, truth)};
  }

 private:
  Many<std::uint32_t> numbers_;
};

/// A member is accepted if the probability above it is under a limit: the probability above the bar.
struct RoughTrials {
  /// The most that an edge may be off, over itself.
  static constexpr float kEdgeError = 2.5e-5F;
  /// Twice the error of the comparison: that of two edges, 6.3e-5 from the envelope's quantile, 2e-5 from the
  /// bar's logarithm, and 3e-5 from the tail.
  static constexpr float kMargin = 1 + 2 * (2 * kEdgeError + 11.3e-5F);

  // Set by the caller.
  Many<std::uint64_t> tag, key, row, block;
  Many<float> envelope;      ///< as a standard normal; NaN makes the trial a close call
  Many<float> floor, doubt;  ///< as in Trials, and 1 − floor
  Many<std::uint64_t> rank;

  /// Bounds on the probabilities above the edges of each trial's block.
  struct Edges {
    const Many<float>&near, &far;
  };

  /// Draws members and bars.
  void run(const RowLaw& law, std::size_t count) {
    const std::uint64_t width = law.width;
    hash_loop(count, [this, draw = RankDraw(law)](auto at) {
      at.write(rank.at, draw(at.read(block.at), at.read(key.at)));
    });
    derive_each(key.at, kAccept, count, bits_.at);
    const auto per_sigma = static_cast<float>(1 / law.sigma);
    for (std::size_t i = 0; i < count; i += kInts) {
      const RoughUniform u(&bits_[i]);
      const Floats share = multiply_add(doubt.vector(i), u.value, floor.vector(i));
      const Floats bar =
          multiply_add(rough_log(share, doubt.vector(i) * u.rest), splat(per_sigma), envelope.vector(i));
      limit_.set(i, u.value < RoughUniform::kLeast ? splat(NAN) : bar);
    }
    for (std::size_t i = 0; i < count; i += kInts) limit_.set(i, rough_tail(limit_.vector(i)));
    // The low half is the place in 31 bits, and is negative for a rank past the row's end.
    hash_loop(count, [this, width](auto at) {
      const auto member = at.read(rank.at), no_edge = -(-(member & (member - 1)) >> 63);
      at.write(bits_.at,
               (place_bits(at.read(row.at), member) >> 33 & no_edge) | (width - member) >> 63 << 31);
    });
    for (std::size_t i = 0; i < count; i += kInts) {
      const auto place = reinterpret_cast<SignedInts>(load_alternate<0>(&bits_[i]));
      place_.set(i, place < 0 ? Floats{} : __builtin_convertvector(place, Floats) * 0x1p-31F);
      limit_.set(i, place < 0 ? limit_.vector(i) - 2.0F : limit_.vector(i));
    }
  }

  /// May be called again with closer bounds.
  void judge(Edges least, Edges most, std::size_t count) {
    for (std::size_t i = 0; i < count; i += kInts) {
      const auto above = [i](Edges edges, Floats place) {
        return multiply_add(place, edges.far.vector(i) - edges.near.vector(i), edges.near.vector(i));
      };
      const Floats place = place_.vector(i), limit = limit_.vector(i);
      verdict_.set(
          i, (above(least, place) > limit * kMargin) - (above(most, place + 0x1p-31F) * kMargin < limit));
    }
  }

  /// The mask of the trials from i on.
  unsigned accepted(std::size_t i) const { return mask_of(verdict_.vector(i) > 0); }

  /// The list holds until the next call of this or of `retry`.
  std::span<const std::uint32_t> close(std::size_t count) { return with_verdict(0, count); }

  /// Moves the tags of the rejected trials to the front with fresh keys, and returns their number.
  std::size_t retry(std::size_t count) {
    const std::span rejected = with_verdict(-1, count);
    for (std::size_t k = 0; k < rejected.size(); ++k) {
      tag[k] = tag[rejected[k]];
      key[k] = key[rejected[k]];
    }
    derive_each(key.at, kRetry, rejected.size(), key.at);
    return rejected.size();
  }

 private:
  std::span<const std::uint32_t> with_verdict(std::int32_t verdict, std::size_t count) {
    return chosen_.where(count, [&](std::size_t i) { return verdict_.vector(i) == verdict; });
  }

  Many<std::uint64_t> bits_;
  Many<float> place_, limit_;
  Many<std::int32_t> verdict_;
  Chosen chosen_;
};

/// Nodes that wait for the exact kernel.
template <class Method, auto Exact>
class CloseCalls {
 public:
  void start(const Method& rows, Symbol* out) {
    rows_ = &rows;
    out_ = out;
    count_ = 0;
  }

  void add(RoughTrials& trials, std::size_t count) {
    for (const std::uint32_t i : trials.close(count)) {
      if (count_ == kBatch) draw();
      nodes_[count_] = trials.tag[i] >> 32;
      heads_[count_] = static_cast<Symbol>(trials.tag[i]);
      keys_[count_++] = trials.key[i];
    }
  }

  void draw() {
    if (count_ == 0) return;
    const std::size_t count = std::exchange(count_, 0), each = rows_->law.pairs ? 2 : 1;
    Exact(*rows_, heads_.at, keys_.at, count, drawn_.at);
    for (std::size_t i = 0; i < count; ++i) std::copy_n(&drawn_[each * i], each, out_ + each * nodes_[i]);
  }

 private:
  const Method* rows_ = nullptr;
  Symbol* out_ = nullptr;
  std::size_t count_ = 0;
  Batch<std::uint32_t, kBatch + kSlack> nodes_, heads_;
  Batch<std::uint64_t, kBatch + kSlack> keys_;
  Batch<Symbol, 2 * kBatch + kSlack> drawn_;
};

}  // namespace RANDLANG_ISA_SPACE
}  // namespace randlang
RANDLANG_KERNELS_END
