#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "randlang/numeric/error.hpp"
#include "randlang/numeric/memory.hpp"
#include "randlang/numeric/parallel.hpp"
#include "randlang/numeric/random.hpp"
#include "randlang/rules/layered.hpp"

namespace randlang {

/// The first `count` different tuples of s symbols below v that a stream gives, end to end.
inline std::vector<Symbol> different_tuples(Stream stream, std::int64_t v, std::int64_t s,
                                            std::int64_t count) {
  std::set<std::vector<Symbol>> taken;
  std::vector<Symbol> children, tuple(s);
  for (std::uint64_t draws = 1; std::ssize(taken) < count; ++draws) {
    if (draws % 4096 == 0) poll_interrupt();
    for (Symbol& child : tuple) child = static_cast<Symbol>(stream.below(v));
    if (taken.insert(tuple).second) children.insert(children.end(), tuple.begin(), tuple.end());
  }
  return children;
}

/// Refuses an ensemble whose grammars no LayeredGrammar can hold.
inline void require_layered_size(double longest_sentence, double children) {
  require(longest_sentence <= kMostLayered, "a sentence of ", longest_sentence,
          " words is too long: the most is 2^30");
  require(children <= kMostLayered, "there are too many rules: their children must number at most 2^30");
}

/// Before drawing, with room for the normal form that scoring needs.
inline void require_layered_memory(double children) {
  require_memory(300 * children, "the rules of this hierarchy");
}

}  // namespace randlang
