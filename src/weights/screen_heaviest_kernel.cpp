#include <algorithm>

#include "weights/rough_trials.hpp"
#include "weights/row_sampler.hpp"
#include "weights/slot_picks.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang {
namespace {

// Nodes that draw a block queue up, so that their trials run in long loops.
class HeaviestScreen {
 public:
  void run(const HeaviestRows& rows, const Symbol* heads, const std::uint64_t* keys, std::size_t count,
           Symbol* out) {
    rows_ = &rows;
    out_ = out;
    table_ = rows.ranks->outcomes();
    misses_ = 0;
    settled_.start(rows.law, out);
    close_calls_.start(rows, out);
    for (std::size_t done = 0; done < count; done += kBatch) {
      const std::size_t size = std::min(kBatch, count - done);
      draw_outcomes(rows, heads + done, keys + done, size, outcomes_.at);
      Ints any{};
      for (std::size_t i = 0; i < size; i += kInts) {
        write_outcomes(rows.law.pairs, outcomes_.vector(i), done + i, out);
        any |= outcomes_.vector(i);
      }
      if (mask_of(any >= HeaviestRows::kSureBlock) == 0) continue;
      enter_blocks(size, keys + done, [=](std::size_t i) { return (done + i) << 32 | heads[done + i]; });
      while (waiting_ >= kBatch) run_trials();
    }
    while (waiting_ > 0) run_trials();
    settled_.write();
    close_calls_.draw();
    rows.ranks->count_misses(misses_);
  }

 private:
  // Takes the nodes whose `outcomes_` are blocks. `keys` and `tag_of` may read the trials from `waiting_` on.
  template <class TagOf>
  void enter_blocks(std::size_t count, const std::uint64_t* keys, const TagOf& tag_of) {
    const auto flagged = [&](std::uint32_t flag) {
      return chosen_.where(count, [&](std::size_t i) { return outcomes_.vector(i) >> 30 == flag >> 30; });
    };
    const std::span sure = flagged(HeaviestRows::kSureBlock);
    const RankDraw draw(rows_->law);
    for (const std::uint64_t i : sure) {
      sure_tags_[i] = tag_of(i);
      sure_ranks_[i] = draw(std::uint64_t{outcomes_[i] % 64}, keys[i]);
    }
    settle(sure_tags_.at, sure_ranks_.at, sure);

    std::size_t next = waiting_;
    for (const std::uint64_t i : flagged(HeaviestRows::kDoubtfulBlock)) {
      trials_.tag[next] = tag_of(i);
      trials_.key[next] = keys[i];
      trials_.block[next++] = outcomes_[i] % 64;
    }
    waiting_ = next;
  }

  // Runs the waiting trials. The nodes that fail draw from their tables again.
  void run_trials() {
    const RowLaw& law = rows_->law;
    const std::size_t count = std::exchange(waiting_, 0), spelled = rows_->spelled_blocks,
                      others = law.blocks - spelled;
    const HeaviestRows::Block* const blocks = rows_->blocks.data();
    const double per_sigma = 1 / law.sigma;
    for (std::size_t i = 0; i < count; ++i) {
      const auto& block = blocks[(trials_.tag[i] & 0xFFFFFFFF) * others + trials_.block[i] - spelled];
      near_[i] = static_cast<float>(block.near);
      far_[i] = static_cast<float>(block.far);
      trials_.envelope[i] = static_cast<float>(block.log_weight * per_sigma);
      trials_.floor[i] = static_cast<float>(block.floor);
      trials_.doubt[i] = static_cast<float>(1 - block.floor);
    }
    hash_loop(count, [&](auto at) { at.write(trials_.row.at, row_keys(law, at.read(trials_.tag.at))); });
    trials_.run(law, count);
    trials_.judge({near_, far_}, {near_, far_}, count);
    settle(trials_.tag.at, trials_.rank.at, trials_.accepted(count));
    close_calls_.add(trials_, count);

    const std::size_t rejected = trials_.retry(count);
    for (std::size_t done = 0; done < rejected; done += kBatch) {
      const std::size_t size = std::min(kBatch, rejected - done);
      const std::uint64_t* const tags = &trials_.tag[done];
      for (std::size_t i = 0; i < size; i += kInts) heads_.set(i, load_alternate<0>(tags + i));
      draw_outcomes(*rows_, heads_.at, &trials_.key[done], size, outcomes_.at);
      for (std::size_t i = 0; i < size; ++i) write_outcome(law.pairs, outcomes_[i], tags[i] >> 32, out_);
      enter_blocks(size, &trials_.key[done], [tags](std::size_t i) { return tags[i]; });
    }
  }

  // Turns the chosen ranks into columns, now or later.
  void settle(const std::uint64_t* tags, const std::uint64_t* ranks, std::span<const std::uint32_t> chosen) {
    const std::uint64_t held = rows_->ranks->ranks();
    if (!table_) {
      misses_ += std::ranges::count_if(chosen, [&](std::uint32_t i) { return ranks[i] <= held; });
      return settled_.add(tags, ranks, chosen);
    }
    std::size_t inside = 0, outside = 0;
    for (const std::uint32_t i : chosen) {
      const std::uint64_t tag = tags[i], rank = ranks[i];
      nodes_[inside] = tag >> 32;
      entries_[inside] = static_cast<std::uint32_t>(tag * held + rank - 1);
      unheld_[outside] = i;
      inside += rank <= held;
      outside += rank > held;
    }
    gather(table_, entries_.at, inside, entries_.at);
    const bool pairs = rows_->law.pairs;
    for (std::size_t k = 0; k < inside; ++k) write_outcome(pairs, entries_[k], nodes_[k], out_);
    settled_.add(tags, ranks, {unheld_.at, outside});
  }

  const HeaviestRows* rows_ = nullptr;
  const std::uint32_t* table_ = nullptr;
  Symbol* out_ = nullptr;
  std::size_t waiting_ = 0, misses_ = 0;
  Batch<std::uint32_t> heads_, outcomes_;
  Batch<std::uint64_t> sure_tags_, sure_ranks_;
  Chosen chosen_;
  RoughTrials trials_;
  Many<float> near_, far_;
  Many<std::uint32_t> nodes_, entries_, unheld_;
  Settled settled_;
  CloseCalls<HeaviestRows, draw_heaviest_kernel<kIsa>> close_calls_;
};

}  // namespace

template <>
void screen_heaviest_kernel<kIsa>(const HeaviestRows& rows, const Symbol* heads, const std::uint64_t* keys,
                                  std::size_t count, Symbol* out) {
  if (!can_screen(rows.law)) return draw_heaviest_kernel<kIsa>(rows, heads, keys, count, out);
  thread_scratch<HeaviestScreen>().run(rows, heads, keys, count, out);
}

}  // namespace randlang
RANDLANG_KERNELS_END
