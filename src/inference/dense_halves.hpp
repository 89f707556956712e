#pragma once

// The inside weights of a short sentence in half the arithmetic. A split lies in the first half of the
// sentence, and then so does its left child, or in the second, with its right child. So the rules are applied
// only to the n²/4 spans within a half, and make each into a matrix from its sibling to its parent.
//
// Until a span is finished, its slot `as_left` holds the sum so far over its splits in the first half, and
// `as_right` that in the second, each at the power of its heaviest split.

#include <unistd.h>

#include "inference/child_rules.hpp"
#include "inference/dense_inside.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang::inference {
inline namespace RANDLANG_ISA_SPACE {

/// The most words of a sentence that goes by halves; 0 if none does.
inline std::size_t longest_by_halves(const Model& model, Mode mode) {
  const std::size_t N = model.symbols;
  if (model.list || model.shape != Shape::any || mode.semiring != Semiring::sum) return 0;
  if (N < 16 || N > 128) return 0;
  // The matrices of n words take (n N)² bytes. Past a core's share of the cache they pay only where memory is
  // quick beside the arithmetic. The machine decides that, since no result may depend on a call's threads.
  static const bool spare_bandwidth = kIsa != Isa::avx512 && sysconf(_SC_NPROCESSORS_CONF) <= 8;
  // In longer sentences the splits cost more than the rules, and pairs sum them faster.
  const std::size_t paying = kIsa == Isa::avx512 ? std::min<std::size_t>(2 * (N - 12), 48) : 4 * (N - 12);
  return std::min((spare_bandwidth ? 4400 : 2240) / N, paying);
}

class DenseHalves : public DenseInside<float> {
  using Base = DenseInside<float>;

 public:
  explicit DenseHalves(const Tables& tables) : Base(tables) {}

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
    double slots = 0;
    group_.clear();
    for (std::size_t last = 0; last < level.size(); ++last) {
      const std::uint32_t length = level[last].end, owner = level[last].owner;
      if (length > longest || (last + 1 < level.size() && level[last + 1].start > 0)) continue;
      const Cell* const leaves = &level[last + 1 - length];
      group_.push_back({{0, length, leaves->as_right, 0, nullptr}, owner, leaves});
      finished_[owner] = any_ = true;
      // A group takes about the memory of the longest sentence allowed, or of 32 words.
      slots += Plan::slots_for(tables_.model, length);
      if (slots < Plan::slots_for(tables_.model, std::min<std::size_t>(longest, 32))) continue;
      fill_group();
      slots = 0;
    }
    fill_group();
  }

  std::size_t bytes() const override { return Base::bytes() + matrices_.size() * sizeof(float); }

 private:
  /// The positions from `first` to `last`, both included.
  struct Stretch {
    std::uint32_t first, last;
    std::uint32_t size() const { return last + 1 - first; }
  };

  struct Sentence {
    Plan::Member member;
    std::uint32_t owner;
    const Cell* leaves;

    Cell cell(std::uint32_t start, std::uint32_t end) const { return span_cell(member, owner, start, end); }
    /// The word between the halves is in neither.
    Stretch half(Side side) const {
      const auto length = static_cast<std::uint32_t>(member.length);
      return side == Side::left ? Stretch{0, length / 2} : Stretch{length / 2 + 1, length};
    }
  };

  /// A child within a half, with a run of its siblings and the run of their parents.
  struct Meeting {
    Slot child, siblings, parents;
    std::uint32_t count;
    bool completes = false;  ///< whether the next cell of `completed_` then has all its splits
  };

  void fill_group() {
    if (group_.empty()) return;
    std::size_t spans = 0;
    for (const Sentence& sentence : group_) {
      const auto length = static_cast<std::uint32_t>(sentence.member.length);
      spans += length * length / 4;
      grow(roots_, 2 * length);
      for (std::uint32_t i = 0; i < length; ++i) {
        clear(sentence.leaves[i].as_left + 1, length - i - 1);
        clear(sentence.leaves[i].as_right - i, i);
      }
    }
    grow(matrices_, spans * tables_.child_rules(Side::left).size);
    grow(matrix_of_, slots_);
    free_matrix_ = matrices_.data();
    rules_ = &dense_.rules();
    for (const Side side : {Side::left, Side::right}) fill_halves(side);
    const FlushSubnormals flush;
    for (const Sentence& sentence : group_) {
      list_across(sentence, sentence.half(Side::left), sentence.half(Side::right));
      meet();
    }
    group_.clear();
  }

  void clear(Slot first, std::size_t count) {
    std::fill_n(at(first), count * width_, 0.0F);
    std::fill_n(&powers_[first], count, -kInfinity);
  }

  // One half of every sentence, a width at a time, so that many spans meet the rules together.
  void fill_halves(Side side) {
    for (std::uint32_t width = 1;; ++width) {
      poll_interrupt();
      const FlushSubnormals flush;
      cells_.clear();
      for (const Sentence& sentence : group_) {
        const Stretch half = sentence.half(side);
        if (width > 1 && width < half.size()) meet_within(sentence, side, width);
        for (std::uint32_t i = half.first; i + width <= half.last; ++i) {
          cells_.push_back(width > 1 ? sentence.cell(i, i + width) : sentence.leaves[i]);
          if (width > 1) finish(cells_.back());
        }
      }
      if (cells_.empty()) return;
      apply_rules(tables_.child_rules(side), width % 2 == 0);
    }
  }

  // Makes the matrices of `cells_`.
  void apply_rules(const ChildRules& rules, bool backwards) {
    known_.assign(cells_.size(), nullptr);
    if (cells_[0].splits == 0) {
      symbols_.clear();
      for (const Cell& leaf : cells_) symbols_.push_back(leaf.left);
      rules.look_up(symbols_, known_);
    }
    grow(children_, cells_.size() * width_);
    std::size_t count = 0;
    for (std::size_t i = 0; i < cells_.size(); ++i) {
      matrix_of_[cells_[i].as_left] = known_[i] ? known_[i] : free_matrix_ + count * rules.size;
      if (!known_[i]) std::copy_n(at(cells_[i].as_left), width_, &children_[count++ * width_]);
    }
    if (count > 0) rules.apply(children_.data(), count, free_matrix_, backwards);
    free_matrix_ += count * rules.size;
  }

  // Adds the splits that the spans of `width` words in a half still lack. When a child of u words needs a
  // sibling, the next u − 1 are finished too, so its matrix is read once for them all.
  void meet_within(const Sentence& sentence, Side side, std::uint32_t width) {
    const Stretch half = sentence.half(side);
    for (std::uint32_t u = 1; u < width; ++u) {
      if ((width - 1) % u > 0) continue;
      for (std::uint32_t i = half.first, j = i + width; j <= half.last; ++i, ++j) {
        side == Side::left ? list_left(sentence, i, i + u, {j, std::min(j + u - 1, half.last)})
                           : list_right(sentence, {i - std::min(u - 1, i - half.first), i}, j - u, j);
      }
    }
    meet();
  }

  // The spans that start in the first half and end in the second. Halving the longer stretch lets most
  // matrices meet many siblings at a time, and the rest meet theirs while they are in cache.
  void list_across(const Sentence& sentence, Stretch starts, Stretch ends) {
    if (starts.size() > ends.size()) {
      const std::uint32_t cut = starts.first + starts.size() / 2;
      list_across(sentence, {cut, starts.last}, ends);
      for (std::uint32_t i = starts.first; i < cut; ++i) {
        for (std::uint32_t k = starts.last; k >= cut; --k) list_left(sentence, i, k, ends);
      }
      list_across(sentence, {starts.first, cut - 1}, ends);
    } else if (ends.size() > 1) {
      const std::uint32_t cut = ends.last - ends.size() / 2;
      list_across(sentence, starts, {ends.first, cut});
      for (std::uint32_t j = ends.last; j > cut; --j) {
        for (std::uint32_t k = ends.first; k <= cut; ++k) list_right(sentence, starts, k, j);
      }
      list_across(sentence, starts, {cut + 1, ends.last});
    } else if (ends.first > starts.first + 1) {
      meetings_.back().completes = true;
      completed_.push_back(sentence.cell(starts.first, ends.first));
    }
  }

  void list_left(const Sentence& sentence, std::uint32_t start, std::uint32_t split, Stretch ends) {
    meetings_.push_back({sentence.cell(start, split).as_left, sentence.cell(split, ends.first).as_left,
                         sentence.cell(start, ends.first).as_left, ends.size()});
  }

  void list_right(const Sentence& sentence, Stretch starts, std::uint32_t split, std::uint32_t end) {
    meetings_.push_back({sentence.cell(split, end).as_left, sentence.cell(starts.first, split).as_right,
                         sentence.cell(starts.first, end).as_right, starts.size()});
  }

  // Adds the listed splits to their parents' sums.
  void meet() {
    Product<float> product{0, width_, N_, nullptr, width_, 1, nullptr, width_, nullptr, width_};
    float* const roots = roots_.data();
    product.roots = roots;
    const Cell* completed = completed_.data();
    for (std::size_t m = 0; m < meetings_.size(); ++m) {
      const auto [child, siblings, parents, count, completes] = meetings_[m];
      const double own = powers_[child], *const others = &powers_[siblings];
      double* const tops = &powers_[parents];
#pragma GCC unroll 1
      for (std::size_t i = 0; i < count; ++i) {
        const Vec<double, 2> powers{tops[i], own + others[i]};
        const Vec<double, 2> top = larger(powers, __builtin_shufflevector(powers, powers, 1, 0));
        tops[i] = top[0];
        store(roots + 2 * i, roots_of(powers - top));
      }
      product.rows = count;
      product.a = at(siblings);
      product.b = matrix_of_[child];
      product.c = at(parents);
      const Slot next = meetings_[std::min(m + 1, meetings_.size() - 1)].child;
      product.ahead = {matrix_of_[next], N_ * width_};
      multiply(product);
      if (completes) finish(*completed++);
    }
    completed_.clear();
    meetings_.clear();
  }

  // 2^power for whole powers ≤ 0; 0 past the range, and for NaN.
  static Vec<float, 2> roots_of(Vec<double, 2> powers) {
    const Vec<double, 2> biased = larger(powers, Vec<double, 2>{} - 1023) + (0x1p52 + 1023);
    const auto bits = reinterpret_cast<Vec<std::uint64_t, 2>>(biased) << 52;
    return __builtin_convertvector(reinterpret_cast<Vec<double, 2>>(bits), Vec<float, 2>);
  }

  // Joins a span's two sums.
  void finish(const Cell& cell) {
    const Vec<double, 2> powers{powers_[cell.as_left], powers_[cell.as_right]};
    const double top = std::max(powers[0], powers[1]);
    const Vec<float, 2> roots = roots_of(powers - top);
    const Floats first = splat(roots[0]), second = splat(roots[1]);
    const float *const lefts = at(cell.as_left), *const rights = at(cell.as_right);
    float* const sum = results_.data();
    for (std::size_t a = 0, width = width_; a < width; a += kLanes<float>) {
      store(sum + a, multiply_add(load(lefts + a) * first, first, load(rights + a) * second * second));
    }
    settle(cell, sum, top + rules_->power, rules_->floor * cell.splits);
  }

  std::vector<std::uint8_t> finished_;  // by owner
  std::size_t slots_ = 0;
  bool any_ = false;
  std::vector<Cell> others_;  // one level of the longer sentences

  const Matrix<float>* rules_ = nullptr;
  std::vector<Sentence> group_;
  std::vector<Cell> cells_;  // of one width, within halves
  std::vector<Symbol> symbols_;
  std::vector<const float*> known_;
  std::vector<Meeting> meetings_;
  std::vector<Cell> completed_;
  Buffer<const float*> matrix_of_;  // by the child's slot `as_left`
  Buffer<float> matrices_, children_;
  float* free_matrix_ = nullptr;
};

}  // namespace RANDLANG_ISA_SPACE
}  // namespace randlang::inference
RANDLANG_KERNELS_END
