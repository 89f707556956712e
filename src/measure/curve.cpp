#include "randlang/measure/curve.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "randlang/measure/averages.hpp"
#include "randlang/numeric/error.hpp"

namespace randlang {

std::vector<std::uint64_t> log_marks(std::uint64_t last) {
  std::vector<std::uint64_t> marks;
  for (int step = 0;; ++step) {
    const double mark = std::round(std::pow(10.0, step / 10.0));
    if (mark >= static_cast<double>(last)) break;
    if (marks.empty() || mark > marks.back()) marks.push_back(static_cast<std::uint64_t>(mark));
  }
  if (last > 0) marks.push_back(last);
  return marks;
}

Curve mean_curve(std::span<const Curve> curves, bool pad) {
  std::map<double, std::vector<double>> values;
  for (const Curve& curve : curves) {
    require(curve.x.size() == curve.y.size(), "a curve needs as many x as y");
    for (std::size_t i = 0; i < curve.x.size(); ++i) {
      require(std::isfinite(curve.x[i]), "a curve has an x that is not finite");
      values[curve.x[i]].push_back(curve.y[i]);
    }
  }
  Curve mean;
  for (auto& [x, all] : values) {
    if (!pad && all.size() < curves.size()) continue;
    all.resize(curves.size(), 0.0);
    const Estimate estimate = covering_mean(all);
    std::vector<double>().swap(all);
    mean.add(x, estimate.value);
    mean.error.push_back(estimate.error);
  }
  return mean;
}

Curve log_binned(const Curve& spectrum) {
  require(spectrum.x.size() == spectrum.y.size(), "a curve needs as many x as y");
  require(std::ranges::all_of(spectrum.x, [](double x) { return x >= 1 && x < 0x1p63; }) &&
              std::ranges::is_sorted(spectrum.x),
          "the x of a spectrum must rise from 1 or more");
  Curve binned;
  std::size_t i = 0;
  for (double low = 1; i < spectrum.x.size();) {
    const double end = std::max(low + 1, std::round(1.4 * low));
    double sum = 0;
    for (; i < spectrum.x.size() && spectrum.x[i] < end; ++i) sum += spectrum.y[i];
    if (sum > 0) binned.add(std::sqrt(low * (end - 1)), sum / (end - low));
    low = end;
  }
  return binned;
}

}  // namespace randlang
