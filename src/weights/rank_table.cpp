#include "weights/rank_table.hpp"

#include <algorithm>

#include "randlang/numeric/parallel.hpp"
#include "weights/random_rows.hpp"
#include "weights/row_sampler.hpp"

namespace randlang {

RankTable::RankTable(const RowLaw& law, Symbol heads, int blocks)
    : law_(law),
      heads_(heads),
      ranks_(std::min({law.width, kMostEntries / heads, std::uint64_t{1} << blocks})) {}

void RankTable::count_misses(std::uint64_t draws) {
  const std::uint64_t entries = heads_ * ranks_, due = (entries + 1) / 2;
  if (draws == 0) return;
  // One thread passes each multiple, so a table that was interrupted or did not fit is tried again later.
  const std::uint64_t before = misses_.fetch_add(draws, std::memory_order_relaxed);
  if (before / due == (before + draws) / due) return;
  // The corpus has the first claim on memory.
  if (8.0 * sizeof(std::uint32_t) * entries < available_memory()) outcomes_.get([this] { return make(); });
}

Buffer<std::uint32_t> RankTable::make() const {
  Buffer<std::uint32_t> outcomes(heads_ * ranks_);
  Buffer<std::uint64_t> columns(std::min<std::uint64_t>(ranks_, 1 << 16));
  for (Symbol head = 0; head < heads_; ++head) {
    for (std::uint64_t done = 0; done < ranks_; done += columns.size()) {
      poll_interrupt();
      const std::span part(columns.data(), std::min<std::size_t>(columns.size(), ranks_ - done));
      RANDLANG_DISPATCH(columns_kernel)(law_, head, done + 1, part);
      std::ranges::transform(part, &outcomes[head * ranks_ + done], HeaviestRows::outcome_of);
    }
  }
  return outcomes;
}

}  // namespace randlang
