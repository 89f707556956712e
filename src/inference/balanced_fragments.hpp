#pragma once

#include "inference/engine.hpp"

namespace randlang::inference {

/// As score_limited_fragments, on balanced trees under the local measure.
void score_balanced_fragments(Scorer::Engine& engine, const Sentences& fragments,
                              std::span<const std::span<double>> outs, int threads);

}  // namespace randlang::inference
