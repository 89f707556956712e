#pragma once

// Trees, read back from a chart from the root down. A null `random` asks for the best one.

#include "inference/engine.hpp"

namespace randlang::inference {

/// A tree that is written in pre-order: `start`, then `add` for each step, and then `finish`.
struct Traced {
  void start(const Model& model, Symbol root);
  void add(const Model& model, Symbol head, const Choice& choice);
  /// Takes the numbers of normal rules back to a list's own.
  void finish(const Model& model, Stream* random);

  double log_weight = -kInfinity;
  // A dense grammar has these four, and a list its derivation.
  std::vector<std::uint8_t> shape;
  std::vector<Rule> rules;
  std::vector<Symbol> hidden, words;
  Derivation derivation;
};

class Tracer {
 public:
  Tracer(const Model& model, const Batch& batch);

  Traced trace(const Cell& top, Stream* random);
  /// Adds the subtree of `head` over a cell.
  void grow(const Cell& top, Symbol head, Traced& tree, Stream* random);
  const Cell& cell(Slot slot) const { return *cells_[slot]; }

  /// For sentences with masks: draws the word rule of a head over a masked leaf.
  std::function<std::uint32_t(const Cell& leaf, Symbol head, Stream& random)> unmask;

 private:
  Symbol pick_root(const Cell& top, Stream* random) const;

  const Model& model_;
  Chart& chart_;
  std::vector<const Cell*> cells_;  // by slot
  std::vector<std::pair<const Cell*, Symbol>> open_;
};

/// A tree that was never started gives an empty entry.
Parses assemble(const Model& model, std::vector<Traced> trees);

}  // namespace randlang::inference
