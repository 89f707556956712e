#include <algorithm>

#include "weights/row_rejection.hpp"
#include "weights/row_sampler.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang {
namespace {

struct Scratch {
  Trials trials;
  Settled settled;
  // By node: its own edges, and the running sums of its blocks' masses.
  Batch<double> above[RowLaw::kGroup], log_weight[RowLaw::kGroup], mass[BoundedRows::kMaxOwnBlocks + 1];
  // By trial.
  Batch<double> drawn, near_most, far_most, least_weight, tails;
  Batch<std::uint64_t> unsure;
};

// Computes each node's first edges, and the masses of its blocks over its heaviest weight.
void weigh_own_blocks(const BoundedRows& rows, Scratch& own, std::size_t count) {
  const RowLaw& law = rows.law;
  const int edges = std::min(law.blocks, RowLaw::kGroup);
  for (std::size_t i = 0; i < count; i += kStep) {
    walk_edges(law, row_keys(law, own.trials.tag.vector(i)), 0, [&](int j, Doubles above, Doubles below) {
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
    own.mass[rows.own_blocks].set(i,
                                  rows.own_blocks < law.blocks ? sum + exp(rows.log_shared_mass - top) : sum);
  }
}

void propose_blocks(const BoundedRows& rows, Scratch& own, std::size_t count) {
  Trials& trials = own.trials;
  const int own_blocks = rows.own_blocks, known = std::min(own_blocks, RowLaw::kGroup);
  // First a shared block for every trial, by comparisons, which cost less than a search.
  for (std::size_t i = 0; i < count; i += kStep) {
    const Words key = derive(trials.key.vector(i), kBlock);
    const Doubles drawn = uniform(derive(key, 0));
    Words block = splat<std::uint64_t>(own_blocks);
    for (const double below : rows.shared_sums) block = drawn > below ? block + 1 : block;
    trials.block.set(i, block);
    own.drawn.set(i, uniform(key));
  }
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t node = trials.tag[i] >> 32;
    const double drawn = own.drawn[i] * own.mass[own_blocks][node];
    int j = 0;
    for (int k = 0; k < own_blocks; ++k) j += drawn > own.mass[k][node];
    j += (static_cast<int>(trials.block[i]) - j) * (j == own_blocks);
    // A head's own value or the shared one, without a branch.
    const auto either = [node](bool is_own, const Batch<double>* mine, int at, const double& shared) {
      const double* const sources[] = {&shared, &mine[std::min(at, RowLaw::kGroup - 1)][node]};
      return *sources[is_own];
    };
    trials.block[i] = j;
    trials.envelope[i] = either(j < own_blocks, own.log_weight, j, rows.log_weight[j]);
    trials.near[i] = either(j < known, own.above, j, rows.least[j]);
    own.near_most[i] = either(j < known, own.above, j, rows.most[j]);
    trials.far[i] = either(j + 1 < known, own.above, j + 1, rows.least[j + 1]);
    own.far_most[i] = either(j + 1 < known, own.above, j + 1, rows.most[j + 1]);
  }
}

// Where the bounds leave a trial open, replaces its upper bound by its true log weight.
void settle_doubts(const RowLaw& law, Scratch& own, std::size_t count) {
  Trials& trials = own.trials;
  trials.weigh(law, own.near_most, own.far_most, count, own.least_weight);
  std::size_t unsure = 0;
  for (std::size_t i = 0; i < count; i += kStep) {
    const Doubles bar = trials.bar.vector(i);
    const unsigned open = mask_of((trials.log_weight.vector(i) >= bar) & (own.least_weight.vector(i) < bar));
    unsure = store_packed(&own.unsure[unsure], lane_numbers<Words>() + i, open & live_lanes(i, count)) -
             own.unsure.at;
  }
  for (std::size_t k = 0; k < unsure; k += kStep) {
    Words tags{}, block{};
    Doubles place{};
    for (std::size_t lane = 0; lane < kStep; ++lane) {
      const std::size_t i = own.unsure[std::min(k + lane, unsure - 1)];
      tags[lane] = trials.tag[i];
      block[lane] = trials.block[i];
      place[lane] = trials.place[i];
    }
    own.tails.set(k, tail_at(edges_around(law, row_keys(law, tags), block), place));
  }
  normal_scores(own.tails.at, unsure, own.least_weight.at);
  for (std::size_t k = 0; k < unsure; ++k) trials.log_weight[own.unsure[k]] = law.sigma * own.least_weight[k];
}

}  // namespace

template <>
void draw_bounded_kernel<kIsa>(const BoundedRows& rows, const Symbol* heads, const std::uint64_t* keys,
                               std::size_t count, Symbol* out) {
  auto& own = thread_scratch<Scratch>();
  Trials& trials = own.trials;
  for (std::size_t done = 0; done < count; done += kBatch) {
    std::size_t size = std::min(kBatch, count - done);
    for (std::size_t i = 0; i < size; i += kStep) {
      trials.tag.set(i, tags_of(i, heads + done));
      trials.key.set(i, load(keys + done + i));
    }
    own.settled.start(rows.law, out + (rows.law.pairs ? 2 * done : done));
    if (rows.own_blocks > 0) weigh_own_blocks(rows, own, size);
    while (size > 0) {
      propose_blocks(rows, own, size);
      trials.run(rows.law, size);
      settle_doubts(rows.law, own, size);
      size = trials.conclude(size, own.settled);
    }
    own.settled.write();
  }
}

}  // namespace randlang
RANDLANG_KERNELS_END
