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

/// For a vector of nodes that has a tie.
[[gnu::noinline, gnu::cold]] inline Ints pick_singly(const SlotTable& table, const Symbol* heads,
                                                     const std::uint64_t* keys, std::size_t count) {
  Ints entries{};
  for (std::size_t i = 0; i < std::min(count, kInts); ++i) entries[i] = pick(table, heads[i], keys[i]);
  return entries;
}

/// For up to kBatch nodes: calls use(i, entries) for those from i on. Lanes past the end get entries
/// too, which mean nothing.
template <class Use>
[[gnu::always_inline]] inline void pick(const SlotTable& table, const Symbol* heads,
                                        const std::uint64_t* keys, std::size_t count, const Use& use) {
  alignas(64) std::uint32_t bits[kBatch], slots[kBatch + kInts];
  const std::uint32_t* const all = table.slots.data();
  const int shift = table.bits;
  const std::uint32_t mask = (1U << shift) - 1;
  for (std::size_t i = 0; i < count; i += kInts) {
    store(bits + i, load_alternate<0>(keys + i));
    store(slots + i, load(heads + i) << shift | (load(bits + i) & mask));
  }
  store(slots + count, Ints{});
  for (std::size_t i = 0; i < count; i += kInts) {
    const Ints drawn = load(bits + i), entry = load_each(all, slots + i);
    Ints picked = (drawn < entry ? drawn : entry) & mask;
    if (mask_of(((drawn ^ entry) & ~mask) == 0)) [[unlikely]]
      picked = pick_singly(table, heads + i, keys + i, count - i);
    use(i, picked);
  }
}

/// Calls use(i, outcomes) likewise. Lanes past the end get outcomes that are no blocks.
template <class Use>
[[gnu::always_inline]] inline void visit_outcomes(const HeaviestRows& rows, const Symbol* heads,
                                                  const std::uint64_t* keys, std::size_t count,
                                                  const Use& use) {
  alignas(64) std::uint32_t places[kBatch + kInts];
  const Symbol stride = rows.heads;
  pick(rows.table, heads, keys, count,
       [&](std::size_t i, Ints entries) { store(places + i, entries * stride + load(heads + i)); });
  store(places + count, Ints{});
  const std::uint32_t* const outcomes = rows.outcomes.data();
  for (std::size_t i = 0; i < count; i += kInts) use(i, load_each(outcomes, places + i));
}

inline void draw_outcomes(const HeaviestRows& rows, const Symbol* heads, const std::uint64_t* keys,
                          std::size_t count, std::uint32_t* out) {
  visit_outcomes(rows, heads, keys, count, [out](std::size_t i, Ints outcomes) { store(out + i, outcomes); });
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
