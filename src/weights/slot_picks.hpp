#pragma once

// Draws from a SlotTable.

#include <algorithm>

#include "weights/node_keys.hpp"
#include "weights/row_math.hpp"
#include "weights/row_sampler.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang {
inline namespace RANDLANG_ISA_SPACE {

/// The entry that a key draws from a head's table.
inline std::uint32_t pick(const SlotTable& table, Symbol head, std::uint64_t key) {
  const auto bits = static_cast<std::uint32_t>(key);
  const std::uint32_t mask = (1U << table.bits) - 1, own = bits & mask, slot = head << table.bits | own;
  const std::uint32_t entry = table.slots[slot], alias = entry & mask;
  if ((bits ^ entry) <= mask) return Stream(derive(key, kTie)).uniform() < table.ties[slot] ? own : alias;
  return std::min(bits, entry) & mask;
}

/// The same for up to kBatch nodes. Lanes past the end get entries too, which mean nothing.
inline void pick(const SlotTable& table, const Symbol* heads, const std::uint64_t* keys, std::size_t count,
                 std::uint32_t* out) {
  alignas(64) std::uint32_t bits[kBatch], slots[kBatch], entries[kBatch];
  const int shift = table.bits;
  const std::uint32_t mask = (1U << shift) - 1;
  for (std::size_t i = 0; i < count; i += kInts) {
    store(bits + i, load_alternate<0>(keys + i));
    store(slots + i, load(heads + i) << shift | (load(bits + i) & mask));
  }
  gather(table.slots.data(), slots, count, entries);
  for (std::size_t i = 0; i < count; i += kInts) {
    const Ints drawn = load(bits + i), entry = load(entries + i);
    store(out + i, (drawn < entry ? drawn : entry) & mask);
    for (unsigned ties = mask_of((drawn ^ entry) <= mask); ties; ties &= ties - 1) [[unlikely]] {
      const std::size_t k = i + std::countr_zero(ties);
      if (k < count) out[k] = pick(table, heads[k], keys[k]);
    }
  }
}

/// For 1 to kBatch nodes. Lanes past the end get outcomes that are no blocks.
inline void draw_outcomes(const HeaviestRows& rows, const Symbol* heads, const std::uint64_t* keys,
                          std::size_t count, std::uint32_t* out) {
  alignas(64) std::uint32_t slots[kBatch];
  pick(rows.table, heads, keys, count, slots);
  const Symbol stride = rows.heads;
  for (std::size_t i = 0; i < count; i += kInts) store(slots + i, load(slots + i) * stride + load(heads + i));
  store(out + (count - 1) / kInts * kInts, Ints{});
  gather(rows.outcomes.data(), slots, count, out);
}

/// Writes the children or the word of a node.
[[gnu::always_inline]] inline void write_outcome(bool pairs, std::uint32_t outcome, std::size_t node,
                                                 Symbol* out) {
  if (!pairs) {
    out[node] = outcome;
    return;
  }
  out[2 * node] = outcome >> HeaviestRows::kSymbolBits;
  out[2 * node + 1] = outcome % (1U << HeaviestRows::kSymbolBits);
}

/// The same for the nodes from `first` on.
[[gnu::always_inline]] inline void write_outcomes(bool pairs, Ints outcomes, std::size_t first, Symbol* out) {
  if (!pairs) return store(out + first, outcomes);
  store_interleaved(out + 2 * first, outcomes >> HeaviestRows::kSymbolBits,
                    outcomes % (1U << HeaviestRows::kSymbolBits));
}

}  // namespace RANDLANG_ISA_SPACE
}  // namespace randlang
RANDLANG_KERNELS_END
