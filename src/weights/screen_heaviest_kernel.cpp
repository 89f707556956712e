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
      Ints any{};
      visit_outcomes(rows, heads + done, keys + done, size,
                     [&, pairs = rows.law.pairs](std::size_t i, Ints outcomes) {
                       outcomes_.set(i, outcomes);
                       write_outcomes(pairs, outcomes, done + i, out);
                       any |= outcomes;
                     });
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
    // Copies out the nodes with a flag, and returns their number.
    const auto take = [&](std::uint32_t flag, std::uint64_t* tags, std::uint64_t* own_keys,
                          std::uint64_t* blocks) {
      const std::span nodes =
          chosen_.where(count, [&](std::size_t i) { return outcomes_.vector(i) >> 30 == flag >> 30; });
      for (std::size_t k = 0; const std::size_t i : nodes) {
        tags[k] = tag_of(i);
        own_keys[k] = keys[i];
        blocks[k++] = outcomes_[i] % 64;
      }
      return nodes.size();
    };
    const std::size_t sure = take(HeaviestRows::kSureBlock, tags_.at, keys_.at, blocks_.at);
    hash_loop(sure, [this, draw = RankDraw(rows_->law)](auto at) {
      at.write(ranks_.at, draw(at.read(blocks_.at), at.read(keys_.at)));
    });
    settle(tags_.at, ranks_.at, sure, [](std::size_t /*i*/) { return ~0U; });
    waiting_ += take(HeaviestRows::kDoubtfulBlock, &trials_.tag[waiting_], &trials_.key[waiting_],
                     &trials_.block[waiting_]);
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
    settle(trials_.tag.at, trials_.rank.at, count, [this](std::size_t i) { return trials_.accepted(i); });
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

  // Turns ranks into columns, now or later. chosen(i) is the mask of those that count from i on.
  template <class Mask>
  void settle(const std::uint64_t* tags, const std::uint64_t* ranks, std::size_t count, const Mask& chosen) {
    const std::uint64_t held = rows_->ranks->ranks();
    const std::uint32_t* const table = table_;
    std::uint64_t* end = entries_.at;
    for (std::size_t i = 0; i < count; i += kStep) {
      const Words tag = load(tags + i), rank = load(ranks + i);
      const unsigned mask = chosen(i) & live_lanes(i, count), inside = mask & mask_of(rank <= held);
      end = store_packed(end, (tag >> 32 << 32) + multiply_halves(tag, splat(held)) + rank - 1, inside);
      settled_.add(tag, rank, table ? mask & ~inside : mask);
    }
    const std::size_t inside = end - entries_.at;
    if (!table) {
      misses_ += inside;
      return;
    }
    for (std::size_t k = 0; k < inside; k += kInts) found_.set(k, load_alternate<0>(&entries_[k]));
    gather(table, found_.at, inside, found_.at);
    const bool pairs = rows_->law.pairs;
    for (std::size_t k = 0; k < inside; ++k) write_outcome(pairs, found_[k], entries_[k] >> 32, out_);
  }

  const HeaviestRows* rows_ = nullptr;
  const std::uint32_t* table_ = nullptr;
  Symbol* out_ = nullptr;
  std::size_t waiting_ = 0, misses_ = 0;
  Batch<std::uint32_t> heads_, outcomes_;
  Batch<std::uint64_t> tags_, keys_, blocks_, ranks_;  // of the sure blocks
  Chosen chosen_;
  RoughTrials trials_;
  Many<float> near_, far_;
  Many<std::uint64_t> entries_;  // a node above its place in the table of ranks
  Many<std::uint32_t> found_;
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
