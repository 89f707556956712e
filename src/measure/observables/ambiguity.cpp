// The entropy of the derivation given the words, for each token. It draws and parses sentences of its own.

#include <algorithm>

#include "measure/observable.hpp"
#include "randlang/inference/entropy.hpp"

namespace randlang {
namespace {

Report sampled_ambiguity(Survey& survey) {
  const Outline& outline = survey.outline;
  require(outline.source != nullptr, "ambiguity needs a language to parse with, not a corpus alone");
  const inference::Entropy found =
      inference::entropy(*outline.source, std::max(outline.tokens, 1.0), outline.seed, outline.threads);
  return [found](Measurements& out) { put(out, "ambiguity", found.ambiguity); };
}

}  // namespace

Observable ambiguity_observable() {
  return {.name = "ambiguity",
          .quantities =
              {{.name = "ambiguity", .label = "ambiguity a token", .words = "ambiguity", .symbol = "A"}},
          .sampled = sampled_ambiguity,
          .derivations = false,
          .in_all = false};
}

}  // namespace randlang
