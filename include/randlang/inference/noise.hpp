#pragma once

#include <cstdint>
#include <span>

#include "randlang/numeric/memory.hpp"
#include "randlang/weights/rows.hpp"

namespace randlang::inference {

// The noise on token i depends on the seed and i alone, so one seed follows one path as the noise grows.

/// Each token is replaced with probability `share`: by a uniform one of `words`, or by kMasked if that is 0.
Buffer<std::int32_t> replace_tokens(std::span<const Symbol> tokens, double share, Symbol words,
                                    std::uint64_t seed);

/// (tokens, words): √signal · one-hot + √(1 − signal) · standard normal noise.
Buffer<double> blur_tokens(std::span<const Symbol> tokens, double signal, Symbol words, std::uint64_t seed);

/// For each vector of `words` numbers that blur_tokens gave, the log likelihood of every word, less a
/// constant that makes the likelihoods add up to 1. Needs signal < 1.
Buffer<double> blurred_log_likelihoods(std::span<const double> seen, double signal, Symbol words);

}  // namespace randlang::inference
