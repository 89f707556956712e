#pragma once

// The inside weights of a short sentence in half the arithmetic. A split lies in the first half of the
// sentence, and then so does its left child, or in the second, with its right child. So the rules are applied
// only to the n²/4 spans within a half, and make each into a matrix from its sibling to its parent.

#include <map>

#include "inference/dense_inside.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang::inference {
inline namespace RANDLANG_ISA_SPACE {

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

  void fill_soft(const Cell& leaf, std::span<const Entry> heads) override {
    Base::fill_soft(leaf, heads);
    any_ = false;  // the kept matrices are those of words
  }

  void fill(std::span<const Cell> level) override {
    if (level.empty()) return;
    if (level[0].splits == 0) plan(level);
    if (!any_) return Base::fill(level);
    ours_.clear();
    others_.clear();
    for (const Cell& cell : level) (members_[cell.owner].length > 0 ? ours_ : others_).push_back(cell);
    Base::fill(level[0].splits == 0 ? level : others_);
    if (ours_.empty()) return;
    poll_interrupt();
    const FlushSubnormals flush;
    if (level[0].splits > 0) {
      meet_siblings(ours_[0].splits + 1);
      for (const Cell& cell : ours_) sum_splits(cell);
    }
    for (const Side side : {Side::left, Side::right}) apply_rules(side);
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

  // Finds the sentences that go by halves, and makes room. The others keep the length 0.
  void plan(std::span<const Cell> leaves) {
    for (const Cell& leaf : leaves) {
      if (leaf.start == 0) members_[leaf.owner].first = leaf.as_right;
      members_[leaf.owner].length = leaf.end;
    }
    const std::size_t longest = longest_by_halves(tables_.model, mode_);
    std::size_t words = 0, matrices = 0, products = 0;
    for (Plan::Member& member : members_) {
      if (member.length > longest) member.length = 0;
      if (member.length == 0) continue;
      for (const std::size_t n : {std::size_t{middle(member)}, member.length - middle(member) - 1}) {
        words += n;
        matrices += n * (n - 1) / 2;
        products += n * (n + 1) * (n + 2) / 6;
      }
    }
    any_ = words > 0;
    if (!any_) return;
    grow(matrices_, matrices * size_);
    grow(products_, products * width_);
    grow(terms_, slots_);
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
    const bool words = ours_[0].splits == 0;
    float* const first = words ? word_matrices_.data() + known_words_.size() * size_ : free_matrix_;
    std::size_t rows = 0;
    grow(spans_, ours_.size() * width_);
    for (const Cell& cell : ours_) {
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

  const std::size_t size_;  // of a matrix, with its padding
  std::vector<Plan::Member> members_;
  std::size_t slots_ = 0;
  bool any_ = false;
  std::vector<Cell> ours_, others_;

  std::vector<Child> children_;
  std::vector<std::size_t> widths_;  // the children of u words lie from widths_[u − 1] to widths_[u]
  Buffer<const float*> terms_;       // by the child's slot
  Buffer<float> matrices_, word_matrices_, products_, spans_;
  float *free_matrix_ = nullptr, *free_products_ = nullptr;
  std::map<std::pair<Symbol, Side>, const float*> known_words_;
};

}  // namespace RANDLANG_ISA_SPACE
}  // namespace randlang::inference
RANDLANG_KERNELS_END
