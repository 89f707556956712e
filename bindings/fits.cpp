// What the figures and the report take from the core.

#include "randlang/numeric/fits.hpp"

#include "common.hpp"
#include "randlang/theory/phases.hpp"

namespace randlang::python {

void bind_fits(nb::module_& m) {
  m.def("slope", &slope, "x"_a, "samples"_a, "of_logs"_a = true);
  m.def("crossing", &crossing, "x"_a, "first"_a, "second"_a);
  m.def("binned_mean",
        [](const std::vector<double>& x, const std::vector<double>& y, const std::vector<double>& weights,
           const std::vector<double>& edges) { return to_numpy(binned_mean(x, y, weights, edges)); });
  m.attr("freezing_x") = theory::kFreezingPoint;
  m.attr("babbling_x") = theory::kBabblingPoint;
  m.attr("freezing_y") = 2 * theory::kFreezingPoint;  // The surface at y behaves as the hidden layer at y/2.
}

}  // namespace randlang::python
