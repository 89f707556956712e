#include "randlang/theory/evidence.hpp"
#include "randlang/theory/learner.hpp"
#include "randlang/theory/quenched.hpp"
#include "randlang/theory/spectrum.hpp"
#include "randlang/theory/trees.hpp"
#include "theory.hpp"

namespace randlang::python {

using namespace theory;

namespace {

struct Forecast : NextRule {
  double log_evidence;
};

void bind_spectrum(nb::module_& m) {
  record<PatternWeight>(m, "PatternWeight", "The weight of all derivations that share one rule spectrum.")
      .def_ro("log_weight", &PatternWeight::log_weight, "S − Ê")
      .def_ro("entropy", &PatternWeight::entropy, "S (Eq 17)")
      .def_ro("energy", &PatternWeight::energy, "Ê (Eq 21)")
      .def_ro("leading", &PatternWeight::leading,
              "The part of the log weight that grows as log N, for x < 1/8")
      .def_ro("distinct", &PatternWeight::distinct, "p")
      .def_ro("uses", &PatternWeight::uses, "n");
  m.def(
      "theory_pattern_weight",
      [](const Row& row, double N, const Input<double>& counts, bool stirling) {
        return pattern_weight(row, N, as_span(counts), stirling);
      },
      ReleaseGil());

  m.def(
      "theory_log_evidence",
      [](const Row& row, const Input<double>& counts) { return log_evidence(row, as_span(counts)); },
      ReleaseGil());

  record<Forecast>(m, "RuleForecast", "What the best possible learner expects of a head's next rule.")
      .def_ro("loss", &Forecast::loss, "its mean loss, in nats")
      .def_ro("excess", &Forecast::excess, "over the mean loss of one who knows the weights")
      .def_ro("log_evidence", &Forecast::log_evidence, "of the rules that it has seen");
  m.def(
      "theory_next_rule",
      [](const Row& row, const Input<double>& counts) {
        const std::vector<Repeats> seen = repeats_of(row, as_span(counts));
        Learner learner(row);
        return Forecast{learner.next_rule(seen), learner.log_evidence(seen)};
      },
      ReleaseGil());

  record<Spectrum>(m, "SemiAnnealedSpectrum", "The pattern of greatest weight, and its thermodynamics.")
      .def_ro("distinct", &Spectrum::distinct, "p, or q")
      .def_prop_ro("counts", viewer(&Spectrum::counts), "p_1, p_2, ... until the rest is lost in rounding")
      .def_ro("branch", &Spectrum::branch, "'below', 'pinned' or 'above': p against N")
      .def_ro("hidden_entropy", &Spectrum::hidden_entropy, "Half the entropy: H_d, for the hidden layer")
      .def_ro("entropy", &Spectrum::entropy, "Phi/n − <X>: H_(s|d), for the surface")
      .def_ro("energy", &Spectrum::energy, "log K − <X>")
      .def_ro("mean_log_weight", &Spectrum::mean_log_weight, "<X>")
      .def_ro("free_energy", &Spectrum::free_energy, "−(log Z)/n = log K − Phi/n")
      .def_ro("log_weight", &Spectrum::log_weight, "Phi")
      .def_ro("log_z", &Spectrum::log_z)
      .def_ro("log_v", &Spectrum::log_v)
      .def_ro("multiplier", &Spectrum::multiplier, "ñ = X_* − log z")
      .def_ro("piles", &Spectrum::piles, "m_c = p/N")
      .def_ro("crowded", &Spectrum::crowded, "p > 0.1 N K, where the theory's p ≪ N K fails");
  m.def("theory_spectrum", &theory::spectrum, ReleaseGil());
}

void bind_tree_statistics(nb::module_& m) {
  record<TreeStatistics>(m, "TreeStatistics", "The lengths of Bernoulli trees.")
      .def_ro("p_emit", &TreeStatistics::p_emit)
      .def_ro("forced", &TreeStatistics::forced, "The root always branches")
      .def_ro("mean_length", &TreeStatistics::mean_length)
      .def_ro("length_variance", &TreeStatistics::length_variance)
      .def_ro("mean_branchings", &TreeStatistics::mean_branchings)
      .def_ro("xi", &TreeStatistics::xi, "P(l) falls as l^(−3/2) e^(−l/xi)")
      .def_ro("root_share", &TreeStatistics::root_share, "Of the branchings, those at a root");
  m.def("theory_tree_statistics", &tree_statistics);
  m.def("theory_emission_probability", &emission_probability);
  m.def("theory_length_probability", [](const TreeStatistics& trees, const Input<double>& lengths, bool log) {
    return map_array(lengths, [&](double length) {
      return log ? trees.log_probability(length) : std::exp(trees.log_probability(length));
    });
  });
  nb::class_<DepthProfile>(m, "DepthProfile")
      .def_static("bernoulli", &DepthProfile::bernoulli)
      .def_static("balanced", &DepthProfile::balanced)
      .def_static("fixed_length", &DepthProfile::fixed_length)
      .def("words_for", &DepthProfile::words_for)
      .def("branchings_for", &DepthProfile::branchings_for);
}

void bind_quenched(nb::module_& m) {
  nb::class_<Setting>(m, "QuenchedSetting")
      .def(nb::init<Row, std::optional<Row>, DepthProfile, bool>(), "hidden"_a, "surface"_a.none(), "trees"_a,
           "uniform_root"_a);
  record<QuenchedCounts>(m, "QuenchedCounts", "Counts under the local measure, averaged over grammars.")
      .def_ro("distinct", &QuenchedCounts::distinct, "p")
      .def_prop_ro("counts", viewer(&QuenchedCounts::counts), "p_1, p_2, ...")
      .def_ro("heads", &QuenchedCounts::heads, "Symbols that branch at least once")
      .def_ro("tokens", &QuenchedCounts::tokens, "The words of the corpus, l")
      .def_ro("word_rules", &QuenchedCounts::word_rules, "q; None without T")
      .def_prop_ro("word_counts", viewer(&QuenchedCounts::word_counts), "q_1, q_2, ...; empty without T")
      .def_ro("words", &QuenchedCounts::words, "Distinct words")
      .def_ro("distinct_slope", &QuenchedCounts::distinct_slope,
              "d log p / d log n from n/10 to n; None if n < 10")
      .def_ro("words_slope", &QuenchedCounts::words_slope, "The same for distinct words: Heaps' exponent");
  m.def("theory_quenched_q2", &quenched_q2, ReleaseGil());
  m.def("theory_quenched_counts", &quenched_counts, ReleaseGil());
  record<QuenchedGrowth>(m, "QuenchedGrowth", "Counts under the local measure, at each corpus length.")
      .def_prop_ro("distinct", viewer(&QuenchedGrowth::distinct), "p")
      .def_prop_ro("tokens", viewer(&QuenchedGrowth::tokens), "The words of each corpus, l")
      .def_prop_ro("word_rules", viewer(&QuenchedGrowth::word_rules), "q; empty without T")
      .def_prop_ro("words", viewer(&QuenchedGrowth::words), "Distinct words");
  m.def(
      "theory_quenched_growth",
      [](const Setting& setting, const Input<double>& lengths) {
        return quenched_growth(setting, as_span(lengths));
      },
      ReleaseGil());
}

}  // namespace

void bind_theory_counts(nb::module_& m) {
  bind_spectrum(m);
  bind_tree_statistics(m);
  bind_quenched(m);
}

}  // namespace randlang::python
