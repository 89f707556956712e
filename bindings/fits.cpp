// What the figures and the report take from the core.

#include "randlang/numeric/fits.hpp"
#include "randlang/numeric/collapse.hpp"
#include "randlang/numeric/student.hpp"

#include "common.hpp"
#include "randlang/theory/phases.hpp"

namespace randlang::python {

namespace {

// As for means: with few grammars, two errors must still cover.
Estimate widened(Estimate found, const Samples& samples) {
  return {found.value, found.error * student_factor(static_cast<double>(samples[0].size()) - 1)};
}

void bind_collapse(nb::module_& m) {
  nb::class_<CollapsePoint>(m, "CollapsePoint")
      .def(nb::init<double, double, Estimate, std::vector<double>, std::vector<std::uint64_t>>(), "size"_a,
           "control"_a, "mean"_a, "samples"_a, "replicas"_a);
  nb::class_<Collapse>(m, "Collapse")
      .def_ro("critical", &Collapse::critical, nb::rv_policy::copy)
      .def_ro("nu", &Collapse::nu, nb::rv_policy::copy)
      .def_ro("power", &Collapse::power, nb::rv_policy::copy)
      .def_ro("quality", &Collapse::quality)
      .def_ro("p_value", &Collapse::p_value)
      .def_ro("collapses", &Collapse::collapses)
      .def_ro("scaled", &Collapse::scaled)
      .def_ro("units", &Collapse::units)
      .def_ro("curve_at", &Collapse::curve_at)
      .def_ro("curve", &Collapse::curve);
  using Held = std::optional<double>;
  m.def(
      "fit_collapse",
      [](const std::vector<CollapsePoint>& points, Held critical, Held nu, Held power) {
        return fit_collapse(points, {critical, nu, power});
      },
      "points"_a, "critical"_a = nb::none(), "nu"_a = nb::none(), "power"_a = nb::none(), ReleaseGil());
}

}  // namespace

void bind_fits(nb::module_& m) {
  bind_collapse(m);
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
