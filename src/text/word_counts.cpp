#include "randlang/text/word_counts.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "randlang/measure/blocks.hpp"
#include "randlang/numeric/error.hpp"

namespace randlang {

WordCounts::WordCounts(std::vector<std::uint64_t> counts, std::vector<std::uint64_t> firsts,
                       std::vector<Symbol> opening)
    : counts_(std::move(counts)), firsts_(std::move(firsts)), opening_(std::move(opening)) {
  for (const std::uint64_t count : counts_) {
    require(count > 0 && count < (std::uint64_t{1} << 62) - tokens_,
            "counts must be positive, with a sum below 2^62");
    tokens_ += count;
  }
  require((firsts_.empty() || has_order()) && std::ranges::is_sorted(firsts_) &&
              std::ranges::all_of(opening_, [&](Symbol type) { return type < types(); }),
          "the counts, first uses and tokens of a text do not fit each other");
}

WordCounts WordCounts::of(std::span<const Symbol> tokens) {
  std::vector<Symbol> types(tokens.size());
  Tally().add(tokens, types.data());
  WordCounts counts(tokens.size());
  counts.add(types);
  return counts;
}

void WordCounts::add(std::span<const Symbol> tokens) {
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i] >= counts_.size()) [[unlikely]] {
      require(tokens[i] == firsts_.size(), "types must be numbered in order of first use");
      counts_.push_back(0);
      firsts_.push_back(tokens_ + i);
    }
    ++counts_[tokens[i]];
  }
  tokens_ += tokens.size();
  const auto kept = tokens.first(std::min(tokens.size(), kept_));
  opening_.insert(opening_.end(), kept.begin(), kept.end());
  kept_ -= kept.size();
}

std::uint64_t WordCounts::types_after(std::uint64_t n) const {
  return std::ranges::lower_bound(firsts_, n) - firsts_.begin();
}

Curve WordCounts::growth() const {
  Curve curve;
  for (const std::uint64_t n : log_marks(has_order() ? tokens_ : 0)) {
    curve.add(static_cast<double>(n), static_cast<double>(types_after(n)));
  }
  return curve;
}

std::vector<Symbol> WordCounts::by_rank() const {
  std::vector<Symbol> ids(types());
  std::iota(ids.begin(), ids.end(), 0);
  std::ranges::stable_sort(ids, std::greater(), [&](Symbol id) { return counts_[id]; });
  return ids;
}

std::vector<std::uint64_t> WordCounts::ranked_counts() const {
  std::vector<std::uint64_t> counts = counts_;
  std::ranges::sort(counts, std::greater());
  return counts;
}

std::vector<WordCounts> WordCounts::parts(std::size_t count) const {
  std::vector<WordCounts> parts(count);
  constexpr Symbol kUnseen = ~Symbol{0};
  std::vector<Symbol> renumbered(opening_.size() / count), numbers;
  const std::size_t types = opening_.empty() ? 0 : std::size_t{std::ranges::max(opening_)} + 1;
  for (std::size_t p = 0; p < count; ++p) {
    numbers.assign(types, kUnseen);
    Symbol seen = 0;
    for (std::size_t i = 0; i < renumbered.size(); ++i) {
      Symbol& number = numbers[opening_[p * renumbered.size() + i]];
      if (number == kUnseen) number = seen++;
      renumbered[i] = number;
    }
    parts[p].add(renumbered);
  }
  return parts;
}

double types_in_share(const Curve& spectrum, double share) {
  const double log_missed = std::log1p(-std::min(share, 1.0));
  double types = 0;
  for (std::size_t i = 0; i < spectrum.x.size(); ++i)
    types -= spectrum.y[i] * std::expm1(spectrum.x[i] * log_missed);
  return types;
}

BlockEntropies block_entropies(std::span<const Symbol> tokens, int longest) {
  BlockCounts blocks(longest);
  blocks.add(tokens);
  Curve observed;
  for (int k = 1; k <= longest && blocks.blocks(k).total() > 0; ++k) {
    const Curve times = spectrum(blocks.blocks(k).counts());
    double entropy = 0;
    for (std::size_t i = 0; i < times.x.size(); ++i) {
      const double share = times.x[i] / static_cast<double>(blocks.blocks(k).total());
      entropy -= times.y[i] * share * std::log(share);
    }
    observed.add(k, entropy / k);
  }
  return {blocks.entropies(), std::move(observed)};
}

}  // namespace randlang
