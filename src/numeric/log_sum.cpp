#include "randlang/numeric/log_sum.hpp"

#include "numeric/exponentials.hpp"

namespace randlang {

double log_sum_exp(std::span<const double> values) {
  const double top = largest(values);
  return std::isinf(top) ? top : top + std::log(exponentials(values, top, nullptr));
}

}  // namespace randlang
