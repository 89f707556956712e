#include <algorithm>
#include <cmath>

#include "language/local_trees.hpp"
#include "numeric/simd_hashes.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/parallel.hpp"
#include "weights/node_keys.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang {
namespace {

constexpr std::size_t kGroup = 16;  // nodes to a mask
constexpr std::size_t kInts = kLanes<std::uint32_t>;
constexpr std::size_t kLongRun = 1 << 16;

// Makes room for `size` elements and their slack, and keeps what is there.
template <class T>
T* room(Buffer<T>& buffer, std::size_t size) {
  if (buffer.size() < size + kSlack) buffer.resize(size + size / 4 + kSlack);
  return buffer.data();
}

void draw_rows(const RowSampler& rows, const Symbol* heads, const std::uint64_t* keys, std::size_t count,
               Symbol* out) {
  for (std::size_t done = 0; done < count; done += kLongRun) {
    if (done > 0) poll_interrupt();
    draw_rows_kernel<kIsa>(rows, heads + done, keys + done, std::min(kLongRun, count - done),
                           out + (rows.pairs ? 2 * done : done));
  }
}

void derive_children(const std::uint64_t* keys, std::size_t count, std::uint64_t* out) {
  hash_loop(count, [keys, out](auto at) {
    at.write_pairs(out, derive(at.read(keys), kLeftChild), derive(at.read(keys), kRightChild));
  });
}

const Symbol* draw_words(const LocalTables& tables, Forest& forest, const Symbol* leaves,
                         const std::uint64_t* keys, std::size_t count) {
  if (!tables.words) return leaves;
  draw_rows(*tables.words, leaves, keys, count, room(forest.words, count));
  return forest.words.data();
}

// Writes values[i] to place places[i], or to place i if there are no places.
template <class T>
void put(const Symbol* values, const std::uint32_t* places, std::size_t count, Buffer<T>& to) {
  to.resize(to.size() + count);
  T* const start = to.data() + to.size() - count;
  if (!places) {
    for (std::size_t i = 0; i < count; ++i) start[i] = static_cast<T>(values[i]);
    return;
  }
#pragma GCC unroll 8
  for (std::size_t i = 0; i < count; ++i) start[places[i]] = static_cast<T>(values[i]);
}

void put_tokens(const Symbol* words, const std::uint32_t* places, std::size_t count, Corpus& out) {
  if (auto* narrow = std::get_if<0>(&out.tokens)) return put(words, places, count, *narrow);
  put(words, places, count, std::get<1>(out.tokens));
}

// Balanced trees need no masks, and their last level is already in order.
void grow_balanced(const LocalTables& tables, Forest& forest, std::size_t count, std::int64_t depth,
                   Corpus& out) {
  const std::size_t sentences = out.offsets.size();
  const std::int64_t start = out.offsets.back();
  out.offsets.resize(sentences + count);
  std::int64_t* const ends = &out.offsets[sentences];
  for (std::size_t i = 0; i < count; ++i) ends[i] = start + static_cast<std::int64_t>((i + 1) << depth);
  for (std::int64_t level = 0; level < depth; ++level, count *= 2) {
    draw_rows(tables.rules, forest.symbols.data(), forest.keys.data(), count, room(forest.heads, 2 * count));
    forest.symbols.swap(forest.heads);
    if (level + 1 == depth && !tables.words) continue;
    derive_children(forest.keys.data(), count, room(forest.branching_keys, 2 * count));
    forest.keys.swap(forest.branching_keys);
  }
  put_tokens(draw_words(tables, forest, forest.symbols.data(), forest.keys.data(), count), nullptr, count,
             out);
}

void mark(const Bernoulli& law, Forest& forest, std::size_t nodes, std::uint16_t* masks) {
  const auto chance = static_cast<std::uint64_t>((1 - law.p_emit) * 0x1p64);
  const std::uint64_t* const keys = forest.keys.data();
  for (std::size_t i = 0; i < nodes; i += kGroup) {
    unsigned mask = 0;
    // The product spreads the low bits, which also pick the rule, over the whole number.
    for (std::size_t k = 0; k < kGroup; k += kLanes<std::uint64_t>)
      mask |= mask_of(load(keys + i + k) * kGoldenStep < chance) << k;
    masks[i / kGroup] = mask;
  }
}

void mark(const Balanced& law, Forest& forest, std::size_t nodes, std::uint16_t* masks) {
  std::fill_n(masks, (nodes + kGroup - 1) / kGroup, std::ssize(forest.levels) < law.depth ? 0xFFFF : 0);
}

struct DrawnShapes {};

// A tree's pre-order word, read in level order, is again a tree, and the two readings pair the trees off.
void mark(DrawnShapes /*law*/, Forest& forest, std::size_t nodes, std::uint16_t* masks) {
  const auto eight = [](const std::uint8_t* bytes) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return word;
  };
  if (forest.levels.empty()) room(forest.shapes, forest.shapes.size());
  std::uint8_t* to = room(forest.level_shape, nodes);
  std::size_t growing = 0;
  for (const auto [next, width] : forest.cursors) {
    std::size_t branchings = 0;
    for (std::size_t i = 0; i < width; i += 8) {
      const std::uint64_t word = eight(&forest.shapes[next + i]);
      std::memcpy(to + i, &word, sizeof word);
      branchings += std::popcount(word << 8 * (8 - std::min<std::size_t>(8, width - i)));
    }
    to += width;
    forest.cursors[growing] = {next + width, 2 * branchings};
    growing += branchings > 0;
  }
  forest.cursors.resize(growing);
  const auto bits = [&](std::size_t i) {
    return (eight(&forest.level_shape[i]) & 0x0101010101010101) * 0x0102040810204080 >> 56;
  };
  for (std::size_t i = 0; i < nodes; i += kGroup) masks[i / kGroup] = bits(i) | bits(i + 8) << 8;
}

