#include <algorithm>

#include "weights/row_rejection.hpp"
#include "weights/row_sampler.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang {
namespace {

constexpr std::size_t kInts = kLanes<std::uint32_t>;

// The entry that a key draws from a head's table.
std::uint32_t pick(const SlotTable& table, Symbol head, std::uint64_t key) {
  const auto bits = static_cast<std::uint32_t>(key);
  const std::uint32_t mask = (1U << table.bits) - 1, own = bits & mask, slot = head << table.bits | own;
  const std::uint32_t entry = table.slots[slot], alias = entry & mask;
  if ((bits ^ entry) <= mask) return Stream(derive(key, kTie)).uniform() < table.ties[slot] ? own : alias;
  return std::min(bits, entry) & mask;
}

// Plain loads beat the gather instructions of most processors.
void gather(const std::uint32_t* table, const std::uint32_t* at, std::size_t count, std::uint32_t* out) {
#pragma GCC unroll 16
  for (std::size_t i = 0; i < count; ++i) {
    std::uint32_t value = table[at[i]];
    asm("" : "+r"(value));  // keeps the compiler from vectorising the loop
    out[i] = value;
  }
}

// The same for up to kBatch nodes. Lanes past the end get entries too, which mean nothing.
void pick(const SlotTable& table, const Symbol* heads, const std::uint64_t* keys, std::size_t count,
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

void draw(const WholeRows& rows, bool pairs, const Symbol* heads, const std::uint64_t* keys,
          std::size_t count, Symbol* out) {
  alignas(64) std::uint32_t columns[kBatch];
  const Symbol rights = rows.rights;
  const float reciprocal = 1.0F / static_cast<float>(rights);
  for (std::size_t done = 0; done < count; done += kBatch) {
    const std::size_t size = std::min(kBatch, count - done);
    pick(rows.table, heads + done, keys + done, size, pairs ? columns : out + done);
    if (!pairs) continue;
    for (std::size_t i = 0; i < size; i += kInts) {
      // This quotient is exact for columns below 2^21, and the limit on slots keeps them there.
      const auto column = reinterpret_cast<Vec<std::int32_t>>(load(columns + i));
      const Floats quotient = (__builtin_convertvector(column, Floats) + 0.5F) * reciprocal;
      const auto left = reinterpret_cast<Ints>(__builtin_convertvector(quotient, Vec<std::int32_t>));
      store_interleaved(out + 2 * (done + i), left, load(columns + i) - left * rights);
    }
  }
}

// Draws from HeaviestRows. Nodes that draw a block queue up, so that their trials run in full batches.
class HeaviestDraw {
 public:
  void run(const HeaviestRows& rows, const Symbol* heads, const std::uint64_t* keys, std::size_t count,
           Symbol* out) {
    rows_ = &rows;
    out_ = out;
    settled_.start(rows.law, out);
    alignas(64) std::uint32_t outcomes[kBatch];
    for (std::size_t done = 0; done < count; done += kBatch) {
      const std::size_t size = std::min(kBatch, count - done);
      draw_outcomes(heads + done, keys + done, size, outcomes);
      for (std::size_t i = 0; i < size; i += kInts) {
        const Ints outcome = load(outcomes + i);
        if (rows.law.pairs) {
          store_interleaved(out + 2 * (done + i), outcome >> kSymbolBits, outcome % (1U << kSymbolBits));
        } else {
          store(out + done + i, outcome);
        }
        if (mask_of(outcome >= HeaviestRows::kSureBlock) == 0) continue;
        for (std::size_t k = i; k < std::min(size, i + kInts); k += kStep) {
          while (waiting_ + kStep > kBatch) run_trials();
          enter_blocks(tags_of(done + k, heads), load(keys + done + k), load_widened(outcomes + k),
                       live_lanes(k, size));
        }
      }
    }
    while (waiting_ > 0) run_trials();
    settled_.write();
  }

 private:
  static constexpr int kSymbolBits = HeaviestRows::kSymbolBits;

  // Lanes past the end get outcomes that are no blocks.
  void draw_outcomes(const Symbol* heads, const std::uint64_t* keys, std::size_t count,
                     std::uint32_t* out) const {
    alignas(64) std::uint32_t slots[kBatch];
    pick(rows_->table, heads, keys, count, slots);
    for (std::size_t i = 0; i < count; i += kInts)
      store(slots + i, load(heads + i) << rows_->table.bits | load(slots + i));
    store(out + (count - 1) / kInts * kInts, Ints{});
    gather(rows_->outcomes.data(), slots, count, out);
  }

  [[gnu::always_inline]] void enter_blocks(Words tags, Words keys, Words outcomes, unsigned live) {
    const unsigned doubtful = live & mask_of(outcomes >= HeaviestRows::kDoubtfulBlock);
    const unsigned sure = live & ~doubtful & mask_of(outcomes >= HeaviestRows::kSureBlock);
    const Words block = outcomes % 64;
    settled_.add(tags, draw_ranks(rows_->law, block, keys), sure);
    store_packed(&trials_.tag[waiting_], tags, doubtful);
    store_packed(&trials_.key[waiting_], keys, doubtful);
    waiting_ = store_packed(&trials_.block[waiting_], block, doubtful) - trials_.block.at;
  }

  // Runs the waiting trials. The nodes that fail draw from their tables again.
  [[gnu::noinline]] void run_trials() {
    const RowLaw& law = rows_->law;
    const std::size_t count = std::exchange(waiting_, 0), spelled = rows_->spelled_blocks,
                      others = law.blocks - spelled;
    const HeaviestRows::Block* const blocks = rows_->blocks.data();
    for (std::size_t i = 0; i < count; ++i) {
      const auto& block = blocks[(trials_.tag[i] & 0xFFFFFFFF) * others + trials_.block[i] - spelled];
      trials_.near[i] = block.near;
      trials_.far[i] = block.far;
      trials_.envelope[i] = block.log_weight;
      trials_.floor[i] = block.floor;
    }
    trials_.run(law, count);
    const std::size_t rejected = trials_.conclude(count, settled_);
    if (rejected == 0) return;

    alignas(64) std::uint32_t heads[kBatch], outcomes[kBatch];
    for (std::size_t i = 0; i < rejected; i += kInts) store(heads + i, load_alternate<0>(&trials_.tag[i]));
    draw_outcomes(heads, trials_.key.at, rejected, outcomes);
    for (std::size_t i = 0; i < rejected; ++i) {
      const std::size_t node = trials_.tag[i] >> 32;
      if (law.pairs) out_[2 * node] = outcomes[i] >> kSymbolBits;
      out_[law.pairs ? 2 * node + 1 : node] = law.pairs ? outcomes[i] % (1U << kSymbolBits) : outcomes[i];
    }
    for (std::size_t i = 0; i < rejected; i += kStep) {
      enter_blocks(trials_.tag.vector(i), trials_.key.vector(i), load_widened(outcomes + i),
                   live_lanes(i, rejected));
    }
  }

  const HeaviestRows* rows_ = nullptr;
  Symbol* out_ = nullptr;
  std::size_t waiting_ = 0;
  Trials trials_;
  Settled settled_;
};

}  // namespace

template <>
void draw_rows_kernel<kIsa>(const RowSampler& rows, const Symbol* heads, const std::uint64_t* keys,
                            std::size_t count, Symbol* out) {
  if (const auto* whole = std::get_if<WholeRows>(&rows.method)) {
    draw(*whole, rows.pairs, heads, keys, count, out);
  } else if (const auto* heaviest = std::get_if<HeaviestRows>(&rows.method)) {
    thread_scratch<HeaviestDraw>().run(*heaviest, heads, keys, count, out);
  } else {
    draw_bounded_kernel<kIsa>(std::get<BoundedRows>(rows.method), heads, keys, count, out);
  }
}

}  // namespace randlang
RANDLANG_KERNELS_END
