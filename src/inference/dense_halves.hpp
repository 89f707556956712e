#pragma once

// The inside weights of a short sentence in half the arithmetic. A split lies in the first half of the
// sentence, and then so does its left child, or in the second, with its right child. So the rules are applied
// only to the n²/4 spans within a half, and make each into a matrix from its sibling to its parent.

#include <unistd.h>

#include "inference/child_rules.hpp"
#include "inference/dense_inside.hpp"
#include "inference/halves_order.hpp"
#include "inference/split_adder.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang::inference {
inline namespace RANDLANG_ISA_SPACE {

/// The most words of a sentence that goes by halves; 0 if none does.
inline std::size_t longest_by_halves(const Model& model, Mode mode) {
  const std::size_t N = model.symbols;
  if (model.list || model.shape != Shape::any || mode.semiring != Semiring::sum) return 0;
  // Larger rules would come from memory for each few spans.
  if (N < 12 || N > 128) return 0;
  // The matrices of n words take (n N)² bytes. Many cores that share one memory cannot stream as much as a
  // few. The machine decides that, since no result may depend on a call's threads.
  // These limits also keep n N² below 2^21, so that no sum can overflow.
  static const std::size_t most_entries = sysconf(_SC_NPROCESSORS_CONF) <= 8 ? 4400 : 2240;
  // In longer sentences the splits cost more than the rules, and pairs sum them faster.
  return std::min({most_entries / N, 5 * N / 2, 2 * SplitAdder::kMostSplits - 1});
}

class DenseHalves : public DenseInside<float> {
  using Base = DenseInside<float>;

 public:
  explicit DenseHalves(const Tables& tables) : Base(tables), adder_(N_, width_) {}

  void reset(std::size_t slots, std::size_t owners, Mode mode) override {
    Base::reset(slots, owners, mode);
    finished_.assign(owners, 0);
    slots_ = slots;
    any_ = false;
  }

  /// Finishes the short sentences with their words, a few at a time. Soft leaves do not come this way.
  void fill(std::span<const Cell> level) override {
    if (any_) {
      others_.clear();
      for (const Cell& cell : level) {
        if (!finished_[cell.owner]) others_.push_back(cell);
      }
      return Base::fill(others_);
    }
    Base::fill(level);
    const std::size_t longest = keeps_pairs_ ? 0 : longest_by_halves(tables_.model, mode_);
    if (level.empty() || level[0].splits > 0 || longest == 0) return;
    // A group stops growing at the size of a sentence of 32 words, and never passes that of the longest.
    const double enough = Plan::slots_for(tables_.model, 32), most = Plan::slots_for(tables_.model, longest);
    double slots = 0;
    group_.clear();
    for (std::size_t last = 0; last < level.size(); ++last) {
      const std::uint32_t length = level[last].end;
      if (length > longest || (last + 1 < level.size() && level[last + 1].start > 0)) continue;
      const double own = Plan::slots_for(tables_.model, length);
      if (slots >= enough || slots + own > most) {
        fill_group();
        slots = 0;
      }
      slots += own;
      const Cell* const leaves = &level[last + 1 - length];
      if (!order_ || order_->length != length) order_ = std::make_shared<HalvesOrder>(length);
      group_.push_back({order_, leaves, leaves->as_right, 0});
      finished_[leaves->owner] = any_ = true;
    }
    fill_group();
  }

  std::size_t bytes() const override {
    return Base::bytes() + (matrices_.size() + sums_.size()) * sizeof(float);
  }

 private:
  using Span = HalvesOrder::Span;

  struct Sentence {
    std::shared_ptr<const HalvesOrder> order;
    const Cell* leaves;
    Slot first_slot;
    std::size_t first_sum;
  };

  /// The whole power of a vector of zeros.
  static constexpr std::int64_t kNoPower = -(std::int64_t{1} << 50);

  void fill_group() {
    if (group_.empty()) return;
    grow(whole_powers_, slots_);
    matrix_of_.resize(std::max(matrix_of_.size(), slots_));
    std::size_t spans = 0, sums = 0;
    for (Sentence& sentence : group_) {
      const std::size_t length = sentence.order->length;
      spans += length * length / 4;
      sentence.first_sum = std::exchange(sums, sums + sentence.order->sums());
      for (const Cell& leaf : std::span(sentence.leaves, length)) note_power(leaf);
    }
    // A sum's first split scales whatever it held to 0.
    if (sums_.size() < sums * width_) sums_.assign(sums * width_, 0);
    sum_powers_.assign(sums, kNoPower);
    grow(matrices_, spans * tables_.child_rules(Side::left).size);
    free_matrix_ = matrices_.data();
    rules_ = &dense_.rules();
    for (const Side side : {Side::left, Side::right}) fill_halves(side);
    const FlushSubnormals flush;
    for (const Sentence& sentence : group_) fill_spans(sentence, sentence.order->across());
    group_.clear();
  }

  // One half of every sentence, a width at a time, so that many spans meet the rules together.
  void fill_halves(Side side) {
    for (std::uint32_t width = 1;; ++width) {
      poll_interrupt();
      const FlushSubnormals flush;
      children_.clear();
      words_.clear();
      for (const Sentence& sentence : group_) {
        const auto spans = sentence.order->within(side, width);
        if (width > 1) fill_spans(sentence, spans);
        for (const Span& span : spans) {
          children_.push_back(sentence.first_slot + span.as_left);
          if (width == 1) words_.push_back(sentence.leaves[span.start].left);
        }
      }
      if (children_.empty()) return;
      apply_rules(tables_.child_rules(side), width % 2 == 0);
    }
  }

  // Makes the matrices of `children_`.
  void apply_rules(const ChildRules& rules, bool backwards) {
    known_.assign(children_.size(), nullptr);
    if (!words_.empty()) rules.look_up(words_, known_);
    grow(vectors_, children_.size() * width_);
    std::size_t count = 0;
    for (std::size_t i = 0; i < children_.size(); ++i) {
      matrix_of_[children_[i]] = known_[i] ? known_[i] : free_matrix_ + count * rules.size;
      if (!known_[i]) std::copy_n(at(children_[i]), width_, &vectors_[count++ * width_]);
    }
    if (count > 0) rules.apply(vectors_.data(), count, free_matrix_, backwards);
    free_matrix_ += count * rules.size;
  }

  void fill_spans(const Sentence& sentence, std::span<const Span> spans) {
    const Slot first = sentence.first_slot;
    const HalvesOrder::Meeting* const meetings = sentence.order->meetings();
    const float *const *const matrices = &matrix_of_[first], *const values = at(first);
    const std::int64_t* const powers = &whole_powers_[first];
    float* const sums = &sums_[sentence.first_sum * width_];
    std::int64_t* const sum_powers = &sum_powers_[sentence.first_sum];
    const std::size_t width = width_;
    for (const Span& span : spans) {
      for (std::uint32_t m = span.first_meeting; m < span.end_meeting; ++m) {
        const auto [child, siblings, sum, stride, count] = meetings[m];
        adder_.add({matrices[child], powers[child], values + siblings * width, powers + siblings,
                    sums + sum * width, sum_powers + sum, stride, matrices[meetings[m + 1].child]},
                   count);
      }
      const Cell cell{first + span.as_left, first + span.as_right, 0, 0, 0, sentence.leaves->owner, 0, 0};
      const std::int64_t power = sum_powers[span.sum];
      settle(cell, sums + span.sum * width, power < kNoPower / 2 ? -kInfinity : power + rules_->power,
             rules_->floor * span.splits);
      note_power(cell);
    }
  }

  void note_power(const Cell& cell) {
    whole_powers_[cell.as_left] = whole_powers_[cell.as_right] =
        static_cast<std::int64_t>(std::max<double>(powers_[cell.as_left], kNoPower));
  }

  std::vector<std::uint8_t> finished_;  // by owner
  std::size_t slots_ = 0;
  bool any_ = false;
  std::vector<Cell> others_;  // one level of the longer sentences

  const SplitAdder adder_;
  const Matrix<float>* rules_ = nullptr;
  std::shared_ptr<const HalvesOrder> order_;  // the latest; sentences come sorted by length
  std::vector<Sentence> group_;
  Buffer<float> sums_;
  Buffer<std::int64_t> sum_powers_, whole_powers_;  // the latter are `powers_` again

  std::vector<Slot> children_;  // of one width, within halves
  std::vector<Symbol> words_;   // theirs, if they are leaves
  std::vector<const float*> known_;
  std::vector<const float*> matrix_of_;  // by the child's slot `as_left`
  Buffer<float> matrices_, vectors_;
  float* free_matrix_ = nullptr;
};

}  // namespace RANDLANG_ISA_SPACE
}  // namespace randlang::inference
RANDLANG_KERNELS_END
