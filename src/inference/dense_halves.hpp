#pragma once

// The inside weights of a short sentence in half the arithmetic. A split lies in the first half of the
// sentence, and then so does its left child, or in the second, with its right child. So the rules are applied
// only to the n²/4 spans within a half, and make each into a matrix from its sibling to its parent.

#include <unistd.h>

#include <map>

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
  return std::min({(spare_bandwidth ? 4400 : 2240) / N, 2 * (N - 12), std::size_t{48}});
}

class DenseHalves : public DenseInside<float> {
  using Base = DenseInside<float>;

 public:
  explicit DenseHalves(const Tables& tables) : Base(tables), size_(dense_.matrix_size()) {}

  void reset(std::size_t slots, std::size_t owners, Mode mode) override {
    Base::reset(slots, owners, mode);
    members_.assign(owners, {});
    slots_ = slots;
    any_ = false;
  }

  /// Finishes the short sentences with their words, a few at a time. Soft leaves do not come this way.
  void fill(std::span<const Cell> level) override {
    if (any_) {
      others_.clear();
      for (const Cell& cell : level) {
        if (members_[cell.owner].length == 0) others_.push_back(cell);
      }
      return Base::fill(others_);
    }
    Base::fill(level);
    const std::size_t longest = keeps_pairs_ ? 0 : longest_by_halves(tables_.model, mode_);
    if (level.empty() || level[0].splits > 0 || longest == 0) return;
    double slots = 0;
    cells_.clear();
    for (std::size_t last = 0; last < level.size(); ++last) {
      const std::size_t length = level[last].end;
      if (length > longest || (last + 1 < level.size() && level[last + 1].start > 0)) continue;
      const std::span<const Cell> leaves = level.subspan(last + 1 - length, length);
      members_[level[last].owner] = {0, length, leaves[0].as_right, 0, nullptr};
      cells_.insert(cells_.end(), leaves.begin(), leaves.end());
      any_ = true;
      // A group takes about the memory of the longest sentence allowed, or of 32 words.
      slots += Plan::slots_for(tables_.model, length);
      if (slots < Plan::slots_for(tables_.model, std::min<std::size_t>(longest, 32))) continue;
      fill_group();
      slots = 0;
    }
    fill_group();
  }

  std::size_t bytes() const override {
    return Base::bytes() + (matrices_.size() + word_matrices_.size() + products_.size()) * sizeof(float);
  }

 private:
  /// The matrices of words are kept from batch to batch, up to this size.
  static constexpr std::size_t kWordBytes = 12 << 20;

  /// A span within a half. `products` has a row for each of its words.
  struct Child {
    const float* matrix;
    float* products;
    std::uint32_t owner, start, end;
    Side side;
  };

  // The last split of the first half. The word after it is in neither half.
  static std::uint32_t middle(const Plan::Member& member) { return member.length / 2; }

  // From the leaves in `cells_`, which it empties.
  void fill_group() {
    if (cells_.empty()) return;
    make_room();
    for (std::uint32_t width = 2; !cells_.empty(); ++width) {
      poll_interrupt();
      const FlushSubnormals flush;
      for (const Side side : {Side::left, Side::right}) apply_rules(side);
      std::erase_if(cells_, [&](const Cell& cell) { return cell.end == members_[cell.owner].length; });
      if (!cells_.empty()) meet_siblings(width);
      for (Cell& cell : cells_) {
        cell = span_cell(members_[cell.owner], cell.owner, cell.start, cell.end + 1);
        sum_splits(cell);
      }
    }
  }

  void make_room() {
    const std::size_t words = cells_.size();
    std::size_t matrices = 0, products = 0;
    for (const Cell& leaf : cells_) {
      // The spans within a half that end with this word.
      const std::size_t half = middle(members_[leaf.owner]), n = leaf.end - (leaf.end > half ? half + 1 : 0);
      matrices += n > 0 ? n - 1 : 0;
      products += n * (n + 1) / 2;
    }
    grow(matrices_, matrices * size_);
    grow(products_, products * width_);
    terms_.resize(std::max(terms_.size(), slots_));
    free_matrix_ = matrices_.data();
    free_products_ = products_.data();
    children_.clear();
    widths_.assign(1, 0);
    if ((known_words_.size() + words) * size_ <= word_matrices_.size()) return;
    // Room comes in steps, so that one short sentence takes little.
    const std::size_t most = std::min(4 * word_matrices_.size(), kWordBytes / sizeof(float));
    grow(word_matrices_, std::max(words * size_, most));
    known_words_.clear();
  }

