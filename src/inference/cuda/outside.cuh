#pragma once

// The outside pass and the counts, scaled as in dense_outside.hpp. A slot gets at most one term from a level,
// and every sum has a fixed order, so the same call gives the same bits.

#include "inference/cuda/inside.cuh"

namespace randlang::inference::cuda {

template <class T>
struct OutsideView {
  ChartView<T> chart;
  T* values;

  __device__ T* at(std::size_t slot) const { return values + slot * chart.width; }
  /// Joins the outside weights in a cell's two slots. An entry that is 0 gets none.
  __device__ T gather(const Cell& cell, int a) const {
    if (chart.at(cell.as_left)[a] == 0) return 0;
    return at(cell.as_left)[a] + (cell.as_right == cell.as_left ? 0 : at(cell.as_right)[a]);
  }
};

// Starts the members that are `wanted`, and writes the posterior of each root.
template <class T>
void seed(OutsideView<T> outside, BatchView batch, const std::uint8_t* wanted, T* shares) {
  each<kWarp>(batch.size, [=] __device__(std::size_t owner) {
    const ChartView<T>& chart = outside.chart;
    const Slot top = batch.cell(owner, 0, batch.members[owner].length).as_left;
    const double total = chart.dot(chart.at(batch.root), chart.at(top));
    for (int a = lane(); a < chart.width; a += kWarp) {
      const double weight = wanted[owner] && chart.at(top)[a] > 0 ? chart.at(batch.root)[a] / total : 0;
      outside.at(top)[a] = weight * two_to<double>(Range<T>::kOutside);
      shares[owner * chart.width + a] = outside.at(top)[a] * chart.at(top)[a];
    }
  });
}

// Writes the outside weights of the cells' heads, on the scale of their pairs times the rules.
template <class T>
void weigh_heads(OutsideView<T> outside, Level level, const int* tops, int power, T* heads) {
  each<kWarp>(level.count, [=] __device__(std::size_t index) {
    const Cell cell = level.cells[index];
    const int width = outside.chart.width, own = outside.chart.powers[cell.as_left];
    const T root = is_nothing(own) ? 0 : two_to<T>(tops[index] + power - own);
    for (int a = lane(); a < width; a += kWarp)
      heads[index * width + a] = outside.gather(cell, a) * root * root;
  });
}

// gradient[group][a][b c] += Σ heads[cell][a] pairs[cell][b c], over each group's cells.
template <class T>
void add_gradient(int width, int cells, const T* heads, const T* pairs, int groups, double* gradient) {
  const std::size_t square = width * width, down = parts(width, kPatch), across = square / kPatch;
  const int size = parts(parts(cells, groups), kSide) * kSide;
  each<kWarp>(parts(cells, size) * down * across, [=] __device__(std::size_t warp) {
    const int a = warp % down * kPatch, pair = warp / down % across * kPatch, group = warp / down / across;
    const int last = min(cells, (group + 1) * size);
    Sums<T, 2, 2> sums;
    for (std::size_t k = group * size; k < last; k += kSide) {
      sums.add(
          [&](int i) {
            return split(load_turned(heads + k * width + a + i, width, a + i < width ? last - k : 0));
          },
          [&](int j) { return split(load_turned(pairs + k * square + pair + j, square, last - k)); });
    }
    double* const corner = gradient + (std::size_t{1} * group * width + a) * square + pair;
    sums.each(width - a, kPatch, [&](int row, int column, const Four<T>& sum) {
#pragma unroll
      for (int j = 0; j < 4; ++j) corner[row * square + column + j] += sum.at[j];
    });
  });
}

// The outside weights of the pairs: pairs[cell][b c] = Σ heads[cell][a] rules[b c][a].
template <class T>
void spread_rules(int width, int cells, const T* heads, const T* rules, T* pairs) {
  const std::size_t square = width * width, down = parts(cells, kPatch);
  each<kWarp>(down * (square / kPatch), [=] __device__(std::size_t warp) {
    const std::size_t first = warp % down * kPatch, pair = warp / down * kPatch;
    const int rows = cells - first;
    Sums<T, 2, 2> sums;
    for (int a = 0; a < width; a += kSide) {
      sums.add([&](int i) { return split(load(heads + (first + i) * width + a, width, rows - i)); },
               [&](int j) { return split(load(rules + (pair + j) * width + a, width, kSide)); });
    }
    sums.each(rows, kPatch, [&](int row, int column, const Four<T>& sum) {
      four(pairs + (first + row) * square + pair + column) = sum;
    });
  });
}

// Passes the outside weights of the pairs on to the children. A warp takes 16 splits of one side.
template <class T>
void spread_pairs(OutsideView<T> outside, Level level, const int* tops, const T* pairs) {
  const int width = outside.chart.width;
  const std::size_t across = parts(width, kPatch), down = parts(level.splits, kSide);
  each<kWarp>(level.count * down * across * 2, [=] __device__(std::size_t warp) {
    const ChartView<T>& chart = outside.chart;
    const bool to_left = warp % 2;
    const int symbol = warp / 2 % across * kPatch, k = warp / 2 / across % down * kSide;
    const std::size_t index = warp / 2 / across / down;
    const Cell cell = level.cells[index];
    const T* const own = pairs + index * width * width;
    const T roots[2] = {chart.split_root(cell, k + own_row(), tops[index]),
                        chart.split_root(cell, k + own_row() + 1, tops[index])};
    Sums<T, 1, 2> sums;
    for (int other = 0; other < width; other += kSide) {
      Tile<T> siblings =
          load(chart.at((to_left ? cell.right : cell.left) + k) + other, width, cell.splits - k);
#pragma unroll
      for (int i = 0; i < 8; ++i) {
        T& value = siblings.rows[i / 4].at[i % 4];
        value = value * roots[i / 4] * roots[i / 4];
      }
      sums.add([&](int) { return split(siblings); },
               [&](int j) {
                 const int rows = symbol + j < width ? kSide : 0;
                 return split(to_left ? load(own + (symbol + j) * width + other, width, rows)
                                      : load_turned(own + other * width + symbol + j, width, rows));
               });
    }
    sums.each(cell.splits - k, width - symbol, [&](int row, int column, Four<T> sum) {
      Four<T>& place = four(outside.at((to_left ? cell.left : cell.right) + k + row) + symbol + column);
      const Four<T> before = place;
#pragma unroll
      for (int j = 0; j < 4; ++j) sum.at[j] += before.at[j];
      place = sum;
    });
  });
}

// Writes the counts of one layer of rules, as (N, N, N).
template <class T>
void close_gradient(std::size_t N, std::size_t width, const T* rules, int groups, const double* gradient,
                    double* counts) {
  each<1>(N * N * N, [=] __device__(std::size_t i) {
    const std::size_t a = i / N / N, pair = i / N % N * width + i % N, square = width * width;
    double sum = 0;
    for (int group = 0; group < groups; ++group) sum += gradient[(group * width + a) * square + pair];
    const T rule = rules[pair * width + a];
    counts[i] = rule > 0 ? rule * sum * two_to<double>(-Range<T>::kOutside) : 0;
  });
}

// Writes the posterior of each leaf. Outside weights cannot lose much to underflow, but they can overflow,
// which shows in its sum.
template <class T>
void close_leaves(OutsideView<T> outside, Level level, const std::uint8_t* wanted, T* shares,
                  std::uint8_t* spoilt) {
  each<kWarp>(level.count, [=] __device__(std::size_t leaf) {
    const Cell cell = level.cells[leaf];
    const int width = outside.chart.width;
    double sum = 0;
    for (int a = lane(); a < width; a += kWarp) {
      sum += shares[leaf * width + a] = outside.gather(cell, a) * outside.chart.at(cell.as_left)[a];
    }
    if (!(abs(warp_sum(sum) * two_to<double>(-Range<T>::kOutside) - wanted[cell.owner]) <= 0.01)) *spoilt = 1;
  });
}

// Sums the rows of `shares` by word, as (N, words), and then those of the roots, as (N).
template <class T>
void count_words(const CardChart<T>& chart, const T* shares, double* counts) {
  const CardBatch& batch = chart.batch;
  const std::size_t N = chart.tables.N, width = chart.tables.width, words = chart.tables.model.words;
  const Groups<std::uint32_t> groups(words + 1, [&](const auto& add) {
    for (std::uint32_t row = 0; row < batch.leaves + batch.members.size(); ++row) {
      if (row >= batch.leaves || batch.words[row] < words)
        add(row < batch.leaves ? batch.words[row] : words, row);
    }
  });
  std::vector<std::uint32_t> starts{0};
  for (std::size_t word = 0; word <= words; ++word) starts.push_back(starts.back() + groups[word].size());
  const auto on_card = std::pair(Array<std::uint32_t>::of(starts), Array<std::uint32_t>::of(groups.items()));
  const std::uint32_t *const first = on_card.first.data(), *const rows = on_card.second.data();
  each<kWarp>((words + 1) * N, [=] __device__(std::size_t warp) {
    const std::size_t word = warp / N, a = warp % N;
    double sum = 0;
    for (std::uint32_t i = first[word] + lane(); i < first[word + 1]; i += kWarp)
      sum += shares[rows[i] * width + a];
    sum = warp_sum(sum) * two_to<double>(-Range<T>::kOutside);
    if (lane() == 0) counts[word < words ? a * words + word : N * words + a] = sum;
  });
}

/// The counts of the model's rules and then of its roots, over the members that are `wanted`. Empty if an
/// outside weight overflowed, which spoils the sums of the whole batch.
template <class T>
Buffer<double> expected_counts(CardChart<T>& chart, std::span<const std::uint8_t> wanted) {
  constexpr std::size_t kBusyWarps = 4096;
  const CardBatch& batch = chart.batch;
  const Model& model = chart.tables.model;
  const std::size_t N = model.symbols, width = chart.tables.width, cube = width * width * width;
  const int groups = std::min(parts(kBusyWarps * kPatch * kPatch, cube), parts(chart.run, kSide));
  const auto values = Array<T>::zeros(chart.values.size());
  const auto chosen = Array<std::uint8_t>::of(wanted), spoilt = Array<std::uint8_t>::zeros(1);
  const Array<T> shares((batch.leaves + batch.members.size()) * width);
  const auto counts = Array<double>::zeros(model.log_weights.size() + N);
  auto gradient = Array<double>::zeros(groups * cube);
  const OutsideView<T> outside{chart.view, values.data()};
  T *const heads = chart.results.data(), *const pairs = chart.pairs.data();

  seed(outside, batch.view, chosen.data(), shares.data() + batch.leaves * width);
  const std::vector<std::uint32_t> spans = batch.spans();
  for (auto span = spans.rbegin(); span != spans.rend(); ++span) {
    const std::size_t layer = model.layer(*span);
    const CardMatrix<T, T>& rules = chart.tables.square(layer);
    chart.each_run(batch.level(*span), Effort::kOutside, [&](Level part) {
      form_pairs(chart.view, part, width, reinterpret_cast<Four<T>*>(pairs), chart.tops.data());
      weigh_heads(outside, part, chart.tops.data(), rules.power, heads);
      add_gradient(width, part.count, heads, pairs, groups, gradient.data());
      spread_rules(width, part.count, heads, rules.values.data(), pairs);
      spread_pairs(outside, part, chart.tops.data(), pairs);
    });
    if (model.layers == 1 && *span > 2) continue;
    close_gradient(N, width, rules.values.data(), groups, gradient.data(), counts.data() + layer * N * N * N);
    gradient.clear();
  }
  close_leaves(outside, batch.level(1), chosen.data(), shares.data(), spoilt.data());
  count_words(chart, shares.data(), counts.data() + model.first_word_rule());

  Buffer<double> found = counts.download();
  double branchings = 0;
  for (std::size_t owner = 0; owner < wanted.size(); ++owner)
    branchings += wanted[owner] * (batch.members[owner].length - 1.0);
  const double sum = std::accumulate(found.begin(), found.begin() + model.first_word_rule(), 0.0);
  if (spoilt.download()[0] || !(std::abs(sum - branchings) <= 0.01 * branchings)) found.clear();
  return found;
}

}  // namespace randlang::inference::cuda
