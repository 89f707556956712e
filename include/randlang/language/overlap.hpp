#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "randlang/numeric/progress.hpp"
#include "randlang/weights/rows.hpp"

namespace randlang {

/// Sentence i is tokens[offsets[i] .. offsets[i + 1]).
struct SentenceList {
  std::span<const Symbol> tokens;
  std::span<const std::int64_t> offsets;
};

/// The whole sentences that two corpora have in common. Each pair is for the first corpus and the second.
struct CorpusOverlap {
  using Pair = std::array<std::int64_t, 2>;
  Pair sentences{}, tokens{};
  Pair distinct{};
  Pair shared_sentences{}, shared_tokens{};  ///< of the sentences that the other has too, repeats counted
  std::int64_t shared = 0;                   ///< the different sentences that are in both
  std::int64_t longest = 0;                  ///< the words in the longest of them
};

/// Exact: sentences are compared word by word. The two must number their words alike.
CorpusOverlap corpus_overlap(const SentenceList& first, const SentenceList& second,
                             const Progress& progress = {});

}  // namespace randlang
