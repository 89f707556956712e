#include "randlang/measure/tally.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "measure/hash_index.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang {
namespace {

constexpr std::size_t kBatch = 256, kBetweenPolls = 1 << 18;
constexpr Symbol kAnySymbol = std::numeric_limits<Symbol>::max();

// Grassberger's G(k), which stands for log k so that k G(k) / n has almost no bias.
double unbiased_log(double k) {
  const double even = 2 * std::floor(k / 2);
  if (even > 200) return std::log(even) + 1 / (6 * even * even);
  double value = -std::numbers::egamma - std::numbers::ln2;
  for (int odd = 1; odd < even; odd += 2) value += 2.0 / odd;
  return value;
}

double total_of(const Curve& spectrum) {
  double total = 0;
  for (std::size_t i = 0; i < spectrum.x.size(); ++i) total += spectrum.x[i] * spectrum.y[i];
  return total;
}

}  // namespace

// Takes an item to its id: through a table of every possible item if that is small, or else by hashing.
struct Tally::Index {
  Rule bounds{kAnySymbol, kAnySymbol, kAnySymbol};
  double expected = 0;
  Buffer<Id> table;  // id + 1, and 0 for an item not seen
  HashIndex hashed;
};

Tally::Tally() : index_(std::make_unique<Index>()) {}

Tally::Tally(Rule bounds, double expected) : Tally() {
  index_->bounds = bounds;
  index_->expected = expected;
  const double size = 1.0 * bounds.head * bounds.left * bounds.right;
  if (size <= std::clamp(64 * expected, 0x1p10, 0x1p22))
    index_->table.resize(static_cast<std::size_t>(size), 0);
}

Tally::Tally(Tally&&) noexcept = default;
Tally& Tally::operator=(Tally&&) noexcept = default;
Tally::~Tally() = default;

// While most items are new, growing by a factor of two would spend most of the time on moving them.
void Tally::make_room(std::uint64_t position) {
  const double size = items_.size(), half = size / 2;
  if (size < 0x1p14) return;
  const double still_to_come = (index_->expected - position) * half / (position - firsts_[items_.size() / 2]);
  const auto room = static_cast<std::size_t>(
      std::clamp(size + still_to_come, 2 * size, std::max(2 * size, std::min(8 * size, 0x1p24))));
  items_.reserve(room);
  counts_.reserve(room);
  firsts_.reserve(room);
}

Tally::Id Tally::enter(const Rule& item, std::uint64_t position) {
  if (items_.size() == items_.capacity()) make_room(position);
  items_.push_back(item);
  counts_.push_back(0);
  firsts_.push_back(position);
  return items_.size() - 1;
}

template <class ItemAt>
void Tally::add_each(std::size_t size, const ItemAt& item_at, Id* ids) {
  std::array<Id, kBatch> unwanted{};
  for (std::size_t start = 0; start < size; start += kBatch) {
    if (start > 0 && start % kBetweenPolls == 0) poll_interrupt();
    const std::size_t count = std::min(kBatch, size - start);
    Id* const found = ids ? ids + start : unwanted.data();
    const auto batch = [item_at, start](std::size_t i) { return item_at(start + i); };
    if (index_->table.empty()) {
      identify_by_hash(count, batch, found);
    } else {
      identify_by_table(count, batch, found);
    }
    std::uint64_t* const counts = counts_.data();
    for (std::size_t i = 0; i < count; ++i) ++counts[found[i]];
    total_ += count;
  }
}

template <class ItemAt>
void Tally::identify_by_table(std::size_t count, const ItemAt& item_at, Id* ids) {
  const Rule bounds = index_->bounds;
  Id* const table = index_->table.data();
  for (std::size_t i = 0; i < count; ++i) {
    const Rule item = item_at(i);
    require(item.head < bounds.head && item.left < bounds.left && item.right < bounds.right,
            "a symbol of the corpus is out of range");
    Id& slot = table[(item.head * bounds.left + item.left) * bounds.right + item.right];
    if (slot == 0) [[unlikely]] {
      slot = enter(item_at(i), total_ + i) + 1;
    }
    ids[i] = slot - 1;
  }
}

template <class ItemAt>
void Tally::identify_by_hash(std::size_t count, const ItemAt& item_at, Id* ids) {
  require(distinct() + count <= std::size_t{1} << 31, "more than 2^31 distinct items cannot be counted");
  HashIndex& index = index_->hashed;
  index.reserve(distinct() + count);
  for (std::size_t i = 0; i < count; ++i) index.prefetch(ids[i] = HashIndex::hash(item_at(i)));
  for (std::size_t i = 0; i < count; ++i) {
    ids[i] = index.find(item_at(i), ids[i], items_.data(), [&] { return enter(item_at(i), total_ + i); });
  }
}

