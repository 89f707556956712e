#include "inference/plan.hpp"

#include <bit>

#include "randlang/numeric/error.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang::inference {
namespace {

using Member = Plan::Member;

// A long sentence is filled in square blocks of spans, whose children then stay in cache.
constexpr std::uint32_t kLongSentence = 128, kBlock = 24;

std::size_t span_levels(std::size_t n) {
  const std::size_t blocks = (n + kBlock - 1) / kBlock;
  return n <= kLongSentence ? n : 1 + blocks * (blocks + 1) * kBlock;
}

template <class Add>
void add_spans(const Member& member, std::uint32_t owner, const Add& add) {
  const auto n = static_cast<std::uint32_t>(member.length);
  for (std::uint32_t start = 0; start < n; ++start) {
    if (n > kLongSentence) poll_interrupt();
    for (std::uint32_t last = start; last < n; ++last) {
      std::size_t level = last - start;
      if (n > kLongSentence && level > 0) {
        const std::size_t row = start / kBlock, column = last / kBlock;
        const std::size_t block = column * (column + 1) / 2 + (column - row);
        level = (2 * block + 1) * kBlock + last % kBlock - start % kBlock;
      }
      add(level, span_cell(member, owner, start, last + 1));
    }
  }
}

template <class Add>
void add_balanced(const Member& member, std::uint32_t owner, const Add& add) {
  for (int height = 0; member.length >> height > 0; ++height) {
    for (std::uint32_t i = 0; i < member.length >> height; ++i)
      add(height, subtree_cell(member, owner, height, i));
  }
}

template <class Add>
void add_tree(const Member& member, std::uint32_t owner, std::span<const std::uint8_t> shape,
              const Add& add) {
  struct Open {
    Cell cell;
    std::size_t height;  // 0 until the left child is done
  };
  std::vector<Open> open;
  std::uint32_t position = 0;
  for (std::size_t node = 0; node < shape.size(); ++node) {
    require((node == 0 || !open.empty()), "the tree of sentence ", member.sentence, " does not fit it");
    const auto slot = static_cast<Slot>(member.first + node);
    Cell cell{slot, slot, slot + 1, 0, shape[node] != 0, owner, position, position + 1};
    if (cell.splits > 0) {
      open.push_back({cell, 0});
      continue;
    }
    ++position;
    std::size_t height = 0;
    add(height, cell);
    for (; !open.empty() && open.back().height > 0; open.pop_back()) {
      height = std::max(open.back().height, height + 1);
      open.back().cell.end = position;
      add(height, open.back().cell);
    }
    if (open.empty()) continue;
    open.back().height = height + 1;
    open.back().cell.right = slot + 1;
  }
  require(open.empty(), "the tree of sentence ", member.sentence, " does not fit it");
}

std::size_t level_count(const Model& model, std::size_t length) {
  if (model.shape == Shape::any) return span_levels(length);
  return model.shape == Shape::balanced ? std::bit_width(length) : length;
}

}  // namespace

double Plan::slots_for(const Model& model, std::size_t length) {
  if (model.shape == Shape::any) return static_cast<double>(length) * (length + 1);
  return 2.0 * length + static_cast<double>(std::bit_width(model.length));
}

void Plan::build(const Model& model, const Sentences& sentences, std::span<const std::size_t> batch,
                 bool masked) {
  // The cells of the batch before serve again if its sentences had the same lengths.
  bool same =
      std::exchange(laid_out_, false) && model.shape != Shape::given && batch.size() == members_.size();
  members_.resize(batch.size());
  for (std::size_t i = 0; i < batch.size(); ++i) {
    std::size_t length = sentences.length(batch[i]);
    if (model.shape == Shape::balanced) length = std::min(length, model.length);
    same = same && members_[i].length == length;
    members_[i].sentence = batch[i];
    members_[i].length = length;
  }
  if (!same) lay_out(model, sentences);
  laid_out_ = true;
  for (Cell& leaf : levels_.items().first(levels_[0].size())) {
    leaf.left = masked ? model.words : sentences.word(batch[leaf.owner], leaf.start, model.words);
  }
}

void Plan::lay_out(const Model& model, const Sentences& sentences) {
  std::size_t leaves = 0, levels = 1;
  slots_ = 0;
  for (Member& member : members_) {
    member = {member.sentence, member.length, static_cast<Slot>(slots_), leaves, nullptr};
    slots_ += static_cast<std::size_t>(slots_for(model, member.length));
    leaves += member.length;
    levels = std::max(levels, level_count(model, member.length));
  }
  levels_ = Groups<Cell>(levels, [&](const auto& add) {
    for (std::uint32_t owner = 0; owner < members_.size(); ++owner) {
      const Member& member = members_[owner];
      if (model.shape == Shape::any) {
        add_spans(member, owner, add);
      } else if (model.shape == Shape::balanced) {
        add_balanced(member, owner, add);
      } else {
        const std::size_t first = 2 * sentences.offsets[member.sentence] - member.sentence;
        add_tree(member, owner, sentences.shapes.subspan(first, 2 * member.length - 1), add);
      }
    }
  });
  for (const Cell& cell : levels_.items()) {
    Member& member = members_[cell.owner];
    if (cell.end - cell.start == (model.length > 0 ? model.length : member.length)) member.top = &cell;
  }
}

}  // namespace randlang::inference
