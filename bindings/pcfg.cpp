#include "common.hpp"

namespace randlang::python {

void bind_pcfg(nb::module_& /*m*/) {}

}  // namespace randlang::python
