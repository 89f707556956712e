#include "common.hpp"

namespace randlang::python {

void bind_partition(nb::module_& /*m*/) {}

}  // namespace randlang::python
