#pragma once

#include <cmath>
#include <span>

/// Pearson's statistic as a normal score, by the Wilson–Hilferty transform. Cells that expect fewer than ten
/// counts are pooled. Beyond ±4.5 it is a false alarm about once in 150,000 tests.
inline double misfit(std::span<const double> observed, std::span<const double> expected) {
  double sum = 0, cells = 0, seen = 0, due = 0;
  const auto add = [&](double count, double mean) {
    sum += (count - mean) * (count - mean) / mean;
    ++cells;
  };
  for (std::size_t i = 0; i < observed.size(); ++i) {
    if (expected[i] >= 10) {
      add(observed[i], expected[i]);
      continue;
    }
    seen += observed[i];
    due += expected[i];
    if (due < 10) continue;
    add(seen, due);
    seen = due = 0;
  }
  if (seen > 25 + due) return HUGE_VAL;
  if (cells < 2) return 0;
  const double freedom = cells - 1, variance = 2 / (9 * freedom);
  return (std::cbrt(sum / freedom) - 1 + variance) / std::sqrt(variance);
}
