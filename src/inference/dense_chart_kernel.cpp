// Builds the dense chart for one instruction set.

#include "inference/dense_outside.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang::inference {

template <>
Chart* new_dense_chart<kIsa>(const Tables& tables, Form form) {
  if (form == Form::dense_single) return new DenseOutside<float>(tables);
  return new DenseOutside<double>(tables);
}

}  // namespace randlang::inference
RANDLANG_KERNELS_END
