#include <algorithm>

#include "weights/rough_edges.hpp"
#include "weights/row_sampler.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang {
namespace {

constexpr int kOwnEdges = RowLaw::kGroup, kOwnBlocks = BoundedRows::kMaxOwnBlocks;

std::size_t shared_block(const BoundedRows& rows, std::uint64_t bits) {
  const std::size_t block = rows.guide[bits >> (64 - BoundedRows::kGuideBits)];
  if (block != BoundedRows::kMixed) [[likely]]
    return block;
  return rows.own_blocks +
         (std::ranges::lower_bound(rows.shared_sums, uniform(splat(bits))[0]) - rows.shared_sums.begin());
}

// Nodes go kMany at a time. Each round runs one trial for all that are left.
class BoundedScreen {
 public:
  BoundedScreen() { std::ranges::fill(trials_.doubt.at, 1.0F); }

  void run(const BoundedRows& rows, const Symbol* heads, const std::uint64_t* keys, std::size_t count,
           Symbol* out) {
    const RowLaw& law = rows.law;
    settled_.start(law, out);
    close_calls_.start(rows, out);
    for (std::size_t done = 0; done < count; done += kMany) {
      std::size_t size = std::min(kMany, count - done);
      for (std::size_t i = 0; i < size; i += kStep) trials_.tag.set(i, tags_of(done + i, heads));
      std::copy_n(keys + done, size, trials_.key.at);
      hash_loop(size, [&](auto at) { at.write(rows_.at, row_keys(law, at.read(trials_.tag.at))); });
      if (rows.own_blocks > 0) weigh_own_blocks(rows, size);
      while (size > 0) {
        propose_blocks(rows, size);
        trials_.run(law, size);
        trials_.judge({near_, far_}, {near_most_, far_most_}, size);
        if (const std::span open = trials_.close(size); !open.empty()) {
          find_edges(rows, open);
          trials_.judge({near_, far_}, {near_most_, far_most_}, size);
          close_calls_.add(trials_, size);
        }
        for (std::size_t i = 0; i < size; i += kStep)
          settled_.add(trials_.tag.vector(i), trials_.rank.vector(i),
                       trials_.accepted(i) & live_lanes(i, size));
        size = trials_.retry(size);
      }
    }
    settled_.write();
    close_calls_.draw();
  }

 private:
  std::size_t node_of(std::size_t trial) const { return (trials_.tag[trial] >> 32) % kMany; }

  void weigh_own_blocks(const BoundedRows& rows, std::size_t count) {
    edges_.draw_group(rows.law, 0, rows_.at, nullptr, count, above_);
    for (int j = 0; j < kOwnEdges; ++j) {
      for (std::size_t i = 0; i < count; i += kInts) score_[j].set(i, rough_log(above_[j].vector(i)));
      for (std::size_t i = 0; i < count; i += kInts)
        score_[j].set(i, rough_upper_quantile(score_[j].vector(i)));
    }
    const auto sigma = static_cast<float>(rows.law.sigma),
               shared = static_cast<float>(rows.log_shared_mass / rows.law.sigma);
    for (std::size_t i = 0; i < count; i += kInts) {
      const auto over_top = [&](Floats score) {
        const Floats log_weight = (score - score_[0].vector(i)) * sigma,
                     raised = log_weight > -60.0F ? log_weight : splat(-60.0F);
        return rough_exp(raised < 60.0F ? raised : splat(60.0F));
      };
      Floats weight = splat(1.0F), sums[kOwnBlocks] = {weight};
      for (int j = 1; j < kOwnBlocks; ++j) {
        if (j < kOwnEdges) weight = over_top(score_[j].vector(i));
        sums[j] = multiply_add(weight, splat(static_cast<float>(1 << j)), sums[j - 1]);
      }
      const Floats unit = 0x1p30F / (sums[kOwnBlocks - 1] + over_top(splat(shared)));
      for (int j = 0; j < kOwnBlocks; ++j)
        share_[j].set(i, __builtin_convertvector(sums[j] * unit, SignedInts));
    }
  }

