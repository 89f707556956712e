#pragma once

// The symbols that are due after each prefix, and the rows that they give. next_token.cpp has the method.

#include "inference/cuda/inside.cuh"

namespace randlang::inference::cuda {

inline constexpr Slot kNoSlot = ~Slot{0};

/// The slot of what is due at a position, or at the subtree with that number and height.
__device__ inline Slot due(const BatchView& batch, std::uint32_t owner, std::size_t position,
                           int height = 0) {
  const Member& member = batch.members[owner];
  return batch.root + 1 +
         (batch.tree > 0 ? Plan::subtree(member, height, position) : member.first_leaf + owner + position);
}

/// Applies a descent to slot `left` of each cell.
template <class T>
void descend_run(ChartView<T> chart, Level level, const CardMatrix<T, T>& map, T* scratch) {
  each<kWarp>(level.count, [=, matrix = map.values.data(), power = map.power,
                            floor = map.floor] __device__(std::size_t index) {
    const Cell cell = level.cells[index];
    const T* const parents = chart.at(cell.left);
    const auto entry = [&](int child) {
      T sum = 0;
#pragma unroll 8
      for (int a = 0; a < chart.N; ++a) sum += parents[a] * matrix[a * chart.width + child];
      return sum;
    };
    chart.settle(cell, entry, scratch + index * chart.width, chart.powers[cell.left] + power, floor);
  });
}

/// The level of the cells make(0), make(1), ...
template <class Make>
Level listed(const CardBatch& batch, std::size_t count, std::size_t splits, const Make& make) {
  each<1>(count, [=, cells = batch.cells()] __device__(std::size_t i) { cells[i] = make(i); });
  return {batch.cells(), count, splits};
}

template <class T>
void descend(CardChart<T>& chart, Level level, std::size_t map) {
  chart.each_run(level, 0, [&](Level part) {
    descend_run(chart.view, part, chart.tables.descent(map), chart.results.data());
  });
}

template <class T>
void walk_charts(CardChart<T>& chart) {
  const BatchView batch = chart.batch.view;
  for (std::size_t j = 0; j <= chart.batch.longest(); ++j) {
    const std::size_t count = chart.batch.reaching(j);
    const auto right_child = [=] __device__(std::uint32_t owner) {
      return due_cell(due(batch, owner, j), Plan::ending_at(batch.members[owner], j), due(batch, owner, 0), j,
                      owner);
    };
    const auto left_children = [=] __device__(std::uint32_t owner) {
      return due_cell(due(batch, owner, j), j > 0 ? due(batch, owner, j) : batch.root, 0, 0, owner);
    };
    if (j > 0) chart.combine(listed(chart.batch, count, j, right_child), chart.tables.rules(0, true), 0);
    descend(chart, listed(chart.batch, count, 0, left_children), 0);
  }
}

template <class T>
void walk_trees(CardChart<T>& chart) {
  const BatchView batch = chart.batch.view;
  const std::size_t last = std::min(chart.batch.longest(), batch.tree - 1);
  for (int height = batch.depth - 1; height >= 0; --height) {
    for (const int side : {0, 1}) {
      const std::size_t count = ((last >> height) + 2 - side) / 2;
      const auto child = [=] __device__(std::size_t index) {
        const std::uint32_t owner = index / count, i = index % count * 2 + side;
        const Slot slot = due(batch, owner, i, height);
        const Slot parent = height + 1 == batch.depth ? batch.root : due(batch, owner, i / 2, height + 1);
        if (side == 0) return due_cell(slot, parent, 0, 0, owner);
        return due_cell(slot, Plan::subtree(batch.members[owner], height, i - 1), parent, 1, owner);
      };
      const Level level = listed(chart.batch, count * batch.size, side, child);
      side == 0 ? descend(chart, level, height)
                : chart.combine(level, chart.tables.rules(chart.tables.model.layer(2 << height), true), 0);
    }
  }
}

/// The slots that `walk` needs.
inline std::size_t due_slots(const CardBatch& batch) {
  return batch.view.tree > 0 ? batch.slots : batch.leaves + batch.members.size();
}

/// Finds what is due at every position.
template <class T>
void walk(CardChart<T>& chart) {
  chart.batch.view.tree > 0 ? walk_trees(chart) : walk_charts(chart);
}

/// What can follow the first `position` words of a member.
struct Row {
  __device__ Row(const BatchView& batch, std::size_t row) : owner(batch.find(row, &Member::first_row)) {
    const Member& member = batch.members[owner];
    position = row - member.first_row;
    table_row = member.table_row + position;
    const bool read = position <= member.known, full = batch.tree > 0 && position == batch.tree;
    words = !read || full ? kNoSlot : batch.tree == 1 ? batch.root : due(batch, owner, position);
    end = read && (batch.tree > 0 ? full : position > 0) ? batch.cell(owner, 0, position).as_left : kNoSlot;
  }

