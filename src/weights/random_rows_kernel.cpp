#include <algorithm>
#include <bit>
#include <vector>

#include "weights/random_rows.hpp"
#include "weights/row_math.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang {
namespace {

void write_log_weights(const RowLaw& law, const Batch<double>& tails, std::size_t count, double* out) {
  alignas(64) double z[kBatch];
  normal_scores(tails.at, count, z);
  for (std::size_t i = 0; i < count; ++i) out[i] = law.sigma * z[i];
}

// The columns of Permutation<true> for consecutive ranks of one row. A round has only `side` different
// shifts, so a long run looks them up.
void write_many_columns(const RowLaw& law, Words row, std::uint64_t first, std::span<std::uint64_t> columns) {
  const auto side = static_cast<std::uint32_t>(law.side);
  std::vector<std::uint32_t> shifts(std::size_t{side} * law.rounds + kStep);
  for (std::uint64_t round = 0; round < static_cast<std::uint64_t>(law.rounds); ++round) {
    for (std::size_t i = 0; i < side; i += kStep) {
      const Words shift = round_shift(row, round, lane_numbers<Words>() + i, side);
      store(&shifts[round * side + i], __builtin_convertvector(shift, Vec<std::uint32_t, kStep>));
    }
  }
  std::uint32_t high[kBatch], low[kBatch];
  const auto shuffle = [&](std::size_t begin, std::size_t end) {
    for (int round = 0; round < law.rounds; ++round) {
      std::uint32_t* const target = round % 2 ? high : low;
      const std::uint32_t* const source = round % 2 ? low : high;
      std::uint32_t found[kBatch];
      gather(&shifts[std::size_t{side} * round], source + begin, end - begin, found + begin);
      for (std::size_t i = begin; i < end; ++i)
        target[i] = std::min(target[i] + found[i], target[i] + found[i] - side);
    }
  };
  auto quotient = static_cast<std::uint32_t>(first / side), rest = static_cast<std::uint32_t>(first % side);
  for (std::size_t done = 0; done < columns.size(); done += kBatch) {
    const std::size_t count = std::min(kBatch, columns.size() - done);
    for (std::size_t i = 0; i < count; ++i) {
      high[i] = quotient;
      low[i] = rest;
      if (++rest == side) rest = 0, ++quotient;
    }
    shuffle(0, count);
    for (std::size_t i = 0; i < count; ++i) {
      while (high[i] * law.side + low[i] >= law.width) shuffle(i, i + 1);
      columns[done + i] = high[i] * (law.pairs ? std::uint64_t{1} << 32 : law.side) + low[i];
    }
  }
}

}  // namespace

template <>
double portable_log_kernel<kIsa>(double value) {
  return log(splat(value))[0];
}

template <>
void edges_kernel<kIsa>(const RowLaw& law, Symbol first_head, std::size_t count, Edge* out) {
  for (std::size_t i = 0; i < count; i += kStep) {
    const Words rows = derive(splat(law.key), lane_numbers<Words>() + (first_head + i));
    walk_edges(law, rows, law.blocks, [&](int j, Doubles above, Doubles below) {
      for (std::size_t lane = 0; lane < std::min(kStep, count - i); ++lane) {
        out[(i + lane) * (law.blocks + 1) + j] = {above[lane], below[lane]};
      }
    });
  }
}

template <>
void ranked_kernel<kIsa>(const RowLaw& law, Symbol head, const Edge* edges, std::uint64_t first_rank,
                         std::span<double> log_weights) {
  const std::uint64_t row = derive(law.key, head);
  Batch<double> tails;
  Batch<std::uint64_t> bits;
  for (std::size_t done = 0; done < log_weights.size(); done += kBatch) {
    const std::size_t count = std::min(kBatch, log_weights.size() - done);
    const std::uint64_t first = first_rank + done;
    hash_loop(count, [&bits, row, first](auto at) {
      at.write(bits.at, place_bits(at.all(row), at.number() + first));
    });
    for (std::size_t i = 0; i < count; i += kStep) {
      const Words wanted = lane_numbers<Words>() + (first + i);
      const Words rank = wanted > law.width ? splat(law.width) : wanted;
      const Doubles place = place_of(rank, bits.vector(i));
      Doubles tail{};
      for (int j = std::bit_width(rank[0]) - 1; rank[kStep - 1] >> j; ++j) {
        const EdgePair pair{splat(edges[j].above), splat(edges[j].below), splat(edges[j + 1].above),
                            splat(edges[j + 1].below)};
        tail = rank >> j == 1 ? tail_at(pair, place) : tail;
      }
      tails.set(i, tail);
    }
    write_log_weights(law, tails, count, &log_weights[done]);
  }
}

template <>
void columns_kernel<kIsa>(const RowLaw& law, Symbol head, std::uint64_t first_rank,
                          std::span<std::uint64_t> columns) {
  const Words row = derive(splat(law.key), head);
  if (columns.size() >= 8 * law.side) return write_many_columns(law, row, first_rank - 1, columns);
  Batch<std::uint64_t> rows, values;
  Permutation<true> permutation;
  for (std::size_t done = 0; done < columns.size(); done += kBatch) {
    const std::size_t count = std::min(kBatch, columns.size() - done);
    for (std::size_t i = 0; i < count; i += kStep) {
      const Words wanted = lane_numbers<Words>() + (first_rank + done + i);
      rows.set(i, row);
      values.set(i, (wanted > law.width ? splat(law.width) : wanted) - 1);
    }
    permutation.apply(law, rows, values, count);
    std::copy_n(values.at, count, &columns[done]);
  }
}

template <>
void edge_weights_kernel<kIsa>(const RowLaw& law, std::span<const Edge> edges, double* out) {
  Batch<double> tails;
  for (std::size_t done = 0; done < edges.size(); done += kBatch) {
    const std::size_t count = std::min(kBatch, edges.size() - done);
    for (std::size_t i = 0; i < count; ++i) {
      const Edge& edge = edges[done + i];
      tails[i] = edge.above <= edge.below ? edge.above : -std::max(edge.below, 1e-300);
    }
    write_log_weights(law, tails, count, out + done);
  }
}

template <>
void look_up_kernel<kIsa>(const RowLaw& law, const Symbol* heads, const Symbol* lefts, const Symbol* rights,
                          std::span<double> out) {
  Batch<double> tails;
  Batch<std::uint64_t> rows, values, blocks;
  Permutation<false> permutation;
  for (std::size_t done = 0; done < out.size(); done += kBatch) {
    const std::size_t count = std::min(kBatch, out.size() - done);
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint64_t left = lefts[done + i];
      rows[i] = derive(law.key, heads[done + i]);
      values[i] = law.pairs ? left << 32 | (rights ? rights[done + i] : 0) : left;
    }
    permutation.apply(law, rows, values, count);
    for (std::size_t i = 0; i < count; ++i) blocks[i] = std::bit_width(values[i] + 1) - 1;
    for (std::size_t i = 0; i < count; i += kStep) {
      const Words row = rows.vector(i);
      tails.set(i,
                tail_at(edges_around(law, row, blocks.vector(i)), place_in_block(row, values.vector(i) + 1)));
    }
    write_log_weights(law, tails, count, &out[done]);
  }
}

}  // namespace randlang
RANDLANG_KERNELS_END
