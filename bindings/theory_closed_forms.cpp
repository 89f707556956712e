#include "randlang/theory/closed_forms.hpp"
#include "randlang/theory/phases.hpp"
#include "theory.hpp"

namespace randlang::python {

using namespace theory;

namespace {

void bind_phases(nb::module_& m) {
  m.def("theory_phase", &phase);
  m.def("theory_regime", &regime);
  m.def("theory_root_weight", &root_weight);
  record<Threshold>(m, "Threshold", "One of the random-energy sums on which the paramagnetic solution rests.")
      .def_ro("name", &Threshold::name)
      .def_ro("log_terms", &Threshold::log_terms, "log of the number of terms")
      .def_ro("eps", &Threshold::eps, "Each term has log-variance 1/(2 eps)")
      .def_ro("strength", &Threshold::strength, "eps × log_terms")
      .def_ro("self_averaging", &Threshold::self_averaging, "The law of large numbers holds: strength > 1/4")
      .def_ro("gaussian", &Threshold::gaussian, "The central limit theorem holds: strength > 1")
      .def_ro("x_self_averaging", &Threshold::x_self_averaging, "The x above which it does; None if at no x")
      .def_ro("x_gaussian", &Threshold::x_gaussian, "The x above which it does; None if at no x");
  m.def("theory_thresholds", &thresholds, "hidden"_a, "surface"_a.none());
}

void bind_frozen_regimes(nb::module_& m) {
  record<ScalingRegime>(m, "ScalingRegime", "The closed forms for x_lo < x ≪ 1/8.")
      .def_ro("G", &ScalingRegime::G)
      .def_ro("L", &ScalingRegime::L)
      .def_ro("alpha", &ScalingRegime::alpha)
      .def_ro("beta", &ScalingRegime::beta, "The novelty exponent 2/(1 + alpha)")
      .def_ro("k_star", &ScalingRegime::k_star)
      .def_ro("p_over_Na", &ScalingRegime::p_over_Na)
      .def_ro("printed_p_over_Na", &ScalingRegime::printed_p_over_Na)
      .def_ro("z_times_a", &ScalingRegime::z_times_a)
      .def_ro("v", &ScalingRegime::v)
      .def_ro("F_z", &ScalingRegime::F_z)
      .def_ro("F_p", &ScalingRegime::F_p)
      .def_ro("entropy_offset", &ScalingRegime::entropy_offset, "H_d − ½ log a (Eq 25); None below G = 100")
      .def_ro("entropy_decay", &ScalingRegime::entropy_decay, "−½ log alpha (Eq 27)")
      .def_ro("slow_factor", &ScalingRegime::slow_factor, "log log G − 2/log log G − log log log G");
  record<ScalingConstants>(m, "ScalingConstants", "The constants of the scaling regime.")
      .def_ro("G_min", &ScalingConstants::G_min)
      .def_ro("beta_c", &ScalingConstants::beta_c)
      .def_ro("c0", &ScalingConstants::c0)
      .def_ro("C", &ScalingConstants::C)
      .def_ro("x_lo_prefactor", &ScalingConstants::x_lo_prefactor);
  record<CriticalRegime>(m, "CriticalRegime", "The closed forms for a just below 1.")
      .def_ro("k_star", &CriticalRegime::k_star)
      .def_ro("p_over_N", &CriticalRegime::p_over_N)
      .def_ro("entropy", &CriticalRegime::entropy, "H_d up to a constant (Eq 28)");
  record<SingleTree>(m, "SingleTree", "The closed form of the spectrum for p < N.")
      .def_ro("z", &SingleTree::z)
      .def_ro("distinct", &SingleTree::distinct)
      .def_prop_ro("counts", viewer(&SingleTree::counts), "p_1, p_2, ...");
  m.def("theory_scaling_regime", &scaling_regime);
  m.def("theory_scaling_constants", &scaling_constants);
  m.def("theory_scaling_entropy_offset", &scaling_entropy_offset);
  m.def("theory_leading_entropy", &leading_entropy);
  m.def("theory_saturation_onset", [](const RowUsage& usage) { return saturation_onset(usage.n / usage.N); });
  m.def("theory_critical_regime", &critical_regime);
  m.def("theory_single_tree", &single_tree);
  m.def("theory_single_tree_z", &single_tree_z);
}

void bind_transition_regime(nb::module_& m) {
  record<TransitionRegime>(m, "TransitionRegime", "The closed forms for x > 1/8.")
      .def_ro("chi", &TransitionRegime::chi)
      .def_ro("log_crossover", &TransitionRegime::log_crossover, "log of the n at which n/N = N^(2 chi)")
      .def_ro("all_distinct", &TransitionRegime::all_distinct, "n is below the crossover, and p = n")
      .def_ro("distinct", &TransitionRegime::distinct, "None past the crossover while G ≤ 1")
      .def_ro("log_z", &TransitionRegime::log_z, "None past the crossover")
      .def_ro("log_v", &TransitionRegime::log_v, "None past the crossover")
      .def_ro("hidden_entropy", &TransitionRegime::hidden_entropy, "(1 − 1/(8x)) log N")
      .def_ro("printed_entropy", &TransitionRegime::printed_entropy, "The same with the paper's + ½");
  m.def("theory_transition_regime", &transition_regime);
  m.def("theory_chi", &chi);
}

void bind_language_laws(nb::module_& m) {
  record<ZipfExponents>(m, "ZipfExponents", "The exponents that go with one of Heaps' law.")
      .def_ro("rank", &ZipfExponents::rank, "ζ: frequency falls as rank^(−ζ)")
      .def_ro("frequency", &ZipfExponents::frequency, "1 + 1/ζ, the exponent of the density of frequencies");
  m.def("theory_zipf_exponents", &zipf_exponents);
  m.def("theory_heaps_words", [](double T, const Input<double>& qs, bool exponential) {
    return map_array(qs, [&](double q) { return heaps_words(T, q, exponential); });
  });
  m.def(
      "theory_code_length",
      [](const Input<double>& contexts, double Na, double constant, std::optional<double> characters) {
        return map_array(contexts, [&](double context) {
          const double nats = code_length(context, Na, constant);
          return characters ? bits_per_character(nats, *characters) : nats;
        });
      },
      "contexts"_a, "Na"_a, "constant"_a, "characters_per_token"_a.none());
}

}  // namespace

void bind_closed_forms(nb::module_& m) {
  bind_phases(m);
  bind_frozen_regimes(m);
  bind_transition_regime(m);
  bind_language_laws(m);
  m.def("theory_paper_energy", &paper_energy);
  m.def("theory_paper_entropy", nb::overload_cast<const Row&>(&paper_entropy));
  m.def("theory_paper_entropy", nb::overload_cast<const RowUsage&>(&paper_entropy));
  m.def("theory_paper_distinct", &paper_distinct);
}

}  // namespace randlang::python
