#include "randlang/text/word_counts.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace randlang {

WordCounts::WordCounts(int block_length, std::uint64_t block_tokens)
    : block_length_(block_length), block_limit_(block_tokens), blocks_(block_length) {}

void WordCounts::add(std::span<const Symbol> tokens) {
  words_.add(tokens);
  blocks_.add(tokens.first(std::min<std::uint64_t>(tokens.size(), block_limit_ - block_tokens())));
}

std::vector<Tally::Id> WordCounts::by_rank() const {
  std::vector<Tally::Id> ids(words_.distinct());
  std::iota(ids.begin(), ids.end(), 0);
  std::ranges::stable_sort(ids, std::greater(),
                           [counts = words_.counts()](Tally::Id id) { return counts[id]; });
  return ids;
}

std::vector<std::uint64_t> WordCounts::ranked_counts() const {
  std::vector<std::uint64_t> counts(words_.counts().begin(), words_.counts().end());
  std::ranges::sort(counts, std::greater());
  return counts;
}

Curve WordCounts::observed_block_entropies() const {
  Curve curve;
  for (int k = 1; k <= block_length_ && blocks_.blocks(k).total() > 0; ++k) {
    const Curve times = spectrum(blocks_.blocks(k).counts());
    double entropy = 0;
    for (std::size_t i = 0; i < times.x.size(); ++i) {
      const double share = times.x[i] / static_cast<double>(blocks_.blocks(k).total());
      entropy -= times.y[i] * share * std::log(share);
    }
    curve.add(k, entropy / k);
  }
  return curve;
}

}  // namespace randlang
