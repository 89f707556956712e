#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "randlang/text/word_counts.hpp"

// What the order of a text's tokens holds, and its counts do not.
namespace randlang {

/// The tokens in a random order, which is the same on every machine.
std::vector<Symbol> shuffled(std::span<const Symbol> tokens, std::uint64_t seed);

/// The mutual information in nats of two tokens of the opening, at the distances 1, 2, 4, ... 64.
///
/// Most pairs of words in a book occur once, so only the commonest types are told apart, and the rest count
/// as one: 100 of them, or √tokens / 3 if that is less. This gives a lower bound on the information of the
/// words themselves. The error bounds the scatter of a text that has no order.
Curve word_information(const WordCounts& words);

}  // namespace randlang