void Tally::add(std::span<const Rule> rules, Id* ids) {
  add_each(rules.size(), [rules](std::size_t i) { return rules[i]; }, ids);
}

void Tally::add(std::span<const Symbol> words, Id* ids) {
  add_each(words.size(), [words](std::size_t i) { return Rule{words[i], 0, 0}; }, ids);
}

void Tally::add_pairs(std::span<const Symbol> firsts, std::span<const Symbol> seconds, Id* ids) {
  require(firsts.size() == seconds.size(), "the arrays of symbols differ in length");
  add_each(firsts.size(), [=](std::size_t i) { return Rule{firsts[i], seconds[i], 0}; }, ids);
}

std::uint64_t Tally::distinct_after(std::uint64_t n) const {
  require(n <= total_, "only ", total_, " items were counted, not ", n);
  return std::ranges::lower_bound(firsts_, n) - firsts_.begin();
}

Curve Tally::growth() const {
  Curve curve;
  for (const std::uint64_t n : log_marks(total_)) curve.add(n, distinct_after(n));
  return curve;
}

Buffer<std::uint64_t> Tally::marginal(Rule keep) const {
  const auto masked = [keep](const Rule& rule, Symbol blank) {
    return Rule{keep.head ? rule.head : blank, keep.left ? rule.left : blank,
                keep.right ? rule.right : blank};
  };
  Tally merged(masked(index_->bounds, 1), distinct());
  Buffer<Id> ids(distinct());
  merged.add_each(distinct(), [&](std::size_t i) { return masked(items_[i], 0); }, ids.data());
  Buffer<std::uint64_t> sums(merged.distinct(), 0);
  for (std::size_t i = 0; i < ids.size(); ++i) sums[ids[i]] += counts_[i];
  return sums;
}

Curve spectrum(std::span<const std::uint64_t> counts) {
  std::vector<std::uint64_t> small(std::min<std::size_t>(counts.size(), 1 << 12)), large;
  for (const std::uint64_t count : counts) {
    if (count < small.size()) {
      ++small[count];
    } else if (count > 0) {
      large.push_back(count);
    }
  }
  Curve curve;
  for (std::size_t k = 1; k < small.size(); ++k) {
    if (small[k] > 0) curve.add(k, small[k]);
  }
  std::ranges::sort(large);
  for (const std::uint64_t k : large) {
    if (curve.x.empty() || curve.x.back() != k) curve.add(k, 0);
    ++curve.y.back();
  }
  return curve;
}

Curve ranked(const Curve& spectrum) {
  double distinct = 0, passed = 0;
  for (const double items : spectrum.y) distinct += items;
  Curve curve;
  std::size_t i = spectrum.x.size();
  for (const std::uint64_t rank : log_marks(static_cast<std::uint64_t>(distinct))) {
    while (passed < rank) passed += spectrum.y[--i];
    curve.add(rank, spectrum.x[i]);
  }
  return curve;
}

double unseen_share(const Curve& spectrum) {
  if (spectrum.x.empty()) return 1;
  return spectrum.x[0] == 1 ? spectrum.y[0] / total_of(spectrum) : 0;
}

double entropy(const Curve& spectrum, double most_unseen) {
  if (unseen_share(spectrum) > most_unseen) return NAN;
  const double total = total_of(spectrum), log_total = unbiased_log(total);
  double sum = 0;
  for (std::size_t i = 0; i < spectrum.x.size(); ++i) {
    sum += spectrum.y[i] * spectrum.x[i] * (log_total - unbiased_log(spectrum.x[i]));
  }
  return sum / total;
}

// Grassberger's estimator misses Σ p E₁(2np). If the items seen once have expected counts np with a Gamma law
// of mean z, that is unseen_share · 2^(−z) / z. Items also clump inside sentences, which in cold random
// languages leaves about a fifth of the plain estimator's bias, distinct / 2n.
CountedEntropy counted_entropy(const Curve& spectrum) {
  double distinct = 0, once = 0, twice = 0;
  for (std::size_t i = 0; i < spectrum.x.size(); ++i) {
    distinct += spectrum.y[i];
    if (spectrum.x[i] <= 2) (spectrum.x[i] == 1 ? once : twice) = spectrum.y[i];
  }
  const double z = 2 * (twice + 1) / std::max(once, 1.0);
  return {entropy(spectrum), (once * std::exp2(-z) / z + (distinct - 1) / 10) / total_of(spectrum)};
}

}  // namespace randlang
