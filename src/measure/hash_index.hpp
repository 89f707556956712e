#pragma once

#include <bit>

#include "randlang/measure/tally.hpp"
#include "randlang/numeric/parallel.hpp"
#include "randlang/numeric/random.hpp"

namespace randlang {

/// Takes rules to their ids by linear probing. Tables far larger than the cache are the usual case, and
/// library maps cannot prefetch, which triples the time. A slot holds 32 bits of the hash above id + 1. The
/// leading bits also choose the slot, so growing reads and writes in order, and never touches a rule.
class HashIndex {
 public:
  static std::uint32_t hash(const Rule& rule) {
    return mix((std::uint64_t{rule.left} << 32 | rule.head) + rule.right * kGoldenStep) >> 32;
  }

  void prefetch(std::uint32_t hash) const { __builtin_prefetch(&slots_[hash >> shift_]); }

  /// Keeps the table at most half full with this many ids, which must not exceed 2^31.
  void reserve(std::size_t ids) {
    if (2 * ids <= slots_.size()) return;
    const std::size_t size = std::bit_ceil(2 * ids);
    Buffer<std::uint64_t> larger(size, 0);
    const int shift = 32 - std::countr_zero(size);
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      if (i % (1 << 20) == (1 << 20) - 1) poll_interrupt();
      if (slots_[i] == 0) continue;
      std::size_t place = slots_[i] >> 32 >> shift;
      while (larger[place] != 0) place = (place + 1) & (size - 1);
      larger[place] = slots_[i];
    }
    slots_ = std::move(larger);
    shift_ = shift;
  }

  /// The id of `rule` among `known`, or else the id that enter() returns.
  template <class Enter>
  Tally::Id find(const Rule& rule, std::uint32_t hash, const Rule* known, const Enter& enter) {
    for (std::size_t place = hash >> shift_;; place = (place + 1) & (slots_.size() - 1)) {
      std::uint64_t& slot = slots_[place];
      const auto id = static_cast<Tally::Id>(slot - 1);
      if (slot == 0) {
        const Tally::Id fresh = enter();
        slot = std::uint64_t{hash} << 32 | (fresh + 1);
        return fresh;
      }
      if (slot >> 32 == hash && known[id] == rule) return id;
    }
  }

 private:
  Buffer<std::uint64_t> slots_;
  int shift_ = 0;
};

}  // namespace randlang
