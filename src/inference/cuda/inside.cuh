#pragma once

// The inside pass. For a run of cells, one kernel forms the pairs, one applies the rules, and one settles,
// unless fused.cuh can do all three.

#include "inference/cuda/fused.cuh"
#include "inference/cuda/pace.cuh"
#include "inference/cuda/product.cuh"

namespace randlang::inference::cuda {

template <class T>
void settle_products(ChartView<T> chart, Level level, T* results, const int* tops, int power, T floor) {
  each<kWarp>(level.count, [=] __device__(std::size_t index) {
    const Cell cell = level.cells[index];
    T* const own = results + index * chart.width;
    const auto entry = [&](int a) {
      T sum = 0;
      for (int part = 0; part < chart.width / kSide; ++part) sum += own[part * level.count * chart.width + a];
      return sum;
    };
    chart.settle(cell, entry, own, tops[index] + power, floor * cell.splits);
  });
}

// The last warp writes the root's law.
template <class T>
void fill_leaves(ChartView<T> chart, BatchView batch, Level level, const CardTables<T>& tables) {
  const T* const leaves = tables.leaves.data();
  const int* const powers = tables.leaf_powers.data();
  const Symbol root = tables.root;
  each<kWarp>(level.count + 1, [=] __device__(std::size_t leaf) {
    const bool last = leaf == level.count;
    const Symbol word = last ? root : batch.words[leaf];
    const Cell cell = last ? due_cell(batch.root, 0, 0, 0, 0) : level.cells[leaf];
    chart.keep(cell, leaves + std::size_t{word} * chart.width, 1, powers[word]);
  });
}

/// The chart of one batch, with its inside weights.
template <class T>
class CardChart {
 public:
  /// `due` more slots follow the batch's own. The pairs of a run of cells take about `pair_bytes`.
  CardChart(const CardTables<T>& tables, const CardBatch& batch, std::size_t due, bool upper,
            double pair_bytes, Pace& pace)
      : tables(tables),
        batch(batch),
        pace(pace),
        run(std::clamp<std::size_t>(pair_bytes / (sizeof(T) * tables.width * tables.width), 1,
                                    std::min<std::size_t>(batch.leaves + batch.members.size(), kLongestRun))),
        values((batch.slots + 1 + due) * tables.width),
        pairs(run * tables.width * tables.width),
        results(run * tables.width * (tables.width / kSide)),
        powers(batch.slots + 1 + due),
        tops(run),
        doubts(Array<std::uint8_t>::zeros(batch.members.size())),
        view{values.data(), powers.data(), doubts.data(), tables.N, tables.width, upper} {
    fill_leaves(view, batch.view, batch.level(1), tables);
    pace.step(batch.leaves, 0);
    for (const std::uint32_t span : batch.spans())
      combine(batch.level(span), tables.rules(tables.model.layer(span), false));
  }

  /// Calls visit(level) on runs of cells that fit in `pairs` and `results`. Each counts as `passes`.
  template <class Visit>
  void each_run(Level level, double passes, const Visit& visit) {
    const std::size_t size = parts(level.count, std::max<std::size_t>(parts(level.count, run), 1));
    for (std::size_t first = 0; first < level.count; first += size) {
      const Level part{level.cells + first, std::min(size, level.count - first), level.splits};
      visit(part);
      pace.step(passes * part.count, part.splits);
    }
  }

  /// Makes cells from their splits, by the rules or the turned rules.
  void combine(Level level, const typename CardTables<T>::Rules& rules, double passes = 1) {
    auto* const quads = reinterpret_cast<Quad<T>*>(pairs.data());
    each_run(level, passes, [&](Level part) {
      if (fuse(view, part, rules, tables.pair_rows)) return;
      form_pairs(view, part, tables.pair_rows, quads, tops.data());
      multiply<T>({quads, rules.values.data(), static_cast<int>(part.count), tables.width,
                   tables.pair_rows * tables.width / 4, results.data()});
      settle_products(view, part, results.data(), tops.data(), rules.power, rules.floor);
    });
  }

  static constexpr std::size_t kLongestRun = 1 << 20;

  const CardTables<T>& tables;
  const CardBatch& batch;
  Pace& pace;
  const std::size_t run;
  Array<T> values, pairs, results;
  Array<int> powers, tops;
  Array<std::uint8_t> doubts;
  ChartView<T> view;
};

/// The log weight of each member, which must have a whole tree.
template <class T>
Buffer<double> log_totals(const CardChart<T>& filled) {
  const Array<double> logs(filled.batch.members.size());
  each<kWarp>(logs.size(), [chart = filled.view, batch = filled.batch.view,
                            out = logs.data()] __device__(std::size_t owner) {
    const double log =
        chart.weigh(batch.root, batch.cell(owner, 0, batch.members[owner].length).as_left, owner);
    if (lane() == 0) out[owner] = log;
  });
  return logs.download();
}

}  // namespace randlang::inference::cuda
