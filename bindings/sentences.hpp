#pragma once

#include <string>
#include <vector>

#include "common.hpp"
#include "randlang/inference/sentences.hpp"

namespace randlang::python {

/// Sentences together with whatever owns their memory.
struct HeldSentences {
  inference::Sentences view;
  std::shared_ptr<const void> memory = {};
  nb::list unknown = {};  ///< the words that the vocabulary lacks, each once
};

void bind_sentences(nb::module_& m);

}  // namespace randlang::python
