#pragma once

#include <cstdint>

#include "randlang/language/source.hpp"
#include "randlang/numeric/estimate.hpp"

namespace randlang::inference {

/// In nats a token, where the end of a sentence is a token too. derivation = words + ambiguity.
/// Two errors on either side cover the truth 19 times in 20.
struct Entropy {
  Estimate words;
  Estimate ambiguity;   ///< of the derivation, given the words
  Estimate derivation;  ///< without error where it has a closed form
};

/// For a Language or a RuleLanguage that can be sampled and scored. About `tokens` words are parsed.
/// The result does not depend on the threads, and a Meter follows the work.
Entropy entropy(const Source& source, double tokens, std::uint64_t seed, int threads = 0);

}  // namespace randlang::inference
