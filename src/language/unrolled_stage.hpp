#pragma once

// The common stage of a layered sampler: a power of two of equally likely short rows, in trees of one size.
// It makes the same choices as the general loop, by shifts, and unrolls those of each random number.

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "language/layered_sampler.hpp"
#include "randlang/numeric/random.hpp"

namespace randlang {

class UnrolledStage {
 public:
  using Narrow = std::uint16_t;

  static bool serves(const LayeredTables::Stage& stage, std::size_t nodes) {
    return std::has_single_bit(stage.choices) && stage.width >= 1 && stage.width <= kWidest &&
           std::min(stage.per_word, nodes) <= kMostChoices;
  }

  /// Expands the `nodes` symbols of each stream's tree.
  static void expand(const LayeredTables::Stage& stage, std::span<Stream> streams, std::size_t nodes,
                     const Narrow* in, Narrow* out) {
    static constexpr auto kPasses = []<std::size_t... I>(std::index_sequence<I...>) {
      return std::array{&pass<I / kMostChoices + 1, I % kMostChoices + 1>...};
    }(std::make_index_sequence<kWidest * kMostChoices>{});
    const auto run = [&](std::size_t first, std::size_t numbers, std::size_t each) {
      if (numbers * each == 0) return;
      kPasses[(stage.width - 1) * kMostChoices + each - 1](stage, streams, nodes, numbers, in + first,
                                                           out + first * stage.width);
    };
    const std::size_t rest = nodes % stage.per_word;
    run(0, nodes / stage.per_word, stage.per_word);
    run(nodes - rest, 1, rest);
  }

 private:
  static constexpr std::size_t kWidest = 4, kMostChoices = 16;

  // In each tree, so many random numbers make Count choices each.
  template <std::size_t Width, std::size_t Count>
  static void pass(const LayeredTables::Stage& stage, std::span<Stream> streams, std::size_t nodes,
                   std::size_t numbers, const Narrow* in, Narrow* out) {
    const Narrow* const table = std::get<Buffer<Narrow>>(stage.symbols).data();
    const int shift = std::countr_zero(stage.choices);
    const std::size_t mask = stage.choices - 1, skipped = nodes - numbers * Count;
    for (Stream& stream : streams) {
      Stream random = stream;
      for (std::size_t number = 0; number < numbers; ++number, in += Count, out += Count * Width) {
        std::uint64_t bits = random();
#pragma GCC unroll 16
        for (std::size_t i = 0; i < Count; ++i) {
          bits = std::rotl(bits, shift);
          const std::size_t row = std::size_t{in[i]} << shift | (bits & mask);
          // What follows the last row may be written already.
          std::memcpy(out + i * Width, table + row * Width,
                      sizeof(Narrow) * (i + 1 < Count ? std::bit_ceil(Width) : Width));
        }
      }
      stream = random;
      in += skipped;
      out += skipped * Width;
    }
  }
};

}  // namespace randlang
