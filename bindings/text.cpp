#include "common.hpp"

namespace randlang::python {

void bind_text(nb::module_& /*m*/) {}

}  // namespace randlang::python
