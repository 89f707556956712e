#pragma once

#include "rules/short_rules.hpp"

namespace randlang {

/// For each symbol, the probabilities that a derivation ends, that it ends with no words, and that it ends
/// with some. A 0 means impossible: one that is too small for `Extended` is refused.
struct Endings {
  Endings(const ShortRules& grammar, const Likeliest& likeliest_empty);

  std::vector<Extended> any, empty, nonempty;
};

}  // namespace randlang