  // Makes the matrices of this level's spans in one half.
  void apply_rules(Side side) {
    const bool words = cells_[0].splits == 0;
    float* const first = words ? word_matrices_.data() + known_words_.size() * size_ : free_matrix_;
    std::size_t rows = 0;
    grow(spans_, cells_.size() * width_);
    for (const Cell& cell : cells_) {
      const std::uint32_t half = middle(members_[cell.owner]);
      if (side == Side::left ? cell.end > half : cell.start <= half) continue;
      const float *const fresh = first + rows * size_, *matrix = fresh;
      if (words) matrix = known_words_.try_emplace({cell.left, side}, fresh).first->second;
      if (matrix == fresh) std::copy_n(at(cell.as_left), width_, &spans_[rows++ * width_]);
      children_.push_back({matrix, free_products_, cell.owner, cell.start, cell.end, side});
      free_products_ += (cell.splits + 1) * width_;
    }
    if (side == Side::right) widths_.push_back(children_.size());
    if (!words) free_matrix_ += rows * size_;
    if (rows == 0) return;
    constexpr std::size_t kPanel = panel_columns<float>(kIsa);
    Product<float> product{rows,   size_, N_,   spans_.data(), width_, 1, dense_.child_rules(side).data(),
                           kPanel, first, size_};
    product.packed = true;
    product.next = product.b + N_ * kPanel;
    product.also_next = product.next + kPanel / 2;
    multiply(product);
  }

  // Points `terms_` at the products that the parents of `width` words need. When a child of u words needs a
  // sibling, the next u − 1 are finished too, so its matrix is read once for them all.
  void meet_siblings(std::uint32_t width) {
    Product<float> queued{};
    for (std::uint32_t u = 1; u < width; ++u) {
      const std::uint32_t sibling = width - u, turn = (sibling - 1) % u;
      for (const Child& child : std::span(children_).subspan(widths_[u - 1], widths_[u] - widths_[u - 1])) {
        const Plan::Member& member = members_[child.owner];
        const bool left = child.side == Side::left;
        const std::uint32_t room = left ? member.length - child.end : child.start;
        if (sibling > room) continue;
        const std::uint32_t count = std::min(u, room - (sibling - turn) + 1);
        const Cell cell = span_cell(member, 0, child.start, child.end);
        // Siblings on the left lie from the widest to the narrowest.
        terms_[left ? cell.as_left : cell.as_right] =
            child.products + (left ? turn : count - 1 - turn) * width_;
        if (turn > 0) continue;
        queued.next = child.matrix;
        if (queued.rows > 0) multiply(queued);
        const Slot siblings = left ? span_cell(member, 0, child.end, child.end + sibling).as_left
                                   : Plan::ending_at(member, child.start) + room - sibling + 1 - count;
        queued = {count, width_, N_, at(siblings), width_, 1, child.matrix, width_, child.products, width_};
      }
    }
    multiply(queued);
  }

  void sum_splits(const Cell& cell) {
    const double top = weigh_splits(cell);
    const std::uint32_t half = middle(members_[cell.owner]);
    const std::uint32_t lefts = std::min(cell.splits, half - std::min(half, cell.start));
    std::fill_n(results_.data(), width_, 0.0F);
    add_scaled(&terms_[cell.left], roots_.data(), lefts, width_, results_.data());
    add_scaled(&terms_[cell.right + lefts], &roots_[lefts], cell.splits - lefts, width_, results_.data());
    const Matrix<float>& rules = dense_.rules();
    settle(cell, results_.data(), top + rules.power, rules.floor * cell.splits);
  }

  const std::size_t size_;             // of a matrix, with its padding
  std::vector<Plan::Member> members_;  // of length 0 if they do not go by halves
  std::size_t slots_ = 0;
  bool any_ = false;
  std::vector<Cell> cells_, others_;  // one level of the group in hand, and of the longer sentences

  std::vector<Child> children_;
  std::vector<std::size_t> widths_;  // the children of u words lie from widths_[u − 1] to widths_[u]
  std::vector<const float*> terms_;  // by the child's slot
  Buffer<float> matrices_, word_matrices_, products_, spans_;
  float *free_matrix_ = nullptr, *free_products_ = nullptr;
  std::map<std::pair<Symbol, Side>, const float*> known_words_;
};

}  // namespace RANDLANG_ISA_SPACE
}  // namespace randlang::inference
RANDLANG_KERNELS_END
