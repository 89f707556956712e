#pragma once

#include <span>

#include "numeric/dispatch.hpp"

namespace randlang {

RANDLANG_KERNEL(double, exponentials_kernel, (std::span<const double> values, double shift, double* out));
RANDLANG_KERNEL(double, largest_kernel, (std::span<const double> values));

/// The maximum; minus infinity if there are no values.
inline double largest(std::span<const double> values) { return RANDLANG_DISPATCH(largest_kernel)(values); }

/// Returns Σ e^(v − shift), and writes the terms to `out` unless it is null. `out` may be the input.
/// Needs v − shift ≤ 709; terms below e^−708 are 0. The bits are the same on every machine.
inline double exponentials(std::span<const double> values, double shift, double* out) {
  return RANDLANG_DISPATCH(exponentials_kernel)(values, shift, out);
}

}  // namespace randlang
