#include <algorithm>
#include <memory>
#include <numeric>

#include "language/row_sampler.hpp"
#include "language/thinning.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang {
namespace {

constexpr std::size_t kInts = kLanes<std::uint32_t>;

// Large and zeroed once, so each thread keeps its own.
struct Scratch {
  Trials trials;
  Settled settled;
  // For BoundedRows: each node's own edges, and the running sums of its blocks' masses.
  Batch<double> above[RowLaw::kGroup], log_weight[RowLaw::kGroup], mass[BoundedRows::kMaxOwnBlocks + 1];
  Batch<double> near_most, far_most, least_weight, tails;
  Batch<std::uint32_t> unsure;
};

Scratch& scratch() {
  thread_local const auto own = std::make_unique<Scratch>();
  return *own;
}

// The entry that a key draws from a head's table.
std::uint32_t pick(const SlotTable& table, Symbol head, std::uint64_t key) {
  const auto bits = static_cast<std::uint32_t>(key);
  const std::uint32_t mask = (1U << table.bits) - 1, own = bits & mask, slot = head << table.bits | own;
  const std::uint32_t entry = table.slots[slot], alias = entry & mask;
  if ((bits ^ entry) <= mask) return Stream(derive(key, kTie)).uniform() < table.ties[slot] ? own : alias;
  return bits < entry ? own : alias;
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

// Settles the nodes in `trials`, whose `block` holds the outcome that each drew from its table.
void thin(const HeaviestRows& rows, const Symbol* heads, std::size_t count, Symbol* out) {
  Scratch& own = scratch();
  Trials& trials = own.trials;
  const RowLaw& law = rows.law;
  const std::size_t blocks = law.blocks - rows.spelled_blocks;
  for (std::size_t i = 0; i < count; i += kStep)
    trials.row.set(i, derive(splat(law.key), trials.row.vector(i)));
  while (count > 0) {
    for (std::size_t i = 0; i < count; ++i) {
      const auto& block = rows.blocks[heads[trials.node[i]] * blocks + trials.block[i] - rows.spelled_blocks];
      trials.near[i] = block.near;
      trials.far[i] = block.far;
      trials.envelope[i] = block.log_weight;
    }
    trials.run(law, count);
    const std::size_t rejected = own.settled.take(trials, count);
    count = 0;
    for (std::size_t i = 0; i < rejected; ++i) {
      const std::size_t node = trials.node[i];
      const std::uint32_t outcome =
          rows.outcomes[heads[node] << rows.table.bits | pick(rows.table, heads[node], trials.key[i])];
      if (law.pairs) out[2 * node] = outcome >> HeaviestRows::kSymbolBits;
      out[law.pairs ? 2 * node + 1 : node] =
          law.pairs ? outcome % (1U << HeaviestRows::kSymbolBits) : outcome;
      trials.node[count] = node;
      trials.row[count] = trials.row[i];
      trials.key[count] = trials.key[i];
      trials.block[count] = outcome % 64;
      count += outcome >= HeaviestRows::kBlockFlag;
    }
  }
  own.settled.write(law, out);
}

void draw(const HeaviestRows& rows, bool pairs, const Symbol* heads, const std::uint64_t* keys,
          std::size_t count, Symbol* out) {
  alignas(64) std::uint32_t slots[kBatch], outcomes[kBatch], escapes[kBatch + kSlack];
  Trials& trials = scratch().trials;
  std::size_t waiting = 0;
  for (std::size_t done = 0; done < count; done += kBatch) {
    const std::size_t size = std::min(kBatch, count - done);
    pick(rows.table, heads + done, keys + done, size, slots);
    for (std::size_t i = 0; i < size; i += kInts)
      store(slots + i, load(heads + done + i) << rows.table.bits | load(slots + i));
    gather(rows.outcomes.data(), slots, size, outcomes);
    std::uint32_t* end = escapes;
    for (std::uint32_t i = 0; i < size; i += kInts) {
      const Ints outcome = load(outcomes + i), node = lane_numbers<Ints>() + i;
      if (pairs) {
        store_interleaved(out + 2 * (done + i), outcome >> HeaviestRows::kSymbolBits,
                          outcome % (1U << HeaviestRows::kSymbolBits));
      } else {
        store(out + done + i, outcome);
      }
      end = store_packed(
          end, node,
          mask_of((outcome >= HeaviestRows::kBlockFlag) & (node < static_cast<std::uint32_t>(size))));
    }
    for (const std::uint32_t i : std::span(escapes, end)) {
      trials.node[waiting] = done + i;
      trials.row[waiting] = heads[done + i];
      trials.key[waiting] = keys[done + i];
      trials.block[waiting] = outcomes[i] % 64;
      if (++waiting == kBatch) thin(rows, heads, std::exchange(waiting, 0), out);
    }
  }
  if (waiting > 0) thin(rows, heads, waiting, out);
}

// Computes each node's first edges, and the masses of its blocks over its heaviest weight.
void weigh_own_blocks(const BoundedRows& rows, Scratch& own, std::size_t count) {
  const RowLaw& law = rows.law;
  const int edges = std::min(law.blocks, RowLaw::kGroup);
  for (std::size_t i = 0; i < count; i += kStep) {
    walk_edges(law, own.trials.row.vector(i), 0, [&](int j, Doubles above, Doubles below) {
      own.above[j].set(i, above);
      own.log_weight[j].set(i, nearer_tail(above, below));
    });
  }
  for (int j = 0; j < edges; ++j) {
    own.tails = own.log_weight[j];
    normal_scores(own.tails.at, count, own.log_weight[j].at);
    for (std::size_t i = 0; i < count; i += kStep)
      own.log_weight[j].set(i, own.log_weight[j].vector(i) * law.sigma);
  }
  for (std::size_t i = 0; i < count; i += kStep) {
    const Doubles top = own.log_weight[0].vector(i);
    Doubles weight = splat(1.0), sum{};
    for (int j = 0; j < rows.own_blocks; ++j) {
      // The block after the last known edge is bounded by that edge too.
      if (j > 0 && j < edges) weight = exp(own.log_weight[j].vector(i) - top);
      sum += weight * static_cast<double>(std::bit_ceil(law.block_size(j)));
      own.mass[j].set(i, sum);
    }
    own.mass[rows.own_blocks].set(i, rows.shared_blocks ? sum + exp(rows.log_shared_mass - top) : sum);
  }
}

void propose_blocks(const BoundedRows& rows, Scratch& own, std::size_t count) {
  Trials& trials = own.trials;
  const int own_blocks = rows.own_blocks, known = std::min(own_blocks, RowLaw::kGroup);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t node = trials.node[i];
    Stream random(derive(trials.key[i], kBlock));
    int j = 0;
    if (own_blocks > 0) {
      const double drawn = random.uniform() * own.mass[own_blocks][node];
      for (int k = 0; k < own_blocks; ++k) j += drawn > own.mass[k][node];
    }
    if (j == own_blocks)
      j += static_cast<int>(
          rows.shared_blocks->draw(random));  // NOLINT(bugprone-unchecked-optional-access): it has mass
    trials.block[i] = j;
    trials.envelope[i] = j < own_blocks ? own.log_weight[std::min(j, known - 1)][node] : rows.log_weight[j];
    trials.near[i] = j < known ? own.above[j][node] : rows.least[j];
    own.near_most[i] = j < known ? own.above[j][node] : rows.most[j];
    trials.far[i] = j + 1 < known ? own.above[j + 1][node] : rows.least[j + 1];
    own.far_most[i] = j + 1 < known ? own.above[j + 1][node] : rows.most[j + 1];
  }
}

// Where the bounds leave a trial open, replaces its upper bound by its true log weight.
void settle_doubts(const RowLaw& law, Scratch& own, std::size_t count) {
  Trials& trials = own.trials;
  trials.weigh(law, own.near_most, own.far_most, count, own.least_weight);
  std::size_t unsure = 0;
  for (std::size_t i = 0; i < count; ++i) {
    own.unsure[unsure] = i;
    unsure += trials.accepted(i) & (own.least_weight[i] < trials.bar[i]);
  }
  for (std::size_t k = 0; k < unsure; k += kStep) {
    Words row{}, block{};
    Doubles place{};
    for (std::size_t lane = 0; lane < kStep; ++lane) {
      const std::size_t i = own.unsure[std::min(k + lane, unsure - 1)];
      row[lane] = trials.row[i];
      block[lane] = trials.block[i];
      place[lane] = trials.place[i];
    }
    own.tails.set(k, tail_at(edges_around(law, row, block), place));
  }
  normal_scores(own.tails.at, unsure, own.least_weight.at);
  for (std::size_t k = 0; k < unsure; ++k) trials.log_weight[own.unsure[k]] = law.sigma * own.least_weight[k];
}

void draw(const BoundedRows& rows, bool pairs, const Symbol* heads, const std::uint64_t* keys,
          std::size_t count, Symbol* out) {
  Scratch& own = scratch();
  Trials& trials = own.trials;
  for (std::size_t done = 0; done < count; done += kBatch) {
    std::size_t size = std::min(kBatch, count - done);
    for (std::size_t i = 0; i < size; i += kStep) {
      trials.row.set(i, derive(splat(rows.law.key), load_widened(heads + done + i)));
      trials.key.set(i, load(keys + done + i));
    }
    std::iota(trials.node.at, trials.node.at + size, 0);
    if (rows.own_blocks > 0) weigh_own_blocks(rows, own, size);
    while (size > 0) {
      propose_blocks(rows, own, size);
      trials.run(rows.law, size);
      settle_doubts(rows.law, own, size);
      size = own.settled.take(trials, size);
    }
    own.settled.write(rows.law, out + (pairs ? 2 * done : done));
  }
}

}  // namespace

template <>
void draw_rows_kernel<kIsa>(const RowSampler& rows, const Symbol* heads, const std::uint64_t* keys,
                            std::size_t count, Symbol* out) {
  if (const auto* whole = std::get_if<WholeRows>(&rows.method))
    return draw(*whole, rows.pairs, heads, keys, count, out);
  if (const auto* heaviest = std::get_if<HeaviestRows>(&rows.method))
    return draw(*heaviest, rows.pairs, heads, keys, count, out);
  draw(std::get<BoundedRows>(rows.method), rows.pairs, heads, keys, count, out);
}

}  // namespace randlang
RANDLANG_KERNELS_END