  std::uint32_t owner, position;
  std::size_t table_row;
  Slot words, end;  ///< the symbols that are due, and the span of all words so far
};

template <class T>
__device__ double log_ending(const ChartView<T>& chart, const BatchView& batch, const Row& row) {
  return row.end == kNoSlot ? -kInfinity : chart.weigh(batch.root, row.end, row.owner);
}

inline Array<Row> list_rows(const CardBatch& batch, bool in_table) {
  Array<Row> rows(batch.rows);
  each<1>(rows.size(), [=, view = batch.view, out = rows.data()] __device__(std::size_t i) {
    Row row(view, i);
    if (!in_table) row.table_row = i;
    out[i] = row;
  });
  return rows;
}

/// For each row of the batch, the log weight of the sentences that agree with its own up to and with its
/// token.
template <class T>
Buffer<double> log_prefixes(const CardChart<T>& walked) {
  const Array<Row> rows = list_rows(walked.batch, false);
  const Array<double> logs(rows.size());
  each<kWarp>(rows.size(), [chart = walked.view, batch = walked.batch.view, all = rows.data(),
                            out = logs.data()] __device__(std::size_t i) {
    const Row row = all[i];
    const Member& member = batch.members[row.owner];
    double log = -kInfinity;
    if (row.position < member.known)
      log = chart.weigh(row.words, batch.cell(row.owner, row.position, 1).as_left, row.owner);
    if (row.position + 1 == member.rows) log = log_ending(chart, batch, row);
    if (lane() == 0) out[i] = log;
  });
  return logs.download();
}

// Writes the weight of each word, on the scale of the row's due vector and the emission matrix.
template <class T>
void weigh_words(const CardChart<T>& walked, const Array<Row>& rows, double* table) {
  const auto& emission = walked.tables.emission();
  const ChartView<T> chart = walked.view;
  const T *const matrix = emission.matrix.values.data(), *const floors = emission.floors.data();
  const double* const factors = emission.factors.data();
  const Row* const all = rows.data();
  const std::size_t count = rows.size(), stride = walked.tables.word_width, across = stride / (2 * kSide);
  const std::size_t words = walked.tables.model.words;
  each<kWarp>(parts(count, 2 * kSide) * across, [=] __device__(std::size_t warp) {
    const std::size_t first = warp / across * 2 * kSide, word = warp % across * 2 * kSide;
    Sums<T, 2, 2> sums;
    for (int a = 0; a < chart.width; a += kSide) {
      const auto dues = [&](int i) {
        Tile<T> tile{};
#pragma unroll
        for (int j = 0; j < 2; ++j) {
          const std::size_t row = first + i + own_row() + j;
          if (row < count && all[row].words != kNoSlot)
            tile.rows[j] = four(chart.at(all[row].words) + a + own_column());
        }
        return split(tile);
      };
      sums.add(dues,
               [&](int j) { return split(load_turned(matrix + a * stride + word + j, stride, kSide)); });
    }
    sums.each(min(count - first, std::size_t{2 * kSide}), 2 * kSide,
              [&](int i, int column, const Four<T>& sum) {
                const Row row = all[first + i];
                const bool possible = row.words != kNoSlot && !is_nothing(chart.powers[row.words]);
#pragma unroll
                for (int j = 0; j < 4; ++j) {
                  const std::size_t own = word + column + j;
                  if (own >= words) continue;
                  if (possible && sum.at[j] < floors[own]) chart.doubts[row.owner] = 1;
                  table[row.table_row * (words + 1) + own] = sum.at[j] * factors[own];
                }
              });
  });
}

/// Writes next-token rows: at their places in the whole table, or else end to end. The first row of a
/// sentence sums to e^log_mass.
template <class T>
void write_rows(const CardChart<T>& walked, double log_mass, bool logs, double* table, bool in_table) {
  const Array<Row> rows = list_rows(walked.batch, in_table);
  weigh_words(walked, rows, table);
  const ChartView<T> chart = walked.view;
  const BatchView batch = walked.batch.view;
  const std::size_t words = walked.tables.model.words;
  const int power = walked.tables.emission().matrix.power;
  each<kWarp>(rows.size(), [=, all = rows.data()] __device__(std::size_t i) {
    const Row row = all[i];
    double* const own = table + row.table_row * (words + 1);
    double sum = 0;
    for (std::size_t word = lane(); word < words; word += kWarp) sum += own[word];
    sum = warp_sum(sum);
    const double going_on = log(sum);
    const double end =
        log_ending(chart, batch, row) - (sum > 0 ? (chart.powers[row.words] + power) * kLogFour : 0);
    // The larger weight is taken out first, since it may be a log of millions.
    const double top = max(going_on, end);
    const bool possible = top > -kInfinity;
    const double rest =
        possible ? (row.position == 0 ? log_mass : 0) - log1p(exp(min(going_on, end) - top)) : 0;
    const double shift = sum > 0 ? rest - top : 0, root = exp(shift / 2);
    for (std::size_t word = lane(); word < words; word += kWarp) {
      own[word] = logs ? log(own[word]) + shift : own[word] * root * root;
    }
    const double log_end = possible ? end - top + rest : -kInfinity;
    if (lane() == 0) own[words] = logs ? log_end : exp(log_end);
  });
}

}  // namespace randlang::inference::cuda
