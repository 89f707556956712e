#include "measure/pair_counts.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "randlang/measure/tally.hpp"
#include "randlang/numeric/parallel.hpp"
#include "randlang/numeric/random.hpp"

namespace randlang {

PairCounts::PairCounts(Symbol words, double expected)
    : words_(words), expected_(expected), count_bits_(std::countl_zero(words_ * words_ | 1)) {
  if (1.0 * words * words <= std::clamp(64 * expected, 0x1p10, 0x1p22)) table_.resize(words_ * words_, 0);
}

void PairCounts::add(std::span<const Symbol> earlier, std::span<const Symbol> later) {
  if (table_.empty()) return add_hashed(earlier, later);
  std::uint16_t* const table = table_.data();
  const std::size_t words = words_;
  for (std::size_t i = 0; i < earlier.size(); ++i) {
    const std::size_t key = earlier[i] * words + later[i];
    if (++table[key] == 0) [[unlikely]]
      carries_[key] += 1 << 16;
  }
}

std::size_t PairCounts::home(std::uint64_t key) const { return mix(key) >> shift_; }

std::size_t PairCounts::find(std::uint64_t key, std::size_t place) const {
  while (slots_[place] != 0 && slots_[place] >> count_bits_ != key + 1)
    place = (place + 1) & (slots_.size() - 1);
  return place;
}

void PairCounts::add_hashed(std::span<const Symbol> earlier, std::span<const Symbol> later) {
  std::array<std::size_t, 128> homes{};
  for (std::size_t first = 0; first < earlier.size(); first += homes.size()) {
    if (first % (1 << 18) == 0) poll_interrupt();
    const std::size_t count = std::min(homes.size(), earlier.size() - first);
    if (3 * (distinct_ + count) > 2 * slots_.size()) grow(distinct_ + count);
    const auto key = [&](std::size_t i) { return earlier[first + i] * words_ + later[first + i]; };
    for (std::size_t i = 0; i < count; ++i) __builtin_prefetch(&slots_[homes[i] = home(key(i))]);
    const std::uint64_t full = (std::uint64_t{1} << count_bits_) - 1;
    for (std::size_t i = 0; i < count; ++i) {
      std::uint64_t& slot = slots_[find(key(i), homes[i])];
      distinct_ += slot == 0;
      if ((slot & full) == full) [[unlikely]]
        carries_[key(i)] += std::exchange(slot, 0) & full;
      slot = (key(i) + 1) << count_bits_ | ((slot & full) + 1);
    }
    total_ += count;
  }
}

// While most pairs are new, doubling would spend most of the time on moving them.
void PairCounts::grow(std::size_t least) {
  const bool mostly_new = 2.0 * distinct_ > total_;
  const double likely = mostly_new ? std::min({expected_ * distinct_ / total_, 4.0 * least, 0x1p24}) : 0;
  const std::size_t size = std::bit_ceil(std::max(2 * least, static_cast<std::size_t>(likely)));
  const Buffer<std::uint64_t> old = std::exchange(slots_, Buffer<std::uint64_t>(size, 0));
  shift_ = 64 - std::countr_zero(size);
  for (std::size_t i = 0; i < old.size(); ++i) {
    if (i % (1 << 20) == 0) poll_interrupt();
    const std::uint64_t key = (old[i] >> count_bits_) - 1;
    if (old[i] != 0) slots_[find(key, home(key))] = old[i];
  }
}

Curve PairCounts::spectrum() const {
  const bool hashed = table_.empty();
  std::map<std::size_t, std::uint64_t> by_place;
  for (const auto& [key, carried] : carries_) by_place[hashed ? find(key, home(key)) : key] = carried;
  Buffer<std::uint64_t> counts;
  counts.reserve(distinct_);
  const auto list = [&](const auto& cells, std::uint64_t mask) {
    std::size_t place = 0;
    const auto list_until = [&](std::size_t end) {
      for (; place < end; ++place) {
        if (cells[place] != 0) counts.push_back(cells[place] & mask);
      }
    };
    for (const auto& [own, carried] : by_place) {
      list_until(own);
      counts.push_back(carried + (cells[place++] & mask));
    }
    list_until(cells.size());
  };
  hashed ? list(slots_, (std::uint64_t{1} << count_bits_) - 1) : list(table_, 0xFFFF);
  return randlang::spectrum(counts);
}

}  // namespace randlang
