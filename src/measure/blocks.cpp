#include "randlang/measure/blocks.hpp"

#include <algorithm>
#include <cmath>

#include "randlang/numeric/error.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang {

BlockCounts::BlockCounts(int longest, Symbol bound, double expected) {
  require(longest >= 1 && longest <= kMaxBlockLength, "block_length must be from 1 to ", kMaxBlockLength,
          ", not ", longest);
  last_.resize(longest);
  // A block is a pair: the id of the block one shorter, and a symbol.
  for (int k = 1; k <= longest; ++k) {
    const double shorter = std::pow(bound, k - 1);
    if (bound == 0 || shorter > 0x1p31) {
      blocks_.emplace_back();
    } else {
      blocks_.emplace_back(k == 1 ? Rule{bound, 1, 1} : Rule{static_cast<Symbol>(shorter), bound, 1},
                           expected);
    }
  }
}

void BlockCounts::add(std::span<const Symbol> symbols) {
  constexpr std::size_t kPart = 1 << 16;
  for (std::size_t start = 0; start < symbols.size(); start += kPart) {
    if (start > 0) poll_interrupt();
    runs_.resize(std::min(kPart, symbols.size() - start));
    for (auto& run : runs_) run = std::min(++run_, blocks_.size());
    extend(symbols.subspan(start, runs_.size()));
  }
}

void BlockCounts::add_sentences(std::span<const Symbol> symbols, std::span<const std::size_t> ends) {
  require(std::ranges::is_sorted(ends) && (ends.empty() ? 0 : ends.back()) == symbols.size(),
          "the ends of the sentences must rise to the number of symbols");
  runs_.resize(symbols.size());
  std::size_t start = 0;
  for (const std::size_t end : ends) {
    for (std::size_t i = start; i < end; ++i) runs_[i] = std::min(i - start + 1, blocks_.size());
    start = end;
  }
  run_ = 0;
  extend(symbols);
}

void BlockCounts::extend(std::span<const Symbol> symbols) {
  // ending[i + 1] is the block of the current length that ends at symbol i, where there is one.
  Buffer<Tally::Id> ending(symbols.size() + 1), ids(symbols.size());
  Buffer<Symbol> shorter(symbols.size()), latest(symbols.size());
  blocks_[0].add(symbols, ending.data() + 1);
  for (std::size_t k = 1; k < blocks_.size(); ++k) {
    ending[0] = std::exchange(last_[k - 1], symbols.empty() ? last_[k - 1] : ending.back());
    std::size_t count = 0;
    for (std::size_t i = 0; i < symbols.size(); ++i) {
      shorter[count] = ending[i];
      latest[count] = symbols[i];
      count += runs_[i] > k;
    }
    blocks_[k].add_pairs({shorter.data(), count}, {latest.data(), count}, ids.data());
    for (std::size_t i = 0, next = 0; i < symbols.size(); ++i) ending[i + 1] = runs_[i] > k ? ids[next++] : 0;
  }
}

const Tally& BlockCounts::blocks(int k) const {
  require(k >= 1 && k <= std::ssize(blocks_), "k must be from 1 to ", blocks_.size(), ", not ", k);
  return blocks_[k - 1];
}

double BlockCounts::entropy(int k) const {
  const Curve counts = spectrum(blocks(k).counts());
  require(blocks(k).total() > 0, "the corpus has no block of length ", k);
  require(unseen_share(counts) <= kMaxUnseen, "the corpus is too small for blocks of length ", k, ": ",
          std::ceil(100 * unseen_share(counts)), "% of them occur only once, and the limit is ",
          100 * kMaxUnseen, "%");
  return randlang::entropy(counts) / k;
}

Curve BlockCounts::entropies() const {
  Curve curve;
  for (int k = 1; k <= std::ssize(blocks_); ++k) {
    const double value = randlang::entropy(spectrum(blocks(k).counts()));
    if (std::isnan(value)) break;
    curve.add(k, value / k);
  }
  return curve;
}

}  // namespace randlang
