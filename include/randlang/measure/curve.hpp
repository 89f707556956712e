#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace randlang {

/// Points in order of x. `error` holds the standard errors of y, or nothing.
struct Curve {
  std::vector<double> x, y, error{};

  void add(double at, double value) {
    x.push_back(at);
    y.push_back(value);
  }
};

/// Whole numbers from 1 to `last`, ten to a decade, then `last`. All curves share this grid, so they average.
std::vector<std::uint64_t> log_marks(std::uint64_t last);

/// The mean of curves with the errors of covering_mean. A point that some curves lack counts as 0 in them if
/// `pad` is set, as suits spectra, and is otherwise dropped.
Curve mean_curve(std::span<const Curve> curves, bool pad);

/// A spectrum, whose x are whole and whose missing points are 0, averaged over bins of equal width in log x.
/// Empty bins are dropped.
Curve log_binned(const Curve& spectrum);

}  // namespace randlang
