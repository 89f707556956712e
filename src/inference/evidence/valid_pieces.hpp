#pragma once

#include "randlang/inference/sentences.hpp"
#include "randlang/numeric/memory.hpp"
#include "randlang/rules/layered.hpp"

namespace randlang::inference {

/// valid_nodes where trees vary, so that nodes have no places of their own.
Buffer<double> valid_pieces(const LayeredGrammar& grammar, const Sentences& sentences, int threads);

}  // namespace randlang::inference
