#include "theory.hpp"

#include "randlang/numeric/special.hpp"
#include "randlang/theory/cutoff.hpp"
#include "randlang/theory/gaussian.hpp"
#include "randlang/theory/row_average.hpp"

namespace randlang::python {

using namespace theory;

nb::dict fields_of(nb::handle self) {
  nb::dict fields;
  for (const nb::handle name : self.type().attr("__dict__")) {
    const bool is_property = nb::isinstance(nb::getattr(self.type(), name), nb::builtins()["property"]);
    if (is_property) fields[name] = nb::getattr(self, name);
  }
  return fields;
}

nb::str repr_of(nb::handle self) {
  nb::list parts;
  for (const auto [name, value] : fields_of(self)) parts.append(nb::str("{}={!r}").format(name, value));
  return nb::str("{}({})").format(self.type().attr("__name__"), nb::str(", ").attr("join")(parts));
}

nb::tuple reduce_to_namespace(nb::handle self) {
  return nb::make_tuple(nb::module_::import_("types").attr("SimpleNamespace"), nb::tuple(), fields_of(self));
}

namespace {

void bind_rows(nb::module_& m) {
  nb::class_<Row>(m, "TheoryRow")
      .def_static("hidden", &Row::hidden)
      .def_static("surface", &Row::surface)
      .def_prop_ro("temperature", &Row::temperature)
      .def_prop_ro("eps", &Row::eps);
  nb::class_<RowUsage>(m, "TheoryUsage").def(nb::init<const Row&, double, double>());

  record<RowAverage>(m, "RowAverage", "Ensemble averages of a row with sum S and probabilities P = e^X / S.")
      .def_ro("hidden_entropy", &RowAverage::hidden_entropy, "Half the entropy: H_d, for a hidden row")
      .def_ro("entropy", &RowAverage::entropy, "−Σ P log P: H_(s|d), for a surface row")
      .def_ro("energy", &RowAverage::energy, "log K − Σ P X")
      .def_ro("mean_log_weight", &RowAverage::mean_log_weight, "Σ P X")
      .def_ro("participation", &RowAverage::participation, "Σ P²")
      .def_ro("mean_log_sum", &RowAverage::mean_log_sum, "log S");
  m.def("theory_row_average", &row_average, ReleaseGil());

  record<FrozenLimit>(m, "FrozenLimit", "The Poisson–Dirichlet law that a cold row tends to.")
      .def_ro("index", &FrozenLimit::index, "a, which is also the growth exponent of the distinct rules")
      .def_ro("hidden_entropy", &FrozenLimit::hidden_entropy)
      .def_ro("entropy", &FrozenLimit::entropy)
      .def_ro("participation", &FrozenLimit::participation);
  m.def("theory_frozen_limit", &frozen_limit);
  m.def("theory_frozen_distinct", &frozen_distinct);
}

void bind_cutoff(nb::module_& m) {
  record<Cutoff>(m, "Cutoff", "The largest log weight that a row typically holds.")
      .def_ro("X_star", &Cutoff::X_star, "X_*, or Y_*")
      .def_ro("w", &Cutoff::w, "2 eps X_*²")
      .def_ro("a", &Cutoff::a, "2 eps X_*")
      .def_ro("eps", &Cutoff::eps);
  m.def("theory_cutoff", &cutoff);
  m.def("theory_scaled_length", &scaled_length);
  m.def("theory_temperature_at", &temperature_at);
  m.def("theory_log_moments", [](const Cutoff& cut, const Input<double>& ks, bool scaled) {
    return map_array(ks, [&](double k) { return scaled ? cut.log_scaled_moment(k) : cut.log_moment(k); });
  });
}

void bind_gaussian_forms(nb::module_& m) {
  record<GaussianMatch>(m, "GaussianMatch",
                        "The normal law with the mean and variance of a lognormal weight.")
      .def_ro("mean", &GaussianMatch::mean)
      .def_ro("deviation", &GaussianMatch::deviation)
      .def_ro("relative_variance", &GaussianMatch::relative_variance, "d² = e^(1/(2 eps)) − 1")
      .def_ro("negative_probability", &GaussianMatch::negative_probability);
  m.def("theory_gaussian_match", &gaussian_match);
  m.def("theory_mean_sparsity", &mean_sparsity);
  m.def("theory_weight_cumulants",
        [](double eps, int order) { return to_numpy(weight_cumulants(eps, order)); });
  m.def("theory_weight_density", [](const Input<double>& weights, double eps, bool gaussian) {
    const auto density = gaussian ? gaussian_density : lognormal_density;
    return map_array(weights, [&](double weight) { return density(weight, eps); });
  });
  record<HighTemperature>(m, "HighTemperature", "log Z on a fixed forest, under the global measure.")
      .def_ro("annealed", &HighTemperature::annealed, "log Z_0")
      .def_ro("quenched", &HighTemperature::quenched, "The mean of log Z, to second order in d");
  m.def("theory_high_temperature_log_partition", &high_temperature_log_partition, "hidden"_a,
        "surface"_a.none(), "sentences"_a, "words"_a, "one_word"_a);
  m.def("theory_high_temperature_q2", &high_temperature_q2);
}

// Not public: bound so that the tests can hold them against reference values.
void bind_special(nb::module_& m) {
  m.def("special_erfcx", &erfcx);
  m.def("special_log_erfc", &log_erfc);
  m.def("special_digamma", &digamma);
  m.def("special_lambert_w0", &lambert_w0);
  m.def("special_lambert_wm1", &lambert_wm1);
}

}  // namespace

void bind_theory(nb::module_& m) {
  nb::exception<OutOfRange>(m, "OutOfRange", PyExc_ValueError).attr("__doc__") =
      "The parameters are valid, but the formula asked for does not apply to them.";
  bind_special(m);
  bind_rows(m);
  bind_cutoff(m);
  bind_gaussian_forms(m);
  bind_closed_forms(m);
  bind_theory_counts(m);
}

}  // namespace randlang::python