// Copies the values of the branchings to one array and those of the leaves to another. Returns the number of
// branchings. The lanes past the end of the level count as leaves, and are later overwritten.
template <class T>
std::size_t separate(const T* values, const std::uint16_t* masks, std::size_t nodes, T* branchings,
                     T* leaves) {
  T* end = branchings;
  for (std::size_t i = 0; i < nodes; i += kGroup) {
    const unsigned mask = masks[i / kGroup];
    for (std::size_t k = 0; k < kGroup; k += kLanes<T>) {
      const Vec<T> v = load(values + i + k);
      end = store_packed(end, v, mask >> k);
      leaves = store_packed(leaves, v, ~mask >> k);
    }
  }
  return end - branchings;
}

// From the roots down: decides which nodes branch and draws their rules. Returns the number of leaves.
template <class Law>
std::size_t expand(const Law& law, const LocalTables& tables, Forest& forest, std::size_t nodes,
                   bool derivations) {
  forest.levels.clear();
  std::size_t leaves = 0, first_mask = 0, first_branching = 0;
  while (nodes > 0) {
    const std::size_t groups = (nodes + kGroup - 1) / kGroup;
    std::uint16_t* const masks = room(forest.masks, first_mask + groups) + first_mask;
    mark(law, forest, nodes, masks);
    masks[groups - 1] &= 0xFFFF >> (groups * kGroup - nodes);

    const std::size_t branchings =
        separate(forest.keys.data(), masks, nodes, room(forest.branching_keys, nodes),
                 room(forest.leaf_keys, leaves + nodes) + leaves);
    separate(forest.symbols.data(), masks, nodes, room(forest.heads, nodes),
             room(forest.leaves, leaves + nodes) + leaves);
    derive_children(forest.branching_keys.data(), branchings, room(forest.keys, 2 * branchings));
    Symbol* const children = room(forest.symbols, 2 * branchings);
    draw_rows(tables.rules, forest.heads.data(), forest.branching_keys.data(), branchings, children);
    if (derivations) {
      Rule* const rules = room(forest.rules, first_branching + branchings) + first_branching;
      for (std::size_t i = 0; i < branchings; ++i)
        rules[i] = {forest.heads[i], children[2 * i], children[2 * i + 1]};
    }

    forest.levels.push_back({nodes, branchings, first_mask, first_branching});
    leaves += nodes - branchings;
    first_mask += groups;
    first_branching += branchings;
    nodes = 2 * branchings;
    if (first_branching > kLongRun) poll_interrupt();
    require(first_branching < kMaxLength, "a sentence passed the limit of 2^28 words: raise p_emit");
  }
  return leaves;
}

// From the last level up: counts the leaves under every node. Those of the roots end up in `numbers`.
void count_leaves(Forest& forest) {
  room(forest.left_sizes, forest.levels.back().first_branching);
  for (auto level = forest.levels.rbegin(); level != forest.levels.rend(); ++level) {
    std::uint32_t* const sizes = room(forest.numbers, level->nodes);
    std::uint32_t* const packed = room(forest.packed, level->nodes);
    std::uint32_t* const left_sizes = &forest.left_sizes[level->first_branching];
    const std::size_t nodes = level->nodes, branchings = level->branchings;
    // The left sizes of the level below begin where these end, and are kept.
    const Ints kept = load(left_sizes + branchings);
    for (std::size_t i = 0; i < branchings; i += kInts) {
      const Ints left = load_alternate<0>(sizes + 2 * i), right = load_alternate<1>(sizes + 2 * i);
      store(left_sizes + i, left);
      store(packed + i, left + right - 1);
    }
    store(left_sizes + branchings, kept);
    const std::uint16_t* const masks = &forest.masks[level->first_mask];
    const std::uint32_t* next = packed;
    for (std::size_t i = 0; i < nodes; i += kGroup) {
      const unsigned group = masks[i / kGroup];
      for (std::size_t k = 0; k < kGroup; k += kInts) {
        const unsigned mask = group >> k & ((1U << kInts) - 1);
        store(sizes + i + k, load_unpacked(next, mask) + 1);
        next += std::popcount(mask);
      }
    }
  }
}

