// The vectors of windows.cpp on balanced trees, where they are kept for each height h. A node of that height
// has 2^h words, so each vector takes one split, wherever in its tree the fragment may lie.

#include "inference/balanced_fragments.hpp"

#include "inference/prefixes.hpp"
#include "randlang/numeric/error.hpp"

namespace randlang::inference {
namespace {

// Works in slots that it adds to the chart.
class BalancedFragment {
 public:
  BalancedFragment(const Model& model, const Batch& batch, const Prefixes& prefixes, std::uint32_t owner)
      : chart_(batch.chart),
        prefixes_(prefixes),
        owner_(owner),
        leaves_(batch.plan.leaves(batch.plan.members()[owner])),
        whole_(model.length),
        words_(leaves_.size()),
        depth_(std::countr_zero(whole_)),
        ones_(static_cast<Slot>(2 * batch.plan.slots())) {
    const std::size_t slots = ones_ + 1 + (3 * depth_ + 2) * (words_ + 1);
    require(slots < 0x1p31, "a window of ", words_, " words is past the limit of the chart");
    chart_.extend(slots);
    std::vector<Entry> ones(model.symbols);
    for (Symbol a = 0; a < model.symbols; ++a) ones[a] = {a, Wide(1)};
    chart_.fill_soft(cell(ones_), ones);

    for (std::size_t height = 1; height <= depth_; ++height) rise_to(height);
    chart_.begin(due(depth_, 0));
    for (std::size_t height = depth_; height-- > 0;) sink_to(height);
  }

  /// The probability that a sentence ends with the fragment.
  Wide ending() const { return chart_.total(depth_ > 0 ? cell(ended(depth_, words_), 0, 0, 1) : leaves_[0]); }

 private:
  Cell cell(Slot slot, Slot left = 0, Slot right = 0, std::size_t splits = 0) const {
    return due_cell(slot, left, right, splits, owner_);
  }
  Slot place(std::size_t row, std::size_t j) const {
    return static_cast<Slot>(ones_ + 1 + row * (words_ + 1) + j);
  }

  /// The inside weights of the 2^height words from word j on.
  Slot inside(std::size_t height, std::size_t j) const {
    return height == 0 ? leaves_[j].as_left : place(3 * height - 1, j);
  }
  /// The probability that a node's yield ends with the first j ≤ 2^height words.
  Slot ended(std::size_t height, std::size_t j) const {
    return j == 0 ? ones_ : height == 0 ? inside(0, 0) : place(3 * height, j);
  }
  /// The expected number of nodes that begin right after the first j words. There must be room for one.
  Slot due(std::size_t height, std::size_t j) const {
    return height == 0 ? prefixes_.due(owner_, j) : place(3 * height + 1, j);
  }

  void rise_to(std::size_t height) {
    const std::size_t below = height - 1, half = std::size_t{1} << below;
    std::vector<Cell> cells;
    for (std::size_t j = 1; j + 2 * half <= words_; ++j) {
      cells.push_back(cell(inside(height, j), inside(below, j), inside(below, j + half), 1));
    }
    for (std::size_t j = 1; j <= std::min(words_, 2 * half); ++j) {
      cells.push_back(j <= half ? cell(ended(height, j), ones_, ended(below, j), 1)
                                : cell(ended(height, j), ended(below, j - half), inside(below, j - half), 1));
    }
    chart_.ascend(cells);
  }

  // A node is a right child, whose sibling lies within the words or reaches back beyond them, or a left one.
  void sink_to(std::size_t height) {
    const std::size_t above = height + 1, size = std::size_t{1} << height;
    std::vector<Cell> rights, lefts;
    for (std::size_t j = 0; j < words_ && j + size <= whole_; ++j) {
      rights.push_back(j <= size ? cell(place(0, j), ended(height, j), due(above, 0), 1)
                                 : cell(place(0, j), inside(height, j - size), due(above, j - size), 1));
      if (j + 2 * size <= whole_) lefts.push_back(cell(place(1, j), due(above, j)));
    }
    chart_.advance(rights);
    chart_.descend(lefts, height);
    for (std::size_t j = 0; j < rights.size(); ++j) {
      const std::array<Term, 2> terms{Term{place(0, j)}, Term{place(1, j)}};
      chart_.mix(cell(due(height, j)), std::span(terms).first(j < lefts.size() ? 2 : 1));
    }
  }

  Chart& chart_;
  const Prefixes& prefixes_;
  const std::uint32_t owner_;
  const std::span<const Cell> leaves_;
  const std::size_t whole_, words_, depth_;
  const Slot ones_;  // stands for a subtree of which nothing is known
};

}  // namespace

void score_balanced_fragments(Scorer::Engine& engine, const Sentences& fragments,
                              std::span<const std::span<double>> outs, int threads) {
  const Model& model = engine.model;
  const Wide tokens_per_sentence(static_cast<double>(model.length) + 1);
  engine.run(fragments, {.threads = threads, .every_entry = true, .prefixes = true}, [&](Batch batch) {
    batch.bounded = {};  // A fragment in doubt goes on to the next form.
    const Prefixes due(model, batch, Prefixes::Unwritten{});
    batch.each_trusted([&](const Plan::Member& member, std::uint32_t owner) {
      const BalancedFragment fragment(model, batch, due, owner);
      std::vector<Wide> weights = due.weights(owner);
      if (fragments.length(member.sentence) == member.length) weights.push_back(fragment.ending());
      const std::span<double> out = outs[member.sentence];
      weights.resize(out.size());
      write_log_ratios(tokens_per_sentence, weights, out.data());
    });
  });
}

}  // namespace randlang::inference
