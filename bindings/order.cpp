#include "common.hpp"

namespace randlang::python {

void bind_order(nb::module_& /*m*/) {}

}  // namespace randlang::python
