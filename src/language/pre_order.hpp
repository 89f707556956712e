#pragma once

#include <utility>
#include <vector>

#include "randlang/rules/layered.hpp"

namespace randlang {

/// Turns trees that are given a depth at a time into the steps of a corpus.
class PreOrder {
 public:
  explicit PreOrder(const LayeredGrammar& grammar)
      : depths_(grammar.depth()), start_(grammar.first_rule(grammar.depth())) {
    for (std::size_t t = 0; t < depths_.size(); ++t)
      depths_[t] = {nullptr, grammar.layers()[t].offsets.data(), grammar.first_rule(t), 0};
  }

  /// The layer's own numbers of the rules at depth t: from left to right, and tree after tree.
  void read_from(std::size_t t, const std::uint32_t* rules) { depths_[t].next = rules; }

  /// Writes the steps of the next tree, and returns their end.
  std::uint32_t* write(Symbol root, std::uint32_t* steps) {
    *steps++ = start_ + root;
    Depth *const top = depths_.data(), *const bottom = &depths_.back(), *at = top;
    for (at->waiting = 1;;) {
      if (at == bottom) {
        const std::uint32_t count = std::exchange(at->waiting, 0), first = at->first;
        for (std::uint32_t i = 0; i < count; ++i) *steps++ = first + *at->next++;
        for (; at->waiting == 0; --at) {
          if (at == top) return steps;
        }
      }
      const std::uint32_t rule = *at->next++;
      *steps++ = at->first + rule;
      --at->waiting;
      at[1].waiting = at->offsets[rule + 1] - at->offsets[rule];
      ++at;
    }
  }

 private:
  struct Depth {
    const std::uint32_t *next, *offsets;
    std::uint32_t first, waiting;
  };
  std::vector<Depth> depths_;
  std::uint32_t start_;
};

using Places = std::vector<std::vector<std::uint32_t>>;

/// For a fixed tree: where the nodes of each depth lie among the steps of a sentence, from left to right.
inline Places pre_order_places(const LayeredGrammar& grammar) {
  std::uint32_t subtree = 0;  // the steps from a node down
  for (std::size_t t = 0; t < grammar.depth(); ++t) subtree += grammar.width(t);
  Places places(grammar.depth());
  places[0] = {1};
  for (std::size_t t = 0; t + 1 < grammar.depth(); ++t) {
    subtree = (subtree - 1) / grammar.arity(t);
    places[t + 1].reserve(grammar.width(t + 1));
    for (const std::uint32_t parent : places[t]) {
      for (std::uint32_t k = 0; k < grammar.arity(t); ++k) places[t + 1].push_back(parent + 1 + k * subtree);
    }
  }
  return places;
}

}  // namespace randlang
