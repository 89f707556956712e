#include "common.hpp"

namespace randlang::python {

void bind_theory(nb::module_& /*m*/) {}

}  // namespace randlang::python
