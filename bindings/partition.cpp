#include "randlang/boltzmann/partition.hpp"

#include <nanobind/stl/variant.h>

#include "common.hpp"
#include "randlang/boltzmann/gaussian.hpp"

namespace randlang::python {
namespace {

void bind_thermodynamics(nb::module_& m) {
  m.def("tilted", [](const Language& language, double beta, const Input<double>& h, const Input<double>& k) {
    return without_gil([&] { return tilted(language, {beta, as_span(h), as_span(k)}); });
  });

  // The fields of the Python class, by name.
  m.def("thermodynamics", [](const Language& language, const Input<std::uint8_t>& given, double beta,
                             const Input<double>& h, const Input<double>& k, int threads) {
    // A copy, since another thread could change the caller's array after it is checked.
    const Buffer<std::uint8_t> shapes(given.data(), given.data() + given.size());
    Thermodynamics t = without_gil(
        [&] { return thermodynamics(language, shapes, {beta, as_span(h), as_span(k)}, threads); });
    const std::size_t N = language.symbols();
    nb::dict fields;
    fields["sentences"] = t.sentences;
    fields["tokens"] = t.tokens;
    fields["log_partition"] = t.log_partition;
    fields["energy"] = t.energy;
    fields["hidden_energy"] = t.hidden_energy;
    fields["word_energy"] = t.word_energy;
    fields["entropy"] = t.entropy;
    fields["root_entropy"] = t.root_entropy;
    fields["hidden_entropy"] = t.hidden_entropy;
    fields["word_entropy"] = t.word_entropy;
    fields["tree_log_partitions"] = to_numpy(std::move(t.tree_log_partitions));
    fields["usage"] = to_numpy(std::move(t.usage), {N, N, N});
    fields["word_usage"] = to_numpy(std::move(t.word_usage), {N, language.words()});
    fields["root_usage"] = to_numpy(std::move(t.root_usage));
    return fields;
  });
}

void bind_saddle_point(nb::module_& m) {
  nb::class_<SaddlePoint>(m, "SaddlePoint")
      .def(nb::init<const Language&, std::uint64_t, std::uint64_t>(), ReleaseGil())
      .def_ro("sentences", &SaddlePoint::sentences)
      .def_ro("tokens", &SaddlePoint::tokens)
      .def_ro("log_partition", &SaddlePoint::log_partition)
      .def_prop_ro("log_L", [](const SaddlePoint& s) { return view(s.log_L); })
      .def_prop_ro("log_H", [](const SaddlePoint& s) { return view(s.log_H); })
      .def_prop_ro("log_y", [](const SaddlePoint& s) { return view(s.log_y); })
      .def_prop_ro("nodes", [](const SaddlePoint& s) { return view(s.nodes); })
      .def_ro("log_xi", &SaddlePoint::log_xi)
      .def_ro("log_zeta", &SaddlePoint::log_zeta)
      .def_ro("log_eta", &SaddlePoint::log_eta)
      .def_ro("log_u", &SaddlePoint::log_u)
      .def_ro("condensate", &SaddlePoint::condensate)
      .def_ro("variance", &SaddlePoint::variance)
      .def_ro("gaussian_correction", &SaddlePoint::gaussian_correction)
      .def("usage", [](const SaddlePoint& s) { return to_numpy(without_gil([&] { return s.usage(); })); })
      .def("word_usage",
           [](const SaddlePoint& s) { return to_numpy(without_gil([&] { return s.word_usage(); })); })
      .def("language", &SaddlePoint::language, ReleaseGil());
}

void bind_gaussian(nb::module_& m) {
  nb::class_<SignedPartition>(m, "SignedPartition", "A partition function that may be negative.")
      .def_ro("sign", &SignedPartition::sign, "1, -1 or 0")
      .def_ro("log_abs", &SignedPartition::log_abs, "log |Z|")
      .def_ro("error", &SignedPartition::error, "The relative error that rounding and cancellation left in Z")
      .def_prop_ro("value", &SignedPartition::value, "Z, if it is within the range of a float")
      .def("__repr__", [](const SignedPartition& z) {
        return message("SignedPartition(sign=", z.sign, ", log_abs=", z.log_abs, ", error=", z.error, ")");
      });

  nb::class_<GaussianGrammar>(m, "GaussianGrammar")
      .def(nb::init<const Ensemble&, int>(), ReleaseGil())
      .def("weights",
           [](const GaussianGrammar& g) {
             const std::size_t N = g.symbols();
             return to_numpy(without_gil([&] { return g.weights(); }), {N, N, N});
           })
      .def("word_weights",
           [](const GaussianGrammar& g) {
             return to_numpy(without_gil([&] { return g.word_weights(); }), {g.symbols(), g.words()});
           })
      .def("negative_weights", &GaussianGrammar::negative_weights, ReleaseGil())
      .def("partition", &GaussianGrammar::partition, ReleaseGil())
      .def("forest_partition",
           [](const GaussianGrammar& g, const Input<std::uint8_t>& given, const Root& root) {
             const Buffer<std::uint8_t> shapes(given.data(), given.data() + given.size());
             return without_gil([&] { return g.forest_partition(shapes, root); });
           })
      .def("grammar", &GaussianGrammar::grammar, ReleaseGil());
}

}  // namespace

void bind_partition(nb::module_& m) {
  m.def("log_partition", &log_partition, ReleaseGil());
  bind_thermodynamics(m);
  bind_saddle_point(m);
  bind_gaussian(m);
}

}  // namespace randlang::python
