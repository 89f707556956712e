#pragma once

#include "numeric/dispatch.hpp"
#include "weights/random_rows.hpp"

namespace randlang {

/// The largest errors of simd_rough.hpp, in the terms of its comments. NaN counts as infinite.
struct RoughErrors {
  double log, log_of_uniform, exp, upper_quantile, central_quantile, tail;
};
RANDLANG_KERNEL(RoughErrors, rough_errors_kernel, ());

/// How many edges of the first 300 rows are further off than RoughTrials allows.
RANDLANG_KERNEL(std::size_t, stray_edges_kernel, (const RandomRows& rows));

}  // namespace randlang
