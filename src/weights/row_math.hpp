#pragma once

// The steps of the construction in row_law.hpp, on vectors whose lanes are rows or ranks.
// Every bit here is frozen, and tests/cpp/golden_test.cpp guards it.

#include <algorithm>
#include <array>

#include "numeric/simd_hashes.hpp"
#include "weights/row_law.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang {
inline namespace RANDLANG_ISA_SPACE {

inline constexpr std::size_t kStep = kLanes<double>, kInts = kLanes<std::uint32_t>;

/// Work on arrays goes in batches of this size, which stay in the first-level cache.
inline constexpr std::size_t kBatch = 256;

/// Zeroed, so that the lanes past the end of a short batch hold valid numbers.
template <class T, std::size_t Size = kBatch>
struct alignas(64) Batch {
  T at[Size] = {};
  T& operator[](std::size_t i) { return at[i]; }
  const T& operator[](std::size_t i) const { return at[i]; }
  Vec<T> vector(std::size_t i) const { return load(at + i); }
  void set(std::size_t i, Vec<T> v) { store(at + i, v); }
};

/// Marsaglia and Tsang's method proposes d (1 + t)³, with d = shape − 1/3 and t = normal / sqrt(9d).
/// Returns the lanes that accept it.
[[gnu::always_inline]] inline auto gamma_accepts(double d, Doubles t, Doubles u) {
  // The exponent of the test is at least −(3d/4) t⁴ / min(1, 1 + t), which settles nearly every case.
  const Doubles base = 1.0 + t, t4 = (t * t) * (t * t);
  const auto quickly = (1.0 - u) * (t < 0.0 ? base : splat(1.0)) >= 0.75 * d * t4;
  if (mask_of(~quickly) == 0) return quickly;
  // log(1 + t) − t + t²/2 − t³/3, by its series where the terms would cancel.
  const Doubles series =
      t4 * polynomial(t, 1.0 / 11, -1.0 / 10, 1.0 / 9, -1.0 / 8, 1.0 / 7, -1.0 / 6, 1.0 / 5, -1.0 / 4);
  const Doubles direct = log(base > 0.0 ? base : splat(1.0)) + t * polynomial(t, -1.0 / 3, 0.5, -1.0);
  return quickly | ((base > 0.0) & (log(u) < 3 * d * (t4 < 1e-8 ? series : direct)));
}

[[gnu::always_inline]] inline Doubles uniform_tail(Words bits) {
  const Doubles u = uniform(bits);
  return nearer_tail(u, 1.0 - u);
}

/// Which of a row's random numbers is that draw of its Gamma variate `number`.
constexpr std::uint64_t gamma_index(std::uint64_t number, std::uint64_t draw) { return number + 128 * draw; }

[[gnu::always_inline]] inline Doubles draw_exponential(Words row, std::uint64_t number) {
  return -log(uniform(derive(row, gamma_index(number, 0))));
}

/// out[s] = the row's Gamma variate number first + s, of shape shapes[s], for s below count ≤ 8.
inline void draw_gammas(Words row, std::uint64_t first, const double* shapes, int count, Doubles* out) {
  const auto bits = [&](int s, std::uint64_t draw) { return derive(row, gamma_index(first + s, draw)); };
  alignas(64) double tails[8 * kStep] = {}, normals[8 * kStep];
  for (int s = 0; s < count; ++s) store(tails + s * kStep, uniform_tail(bits(s, 0)));
  normal_scores(tails, count * kStep, normals);
  for (int s = 0; s < count; ++s) {
    const double d = shapes[s] - 1.0 / 3, scale = 1 / std::sqrt(9 * d);
    Doubles t = load(normals + s * kStep) * scale;
    auto done = gamma_accepts(d, t, uniform(bits(s, 1)));
    for (std::uint64_t draw = 2; mask_of(~done); draw += 2) {
      store(tails, uniform_tail(bits(s, draw)));
      normal_scores(tails, kStep, normals);
      t = done ? t : load(normals) * scale;
      done |= gamma_accepts(d, t, uniform(bits(s, draw + 1)));
    }
    const Doubles base = 1.0 + t;
    out[s] = d * (base * base * base);
  }
}

/// Calls visit(j, above, below) for edges 0, 1, ... of the rows, at least up to edge `last` ≤ law.blocks.
template <class Visit>
inline void walk_edges(const RowLaw& law, Words row, int last, const Visit& visit) {
  Doubles start{}, room = splat(1.0);
  for (int first = 0; first <= std::min(last, law.blocks - 1); first += RowLaw::kGroup) {
    const auto [count, exponentials, first_gamma, shapes] = law.group_from(first);
    Doubles steps[RowLaw::kGroup + 1], after[RowLaw::kGroup];
    for (int s = 0; s < exponentials; ++s) steps[s] = draw_exponential(row, first_gamma + s);
    draw_gammas(row, first_gamma + exponentials, shapes.data() + exponentials, count + 1 - exponentials,
                steps + exponentials);

    Doubles sum = steps[count];
    for (int s = count - 1; s >= 0; --s) {
      after[s] = sum;
      sum += steps[s];
    }
    const Doubles unit = room / sum;
    for (int s = 0; s < count; ++s) {
      start += steps[s] * unit;
      room = after[s] * unit;
      visit(first + s, start, room);
    }
  }
  if (last == law.blocks) visit(last, splat(1.0), Doubles{});
}

struct EdgePair {
  Doubles near_above{}, near_below{}, far_above{}, far_below{};
};

/// Edges j and j + 1, for a different row and j in each lane.
inline EdgePair edges_around(const RowLaw& law, Words row, Words block) {
  std::uint64_t last = 0;
  for (std::size_t i = 0; i < kStep; ++i) last = std::max<std::uint64_t>(last, block[i] + 1);
  EdgePair pair;
  walk_edges(law, row, static_cast<int>(last), [&](std::uint64_t j, Doubles above, Doubles below) {
    pair.near_above = block == j ? above : pair.near_above;
    pair.near_below = block == j ? below : pair.near_below;
    pair.far_above = block + 1 == j ? above : pair.far_above;
    pair.far_below = block + 1 == j ? below : pair.far_below;
  });
  return pair;
}

/// The random bits of a rank that is no edge.
template <class Word>
[[gnu::always_inline]] inline Word place_bits(Word row, Word rank) {
  return mix(row + mix(rank * kGoldenStep));
}

/// How far a rank lies from its block's edge to the next, in [0, 1).
[[gnu::always_inline]] inline Doubles place_of(Words rank, Words bits) {
  return (rank & (rank - 1)) == 0 ? Doubles{} : uniform(bits);
}

[[gnu::always_inline]] inline Doubles place_in_block(Words row, Words rank) {
  return place_of(rank, place_bits(row, rank));
}

/// The tail, for normal_scores, at that place.
[[gnu::always_inline]] inline Doubles tail_at(const EdgePair& edges, Doubles place) {
  return nearer_tail((1.0 - place) * edges.near_above + place * edges.far_above,
                     (1.0 - place) * edges.near_below + place * edges.far_below);
}

/// Numbers below 2^60 as (quotient, remainder) by `side`.
[[gnu::always_inline]] inline std::pair<Words, Words> split(Words number, std::uint64_t side) {
  const Doubles real = small_to_double(number >> 32) * 0x1p32 + small_to_double(number & 0xFFFFFFFF);
  const Words nearest = reinterpret_cast<Words>(real * (1.0 / side) + 0x1p52) & 0xFFFFFFFF;
  const Words rest = number - multiply_halves(nearest, splat(side)), over = rest >> 63;
  return {nearest - over, rest + (side & -over)};
}

/// What a round of the network below adds to one half of a cell, given the other.
template <class Word>
[[gnu::always_inline]] inline Word round_shift(Word row, std::uint64_t round, Word source,
                                               std::uint64_t side) {
  return scale_bits(derive(row, source + ((round + 1) << 32)), side);
}

/// A Feistel network on side × side cells, run forwards or backwards on the first `count` (high, low).
template <bool Forwards>
inline void shuffle_cells(const RowLaw& law, const std::uint64_t* rows, std::uint64_t* high,
                          std::uint64_t* low, std::size_t count) {
  const std::uint64_t side = law.side;
  for (int step = 0; step < law.rounds; ++step) {
    const std::uint64_t round = Forwards ? step : law.rounds - 1 - step;
    std::uint64_t* const target = round % 2 ? high : low;
    const std::uint64_t* const source = round % 2 ? low : high;
    hash_loop(count, [=](auto at) {
      const auto shift = round_shift(at.read(rows), round, at.read(source), side);
      const auto less = at.read(target) + (Forwards ? shift - side : -shift);
      at.write(target, less + (side & -(less >> 63)));
    });
  }
}

/// Takes rank − 1 to the column (Forwards) or back, in place. Of a pair's column, the left symbol is the high
/// 32 bits and the right one the low. Words that land outside their row are shuffled again until they are
/// inside.
template <bool Forwards>
class Permutation {
 public:
  void apply(const RowLaw& law, const Batch<std::uint64_t>& rows, Batch<std::uint64_t>& values,
             std::size_t count) {
    once(law, rows, values, count);
    if (law.width == law.side * law.side) return;
    std::size_t outside = 0;
    const auto keep_if_outside = [&](std::size_t i) {
      owners_[outside] = i;
      rows_[outside] = rows[i];
      values_[outside] = values[i];
      outside += values[i] >= law.width;
    };
    for (std::size_t i = 0; i < count; ++i) keep_if_outside(i);
    while (const std::size_t again = std::exchange(outside, 0)) {
      once(law, rows_, values_, again);
      for (std::size_t k = 0; k < again; ++k) {
        values[owners_[k]] = values_[k];
        keep_if_outside(owners_[k]);
      }
    }
  }

 private:
  void once(const RowLaw& law, const Batch<std::uint64_t>& rows, Batch<std::uint64_t>& values,
            std::size_t count) {
    for (std::size_t i = 0; i < count; i += kStep) {
      const Words value = values.vector(i);
      const auto [high, low] =
          law.pairs && !Forwards ? std::pair(value >> 32, value & 0xFFFFFFFF) : split(value, law.side);
      high_.set(i, high);
      values.set(i, low);
    }
    shuffle_cells<Forwards>(law, rows.at, high_.at, values.at, count);
    for (std::size_t i = 0; i < count; i += kStep) {
      const Words high = high_.vector(i);
      values.set(i, values.vector(i) +
                        (law.pairs && Forwards ? high << 32 : multiply_halves(high, splat(law.side))));
    }
  }

  Batch<std::uint64_t> high_, rows_, values_;
  Batch<std::uint16_t> owners_;
};

}  // namespace RANDLANG_ISA_SPACE
}  // namespace randlang
RANDLANG_KERNELS_END
