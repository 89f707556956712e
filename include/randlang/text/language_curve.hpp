#pragma once

#include <cstdint>

#include "randlang/inference/scorer.hpp"
#include "randlang/language/source.hpp"
#include "randlang/numeric/progress.hpp"
#include "randlang/text/context.hpp"

namespace randlang {

/// A language's exact loss, given the last K words and the place in the sentence; earlier words are summed
/// over.
///
/// Each of the first `tokens` sampled sentences that are long enough gives one token: the word, or the end,
/// that follows the longest context. `scorer` is that of `language`, and `progress` gets (done, total).
ContextCurve language_curve(const Source& language, const inference::Scorer& scorer,
                            const std::vector<std::size_t>& contexts, std::size_t tokens, std::uint64_t seed,
                            int threads, const Progress& progress);

}  // namespace randlang
