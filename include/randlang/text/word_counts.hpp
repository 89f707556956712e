#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "randlang/measure/curve.hpp"
#include "randlang/weights/rows.hpp"

namespace randlang {

/// What is counted on one stream of tokens: a book, or a sampled corpus that stands beside it.
/// Types are numbered in order of first use.
class WordCounts {
 public:
  /// The first `kept` tokens are remembered, for what needs their order.
  explicit WordCounts(std::size_t kept = 0) : kept_(kept) {}
  /// From its members. A list of words and counts has no order, and gives `counts` alone.
  WordCounts(std::vector<std::uint64_t> counts, std::vector<std::uint64_t> firsts,
             std::vector<Symbol> opening);

  /// Of tokens numbered in any way, all of which are kept.
  static WordCounts of(std::span<const Symbol> tokens);

  void add(std::span<const Symbol> tokens);

  std::uint64_t tokens() const { return tokens_; }
  std::size_t types() const { return counts_.size(); }
  bool has_order() const { return firsts_.size() == counts_.size(); }
  /// For each type, its count and the place of its first use.
  const std::vector<std::uint64_t>& counts() const { return counts_; }
  const std::vector<std::uint64_t>& firsts() const { return firsts_; }
  /// The tokens that were kept.
  const std::vector<Symbol>& opening() const { return opening_; }

  /// The types among the first n tokens.
  std::uint64_t types_after(std::uint64_t n) const;
  /// Heaps' curve, at log_marks(tokens()); empty without an order.
  Curve growth() const;
  /// The types, most frequent first, and in order of first use where counts are equal.
  std::vector<Symbol> by_rank() const;
  /// The counts in falling order.
  std::vector<std::uint64_t> ranked_counts() const;
  /// The opening, cut into equal parts that are counted on their own.
  std::vector<WordCounts> parts(std::size_t count) const;

 private:
  std::size_t kept_ = 0;
  std::uint64_t tokens_ = 0;
  std::vector<std::uint64_t> counts_, firsts_;
  std::vector<Symbol> opening_;
};

/// The mean number of types in a random `share` of the tokens of a text that has this spectrum.
double types_in_share(const Curve& spectrum, double share);

/// H(k) in nats per token, against the length k of a block.
struct BlockEntropies {
  /// For the k at which there are enough tokens to estimate it.
  Curve estimated;
  /// Of the observed frequencies, for every k. It errs low, and by much where most blocks occur once.
  Curve observed;
};

BlockEntropies block_entropies(std::span<const Symbol> tokens, int longest);

}  // namespace randlang