  void propose_blocks(const BoundedRows& rows, std::size_t count) {
    derive_each(trials_.key.at, kBlock, count, own_bits_.at);
    derive_each(own_bits_.at, 0, count, shared_bits_.at);
    // A weight is off by its score's error times sigma, and a share by half of that. This allows twice as
    // much.
    const double error = rows.law.sigma * (1.26 * RoughTrials::kEdgeError + 6e-6) + 2e-5;
    const auto margin = static_cast<std::int32_t>(0x1p30 * error);
    std::size_t owns = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t node = node_of(i), j = shared_block(rows, shared_bits_[i]);
      trials_.row[i] = rows_[node];
      trials_.block[i] = j;
      const BoundedRows::RoughBlock& block = rows.rough[j];
      trials_.envelope[i] = block.score;
      near_[i] = block.least;
      near_most_[i] = block.most;
      far_[i] = rows.rough[j + 1].least;
      far_most_[i] = rows.rough[j + 1].most;
      own_trials_[owns] = i;
      owns += static_cast<std::int32_t>(own_bits_[i] >> 34) - margin <= share_[kOwnBlocks - 1][node];
    }
    if (rows.own_blocks == 0) return;
    for (const std::uint32_t i : std::span(own_trials_.at, owns)) {
      const std::size_t node = node_of(i);
      const auto drawn = static_cast<std::int32_t>(own_bits_[i] >> 34), low = drawn - margin;
      std::size_t j = low > share_[3][node] ? 4 : 0;
      j += 2 * std::size_t{low > share_[j + 1][node]};
      j += low > share_[j][node];
      trials_.block[i] = j;
      // The block after the last known edge is bounded by that edge too.
      const std::size_t near = std::min<std::size_t>(j, kOwnEdges - 1),
                        far = std::min<std::size_t>(j + 1, kOwnEdges - 1);
      trials_.envelope[i] = drawn + margin < share_[j][node] ? score_[near][node] : NAN;
      near_[i] = std::max(above_[near][node], rows.rough[j].least);
      far_[i] = std::max(above_[far][node], rows.rough[j + 1].least);
      near_most_[i] = std::max(near_[i], j < kOwnEdges ? 0 : rows.rough[j].most);
      far_most_[i] = std::max(far_[i], j + 1 < kOwnEdges ? 0 : rows.rough[j + 1].most);
    }
  }

  // Replaces the bounds of these trials by their rows' edges, a group at a time.
  void find_edges(const BoundedRows& rows, std::span<const std::uint32_t> open) {
    std::size_t count = open.size();
    const bool own = rows.own_blocks > 0;
    for (std::size_t k = 0; k < count; ++k) {
      open_[k] = open[k];
      open_rows_[k] = trials_.row[open[k]];
      start_[k] = own ? above_[kOwnEdges - 1][node_of(open[k])] : 0;
    }
    const int blocks = rows.law.blocks;
    for (int first = own ? kOwnEdges : 0; count > 0; first += RowLaw::kGroup) {
      edges_.draw_group(rows.law, first, open_rows_.at, start_.at, count, group_);
      const int last = std::min(first + RowLaw::kGroup, blocks) - 1;
      std::size_t left = 0;
      for (std::size_t k = 0; k < count; ++k) {
        const std::uint32_t i = open_[k];
        const auto j = static_cast<int>(trials_.block[i]);
        // An edge of a later group is written again. Edge `blocks` is 1, as its bounds say.
        if (j >= first) near_[i] = near_most_[i] = group_[std::min(j, last) - first][k];
        if (j + 1 >= first && j + 1 < blocks)
          far_[i] = far_most_[i] = group_[std::min(j + 1, last) - first][k];
        open_[left] = i;
        open_rows_[left] = open_rows_[k];
        start_[left] = group_[last - first][k];
        left += std::min(j + 1, blocks - 1) > last;
      }
      count = left;
    }
  }

  // By node.
  Many<std::uint64_t> rows_;
  Many<float> above_[kOwnEdges], score_[kOwnEdges];
  Many<std::int32_t> share_[kOwnBlocks];  // of the blocks up to this one, out of 2^30
  // By trial.
  RoughTrials trials_;
  Many<std::uint64_t> own_bits_, shared_bits_;
  Many<float> near_, far_, near_most_, far_most_;
  Many<std::uint32_t> own_trials_;
  // By trial that the bounds leave open.
  Many<std::uint32_t> open_;
  Many<std::uint64_t> open_rows_;
  Many<float> start_, group_[RowLaw::kGroup];

  RoughEdges edges_;
  Settled settled_;
  CloseCalls<BoundedRows, draw_bounded_kernel<kIsa>> close_calls_;
};

}  // namespace

template <>
void screen_bounded_kernel<kIsa>(const BoundedRows& rows, const Symbol* heads, const std::uint64_t* keys,
                                 std::size_t count, Symbol* out) {
  // In a narrow row the own edges may pass the median, where rough_upper_quantile ends.
  const bool wide = rows.law.blocks > kOwnBlocks && rows.most[kOwnEdges - 1] < 0.5;
  if (!can_screen(rows.law) || !wide) return draw_bounded_kernel<kIsa>(rows, heads, keys, count, out);
  thread_scratch<BoundedScreen>().run(rows, heads, keys, count, out);
}

}  // namespace randlang
RANDLANG_KERNELS_END
