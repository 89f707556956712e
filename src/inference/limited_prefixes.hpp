#pragma once

// Prefixes and windows under limits on the length. Given some words, the rest of a tree is k subtrees that
// nothing is known about. Their sizes do not depend on their symbols, so the limits only weigh each k by
// the chance that k plain trees bring the length into the range. The vectors of the plain law are therefore
// kept in layers, one for each k. A step to a child whose sibling stays unknown leads one layer up, and no
// step leads down, so the last layer can hold all higher ones.

#include "inference/engine.hpp"

namespace randlang::inference {

/// Works on one sentence of a batch at a time, in slots that it adds to the chart.
class LimitedPrefixes {
 public:
  /// A prefix begins its sentence, and a fragment may lie anywhere in it.
  enum class Kind { prefix, fragment };

  LimitedPrefixes(const Model& model, const Batch& batch, Kind kind);

  /// Writes to the slot `first` + j what is due after j words, over the trees within the limits.
  /// For a fragment, returns the weight of the sentences that end with it.
  Wide walk(const Plan::Member& member, std::uint32_t owner, Slot first);

 private:
  /// Both return nothing, or false, if the last layer mattered.
  std::optional<Wide> try_walk(const Plan::Member& member, Slot first);
  bool weigh(std::size_t position, Slot out);

  void prepare(std::size_t length, std::size_t last_layer);
  void begin_fragment();
  void end_at(const Plan::Member& member, std::size_t position);
  void advance_to(const Plan::Member& member, std::size_t position);
  void climb(std::size_t position, std::size_t step, std::size_t closure);

  Cell cell(Slot slot, Slot left = 0, Slot right = 0, std::size_t splits = 0) const {
    return due_cell(slot, left, right, splits, owner_);
  }
  Slot descend(Slot from, Slot to, std::size_t map);
  /// The highest layer that can still fit after so many words.
  std::size_t top(std::size_t position) const;
  /// The chance that so many words and k plain trees are within the limits.
  Wide& within(std::size_t words, std::size_t k) { return within_[words * (last_ + 1) + k]; }
  Slot due(std::size_t k, std::size_t position) const { return due_ + k * (length_ + 1) + position; }
  Slot ended(std::size_t k, std::size_t position) const { return ended_ + k * (length_ + 1) + position; }

  const Bernoulli& law_;
  const Batch& batch_;
  Chart& chart_;
  const Kind kind_;
  std::uint32_t owner_ = 0;

  std::size_t length_ = 0, last_ = 0;
  std::vector<Wide> within_;
  Wide beyond_;  // bounds `within` for the last layer and all above it; 0 if they share one value

  // Runs of slots. The first two have a slot for each layer and position, and the next five for each layer.
  Slot due_ = 0, ended_ = 0;
  Slot joined_ = 0, crossed_ = 0, ended_here_ = 0;
  Slot nodes_ = 0, deeper_nodes_ = 0;  // at each depth, and from it on; the deepest come first
  Slot spare_ = 0;

  // For `climb`: what enters each layer, and where its sum goes.
  std::vector<std::vector<Term>> sources_;
  std::vector<Cell> sums_;
};

/// The log probabilities of the tokens of fragments that begin at a random place in the stream of sentences.
/// outs[i] has a place for each word of fragment i, which has some, and one more if its sentence ends there.
void score_limited_fragments(Scorer::Engine& engine, Sentences fragments,
                             std::span<const std::span<double>> outs, int threads);

/// Words past the cap cannot change a result, and are left out.
Sentences cut_to_limits(const Model& model, Sentences sentences);

}  // namespace randlang::inference
