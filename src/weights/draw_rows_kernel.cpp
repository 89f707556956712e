#include <algorithm>

#include "weights/row_rejection.hpp"
#include "weights/row_sampler.hpp"
#include "weights/slot_picks.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang {
namespace {

void draw(const WholeRows& rows, bool pairs, const Symbol* heads, const std::uint64_t* keys,
          std::size_t count, Symbol* out) {
  const Symbol rights = rows.rights;
  const float reciprocal = 1.0F / static_cast<float>(rights);
  for (std::size_t done = 0; done < count; done += kBatch) {
    pick(rows.table, heads + done, keys + done, std::min(kBatch, count - done),
         [=](std::size_t i, Ints columns) {
           if (!pairs) return store(out + done + i, columns);
           // This quotient is exact for columns below 2^21, and the limit on slots keeps them there.
           const auto column = reinterpret_cast<Vec<std::int32_t>>(columns);
           const Floats quotient = (__builtin_convertvector(column, Floats) + 0.5F) * reciprocal;
           const auto left = reinterpret_cast<Ints>(__builtin_convertvector(quotient, Vec<std::int32_t>));
           store_interleaved(out + 2 * (done + i), left, columns - left * rights);
         });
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
      draw_outcomes(rows, heads + done, keys + done, size, outcomes);
      for (std::size_t i = 0; i < size; i += kInts) {
        const Ints outcome = load(outcomes + i);
        write_outcomes(rows.law.pairs, outcome, done + i, out);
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
  [[gnu::always_inline]] void enter_blocks(Words tags, Words keys, Words outcomes, unsigned live) {
    const unsigned doubtful = live & mask_of(outcomes >= HeaviestRows::kDoubtfulBlock);
    const unsigned sure = live & ~doubtful & mask_of(outcomes >= HeaviestRows::kSureBlock);
    const Words block = outcomes % 64;
    settled_.add(tags, RankDraw(rows_->law)(block, keys), sure);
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
    draw_outcomes(*rows_, heads, trials_.key.at, rejected, outcomes);
    for (std::size_t i = 0; i < rejected; ++i)
      write_outcome(law.pairs, outcomes[i], trials_.tag[i] >> 32, out_);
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
void draw_heaviest_kernel<kIsa>(const HeaviestRows& rows, const Symbol* heads, const std::uint64_t* keys,
                                std::size_t count, Symbol* out) {
  thread_scratch<HeaviestDraw>().run(rows, heads, keys, count, out);
}

template <>
void draw_rows_kernel<kIsa>(const RowSampler& rows, const Symbol* heads, const std::uint64_t* keys,
                            std::size_t count, Symbol* out) {
  if (const auto* whole = std::get_if<WholeRows>(&rows.method)) {
    draw(*whole, rows.pairs, heads, keys, count, out);
  } else if (const auto* heaviest = std::get_if<HeaviestRows>(&rows.method)) {
    screen_heaviest_kernel<kIsa>(*heaviest, heads, keys, count, out);
  } else {
    screen_bounded_kernel<kIsa>(std::get<BoundedRows>(rows.method), heads, keys, count, out);
  }
}

}  // namespace randlang
RANDLANG_KERNELS_END
