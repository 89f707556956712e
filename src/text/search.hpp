#pragma once

#include <algorithm>
#include <cmath>

#include "randlang/numeric/special.hpp"

namespace randlang {

struct Minimum {
  double at;
  bool at_limit;
};

/// Where f is least between two positive numbers: a scan in log steps, and then a local search.
template <class F>
Minimum least_of(const F& f, double low, double high, int steps = 24) {
  const auto at = [&](double step) {
    return std::clamp(low * std::pow(high / low, step / steps), low, high);
  };
  Point best{0, f(low)};
  for (int step = 1; step <= steps; ++step) {
    if (const double value = f(at(step)); value < best.value) best = {static_cast<double>(step), value};
  }
  const Point refined = find_minimum([&](double step) { return f(at(step)); }, std::max(best.x - 1, 0.0),
                                     std::min<double>(best.x + 1, steps));
  if (refined.value < best.value) best = refined;
  return {at(best.x), best.x < 1e-4 || best.x > steps - 1e-4};
}

}  // namespace randlang
