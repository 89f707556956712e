#pragma once

// A batch of sentences on a card. Its cells are those of Plan, but the card lists them itself, a level at a
// time: it fills a cell sooner than the processor could describe it.

#include <bit>

#include "inference/backend.hpp"
#include "inference/cuda/card.cuh"

namespace randlang::inference::cuda {

/// On balanced trees all members have the `length` of the longest, and go on with unknown words.
struct Member : Plan::Member {
  std::size_t known, rows;  ///< the words that are read, and the rows of the whole sentence
  std::size_t first_row;    ///< in the batch
  std::size_t table_row;    ///< among the rows of all sentences
};

/// What kernels see of a batch.
struct BatchView {
  const Member* members;
  const Symbol* words;    ///< by leaf
  std::uint32_t* owners;  ///< by leaf
  std::uint32_t size;
  std::size_t tree;  ///< the words of a balanced tree, or 0
  int depth;
  Slot root;  ///< holds the root's law; the slots of what is due follow it

  __device__ Cell cell(std::uint32_t owner, std::uint32_t start, std::uint32_t words) const {
    const int height = 31 - __clz(words);
    return tree > 0 ? subtree_cell(members[owner], owner, height, start >> height)
                    : span_cell(members[owner], owner, start, start + words);
  }

  /// The last member whose `field` is at most `index`.
  __device__ std::uint32_t find(std::size_t index, std::size_t Member::* field) const {
    std::uint32_t low = 0;
    for (std::uint32_t high = size; high - low > 1;) {
      const std::uint32_t middle = (low + high) / 2;
      (members[middle].*field <= index ? low : high) = middle;
    }
    return low;
  }
};

inline void find_owners(BatchView batch, std::size_t leaves) {
  each<1>(leaves,
          [=] __device__(std::size_t leaf) { batch.owners[leaf] = batch.find(leaf, &Member::first_leaf); });
}

// Lists the cells of `words` words that start at one of the first `leaves` leaves.
inline void list_cells(BatchView batch, std::size_t leaves, std::uint32_t words, Cell* cells) {
  each<1>(leaves, [=] __device__(std::size_t leaf) {
    const std::uint32_t owner = batch.owners[leaf];
    const std::uint32_t start = leaf - batch.members[owner].first_leaf, length = batch.members[owner].length;
    if (start + words > length || (batch.tree > 0 && start % words > 0)) return;
    const std::size_t place = batch.tree > 0 ? std::size_t{owner} * (length / words) + start / words
                                             : leaf - std::size_t{owner} * (words - 1);
    cells[place] = batch.cell(owner, start, words);
  });
}

/// Cells on the card, all with the same number of splits.
struct Level {
  const Cell* cells;
  std::size_t count, splits;
};

class CardBatch {
 public:
  /// `order` has the longest sentence first.
  CardBatch(const Model& model, const Sentences& sentences, std::span<const std::size_t> order) {
    const std::size_t tree = model.shape == Shape::balanced ? model.length : 0;
    for (const std::size_t i : order) {
      const std::size_t known = tree > 0 ? std::min(sentences.length(i), tree) : sentences.length(i);
      const std::size_t length = tree > 0 && !members.empty() ? members[0].length : known;
      const std::size_t table_row = first_row(sentences, i),
                        own_rows = first_row(sentences, i + 1) - table_row;
      members.push_back(
          {{i, length, static_cast<Slot>(slots), leaves, nullptr}, known, own_rows, rows, table_row});
      slots += static_cast<std::size_t>(Plan::slots_for(model, length));
      leaves += length;
      rows += own_rows;
    }
    words.resize(leaves, model.words + 1);
    for (const Member& member : members) {
      sentences.read(member.sentence, model.words, std::span(words).subspan(member.first_leaf, member.known));
    }
    members_ = Array<Member>::of(members);
    words_ = Array<Symbol>::of(words);
    owners_ = Array<std::uint32_t>(leaves);
    cells_ = Array<Cell>(leaves + members.size());
    view = {members_.data(),
            words_.data(),
            owners_.data(),
            static_cast<std::uint32_t>(members.size()),
            tree,
            std::countr_zero(tree),
            static_cast<Slot>(slots)};
    find_owners(view, leaves);
  }

  std::size_t longest() const { return members[0].length; }
  /// The number of members with at least this many words.
  std::size_t reaching(std::size_t length) const {
    return std::ranges::partition_point(members, [&](const Member& one) { return one.length >= length; }) -
           members.begin();
  }
  /// The lengths of the spans that branch, from the shortest.
  std::vector<std::uint32_t> spans() const {
    std::vector<std::uint32_t> all;
    for (std::uint32_t span = 2; span <= longest(); span += view.tree > 0 ? span : 1) all.push_back(span);
    return all;
  }

  /// Room for one level.
  Cell* cells() const { return cells_.data(); }
  /// The cells of one length of span, in place of the level before.
  Level level(std::uint32_t span) const {
    const std::size_t count = reaching(span),
                      reach = count < members.size() ? members[count].first_leaf : leaves;
    list_cells(view, reach, span, cells());
    if (view.tree > 0) return {cells(), count * (longest() / span), span > 1};
    return {cells(), reach - count * (span - 1), span - 1};
  }

  std::vector<Member> members;
  Buffer<Symbol> words;
  std::size_t slots = 0, leaves = 0, rows = 0;
  BatchView view{};

 private:
  Array<Member> members_;
  Array<Symbol> words_;
  Array<std::uint32_t> owners_;
  Array<Cell> cells_;
};

}  // namespace randlang::inference::cuda
