#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "randlang/language/corpus.hpp"
#include "randlang/measure/curve.hpp"

namespace randlang {

/// An entropy is estimated only while at most this share of the items were seen just once. By Good and
/// Turing, that share is also the probability of everything not seen yet.
inline constexpr double kMaxUnseen = 0.1;

/// Counts a stream of rules, pairs or words, part by part. Memory follows the number of distinct items.
/// Items get ids 0, 1, 2, ... in order of first appearance. A pair is the rule (a, b, 0), and a word (a, 0,
/// 0).
class Tally {
 public:
  using Id = std::uint32_t;

  /// For any items, such as the words of a vocabulary that still grows.
  Tally();
  /// For about `expected` items whose three symbols lie below `bounds`. Much faster if the bounds are small.
  Tally(Rule bounds, double expected);
  Tally(Tally&&) noexcept;
  Tally& operator=(Tally&&) noexcept;
  ~Tally();

  /// Each writes the items' ids to `ids`, unless that is null.
  void add(std::span<const Rule> rules, Id* ids = nullptr);
  void add(std::span<const Symbol> words, Id* ids = nullptr);
  void add_pairs(std::span<const Symbol> firsts, std::span<const Symbol> seconds, Id* ids = nullptr);

  std::uint64_t total() const { return total_; }
  std::size_t distinct() const { return items_.size(); }
  /// By id.
  std::span<const Rule> items() const { return items_; }
  std::span<const std::uint64_t> counts() const { return counts_; }

  /// The number of distinct items among the first n.
  std::uint64_t distinct_after(std::uint64_t n) const;
  /// distinct_after at log_marks(total()): Heaps' curve, or p(n).
  Curve growth() const;
  /// The counts of the items that agree in the symbols that `keep` marks with 1; {1, 0, 0} counts heads.
  Buffer<std::uint64_t> marginal(Rule keep) const;

 private:
  struct Index;

  template <class ItemAt>
  void add_each(std::size_t size, const ItemAt& item_at, Id* ids);
  template <class ItemAt>
  void identify_by_table(std::size_t count, const ItemAt& item_at, Id* ids);
  template <class ItemAt>
  void identify_by_hash(std::size_t count, const ItemAt& item_at, Id* ids);
  void make_room(std::uint64_t position);
  Id enter(const Rule& item, std::uint64_t position);

  std::unique_ptr<Index> index_;
  Buffer<Rule> items_;
  Buffer<std::uint64_t> counts_, firsts_;
  std::uint64_t total_ = 0;
};

/// For each k that occurs, the number of items counted exactly k times.
Curve spectrum(std::span<const std::uint64_t> counts);

/// Zipf's curve from a spectrum: the count of the item at each rank of log_marks(distinct).
Curve ranked(const Curve& spectrum);

/// The share of a spectrum's total that was seen only once; 1 if it is empty.
double unseen_share(const Curve& spectrum);

/// The entropy in nats behind a spectrum, with Grassberger's correction for the bias of a finite sample.
/// NaN if unseen_share exceeds `most_unseen`.
double entropy(const Curve& spectrum, double most_unseen = kMaxUnseen);

/// That entropy, with the likely size of the bias that is left in it.
struct CountedEntropy {
  double value = 0, bias = 0;
};
CountedEntropy counted_entropy(const Curve& spectrum);

}  // namespace randlang
