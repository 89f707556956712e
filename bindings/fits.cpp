// What the figures and the report take from the core.

#include "randlang/numeric/fits.hpp"
#include "randlang/numeric/student.hpp"

#include "common.hpp"
#include "randlang/theory/phases.hpp"

namespace randlang::python {

namespace {

// As for means: with few grammars, two errors must still cover.
Estimate widened(Estimate found, const Samples& samples) {
  return {found.value, found.error * student_factor(static_cast<double>(samples[0].size()) - 1)};
}

}  // namespace

void bind_fits(nb::module_& m) {
  m.def(
      "slope",
      [](const std::vector<double>& x, const Samples& samples, bool of_logs) {
        return widened(slope(x, samples, of_logs), samples);
      },
      "x"_a, "samples"_a, "of_logs"_a = true);
  m.def("crossing", [](const std::vector<double>& x, const Samples& first, const Samples& second) {
    return widened(crossing(x, first, second), first);
  });
  m.def("binned_mean",
        [](const std::vector<double>& x, const std::vector<double>& y, const std::vector<double>& weights,
           const std::vector<double>& edges) { return to_numpy(binned_mean(x, y, weights, edges)); });
  m.attr("freezing_x") = theory::kFreezingPoint;
  m.attr("babbling_x") = theory::kBabblingPoint;
  m.attr("freezing_y") = 2 * theory::kFreezingPoint;  // The surface at y behaves as the hidden layer at y/2.
}

}  // namespace randlang::python
