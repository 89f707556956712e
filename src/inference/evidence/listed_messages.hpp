#pragma once

#include "inference/evidence/fixed_tree.hpp"
#include "inference/sums.hpp"

namespace randlang::inference {

/// Belief propagation on one fixed tree, with each message a sorted list of its entries above 0. Nothing can
/// underflow, and known words cost only the few rules that fit them.
class ListedMessages {
 public:
  explicit ListedMessages(const FixedTree& tree);

  /// Makes the inside weights of the nodes whose words are all among the first `length`.
  /// leaf(position, entries) writes the likelihoods at a position.
  void rise(std::size_t length, const std::function<void(std::size_t, std::vector<Entry>&)>& leaf,
            Semiring semiring = Semiring::sum);
  /// For words as Sentences::read gives them.
  void rise(std::span<const Symbol> words, Semiring semiring = Semiring::sum);

  /// How many nodes of a level have their inside weights.
  std::size_t nodes(std::size_t level) const { return counts_[level]; }
  std::span<const Entry> inside(std::size_t level, std::size_t node) const {
    const std::size_t* const run = &starts_[firsts_[level] + node];
    return {entries_.data() + run[0], entries_.data() + run[1]};
  }
  Wide operator()(std::size_t level, std::size_t node, Symbol symbol) const;
  /// The weight of the first words as a whole sentence.
  Wide total() const { return nodes(0) > 0 ? (*this)(0, 0, 0) : Wide(); }

  /// From the symbols that are due at a node, finds those of child k, given the words of earlier children.
  /// Due weights are in proportion to the posterior given all words to the left.
  void advance(std::size_t level, std::size_t node, std::size_t k, Sums& due, Sums& child);

  /// Finds the posterior of each entry. Needs a whole tree. Adds that of each rule to `uses`, by its number
  /// in the list.
  void fall(Sums* uses = nullptr);
  double posterior(const Entry& entry) const { return posteriors_[&entry - entries_.data()].value(); }

 private:
  template <class Visit>
  void each_rule(std::size_t level, std::size_t node, std::size_t children, const Visit& visit);

  const FixedTree& tree_;
  Buffer<Entry> entries_;
  Buffer<std::size_t> starts_;                // in `entries_`, of each node in the order of making
  std::vector<std::size_t> firsts_, counts_;  // of the nodes of each level
  Buffer<Wide> posteriors_;                   // beside `entries_`
  std::vector<const Entry*> places_;          // by child and symbol
  std::vector<Entry> leaf_;
  Sums heads_;
};

}  // namespace randlang::inference