// The left child comes `step` after its parent, and the right child by the size of the left one.
void place_children(const std::uint32_t* parents, const std::uint32_t* left_sizes, std::size_t count,
                    std::uint32_t step, std::uint32_t* out) {
  for (std::size_t i = 0; i < count; i += kInts) {
    store_interleaved(out + 2 * i, load(parents + i) + step, load(parents + i) + load(left_sizes + i));
  }
}

// From the roots down again. A node's place is the number of leaves before it in pre-order, and its rule
// place the number of branchings before it. The leaves' places end up in `places`.
void place_nodes(Forest& forest, std::size_t leaves, Corpus& out) {
  const std::size_t trees = forest.levels.front().nodes, first_rule = out.rules.size(),
                    first_node = out.shapes.size();
  const std::int64_t start = out.offsets.back();
  out.offsets.resize(out.offsets.size() + trees);
  std::int64_t* const ends = out.offsets.data() + out.offsets.size() - trees;
  std::uint32_t* const roots = forest.numbers.data();
  std::uint32_t sum = 0;
  for (std::size_t i = 0; i < trees; ++i) {
    sum += std::exchange(roots[i], sum);
    ends[i] = start + sum;
  }
  if (out.derivations) {
    out.rules.resize(first_rule + leaves - trees);
    out.shapes.resize(first_node + 2 * leaves - trees, 0);
    room(forest.rule_places, trees);
    for (std::uint32_t i = 0; i < trees; ++i) forest.rule_places[i] = roots[i] - i;
  }

  std::uint32_t* leaf_places = room(forest.places, leaves);
  for (const auto& [nodes, branchings, first_mask, first_branching] : forest.levels) {
    const std::uint16_t* const masks = &forest.masks[first_mask];
    const std::uint32_t* const left_sizes = &forest.left_sizes[first_branching];
    if (out.derivations) {
      separate(forest.rule_places.data(), masks, nodes, room(forest.packed_rule_places, nodes), leaf_places);
      place_children(forest.packed_rule_places.data(), left_sizes, branchings, 1,
                     room(forest.rule_places, 2 * branchings));
    }
    separate(forest.numbers.data(), masks, nodes, forest.packed.data(), leaf_places);
    place_children(forest.packed.data(), left_sizes, branchings, 0, forest.numbers.data());
    leaf_places += nodes - branchings;
    if (!out.derivations) continue;
    Rule* const rules = out.rules.data() + first_rule;
    std::uint8_t* const shapes = out.shapes.data() + first_node;
    const Rule* const drawn = forest.rules.data() + first_branching;
    const std::uint32_t *const rule_places = forest.packed_rule_places.data(), *const places =
                                                                                   forest.packed.data();
    for (std::size_t i = 0, count = branchings; i < count; ++i) {
      rules[rule_places[i]] = drawn[i];
      shapes[rule_places[i] + places[i]] = 1;
    }
  }
}

}  // namespace

template <>
void plant_kernel<kIsa>(Forest& forest, std::uint64_t key, std::uint64_t first, std::size_t count,
                        Symbol symbols) {
  constexpr int kStep = kLanes<std::uint64_t>;
  std::uint64_t* const keys = room(forest.keys, count);
  Symbol* const roots = room(forest.symbols, count);
  hash_loop(count, [=](auto at) { at.write(keys, derive(at.all(key), at.number() + first)); });
  if (symbols == 0) return;
  // The level's scratch is free until the trees grow.
  std::uint64_t *const owns = room(forest.branching_keys, count), *const draws =
                                                                      room(forest.leaf_keys, count);
  derive_each(keys, kRootSymbol, count, owns);
  derive_each(owns, 0, count, draws);
  for (std::size_t i = 0; i < count; i += kStep) {
    // Stream::below in vectors. It may reject only where the low half of its product is below the bound.
    const Words own = load(owns + i), bits = load(draws + i);
    store(roots + i, __builtin_convertvector(scale_bits(bits, symbols), Vec<Symbol, kStep>));
    if (mask_of(bits * symbols < symbols) == 0) continue;
    for (int lane = 0; lane < kStep; ++lane)
      roots[i + lane] = static_cast<Symbol>(Stream(own[lane]).below(symbols));
  }
}

template <>
void grow_kernel<kIsa>(const LocalTables& tables, Forest& forest, std::size_t count, Corpus& out) {
  const auto* balanced = std::get_if<Balanced>(&tables.trees);
  if (balanced && !out.derivations) return grow_balanced(tables, forest, count, balanced->depth, out);
  const Bernoulli* const bernoulli = plain_bernoulli(tables.trees);
  const std::size_t leaves = balanced    ? expand(*balanced, tables, forest, count, out.derivations)
                             : bernoulli ? expand(*bernoulli, tables, forest, count, out.derivations)
                                         : expand(DrawnShapes{}, tables, forest, count, out.derivations);
  count_leaves(forest);
  place_nodes(forest, leaves, out);
  const Symbol* const words =
      draw_words(tables, forest, forest.leaves.data(), forest.leaf_keys.data(), leaves);
  put_tokens(words, forest.places.data(), leaves, out);
  if (out.derivations) put(forest.leaves.data(), forest.places.data(), leaves, out.hidden);
}

}  // namespace randlang
RANDLANG_KERNELS_END
