#include "randlang/language/overlap.hpp"

#include <algorithm>
#include <memory_resource>
#include <string_view>
#include <unordered_map>

#include "randlang/numeric/error.hpp"
#include "randlang/numeric/memory.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang {

CorpusOverlap corpus_overlap(const SentenceList& first, const SentenceList& second,
                             const Progress& progress) {
  const std::array lists{first, second};
  CorpusOverlap found;
  for (const int side : {0, 1}) {
    const auto& [tokens, offsets] = lists[side];
    require(!offsets.empty() && offsets.front() == 0 && offsets.back() == std::ssize(tokens) &&
                std::ranges::is_sorted(offsets),
            "offsets must rise from 0 to the number of tokens");
    found.sentences[side] = std::ssize(offsets) - 1;
    found.tokens[side] = std::ssize(tokens);
  }
  const auto total = static_cast<double>(found.sentences[0] + found.sentences[1]);
  require_memory(80 * total, "the table of sentences");
  std::pmr::monotonic_buffer_resource memory;
  std::pmr::unordered_map<std::string_view, CorpusOverlap::Pair> counts(static_cast<std::size_t>(total),
                                                                        &memory);
  for (const int side : {0, 1}) {
    const auto& [tokens, offsets] = lists[side];
    for (std::int64_t i = 0; i < found.sentences[side]; ++i) {
      if (i % 4096 == 0) {
        poll_interrupt();
        if (progress) progress(static_cast<double>(side * found.sentences[0] + i), total);
      }
      const std::int64_t length = offsets[i + 1] - offsets[i];
      auto& seen =
          counts[{reinterpret_cast<const char*>(tokens.data() + offsets[i]), length * sizeof(Symbol)}];
      const bool is_new = seen[side]++ == 0;
      found.distinct[side] += is_new;
      if (side == 0 || seen[0] == 0) continue;
      ++found.shared_sentences[1];
      found.shared_tokens[1] += length;
      if (!is_new) continue;
      ++found.shared;
      found.shared_sentences[0] += seen[0];
      found.shared_tokens[0] += seen[0] * length;
      found.longest = std::max(found.longest, length);
    }
  }
  return found;
}

}  // namespace randlang
