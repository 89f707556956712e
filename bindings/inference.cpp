#include "common.hpp"

namespace randlang::python {

void bind_inference(nb::module_& /*m*/) {}

}  // namespace randlang::python
