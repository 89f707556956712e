#include "common.hpp"

namespace randlang::python {

void bind_measure(nb::module_& /*m*/) {}

}  // namespace randlang::python
