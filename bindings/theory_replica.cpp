#include "randlang/theory/free_energy.hpp"
#include "randlang/theory/replica.hpp"
#include "theory.hpp"

namespace randlang::python {

using namespace theory;

void bind_replica(nb::module_& m) {
  using Solution = ReplicaSolution;
  record<Solution>(m, "ReplicaSolution", "The Gaussian model at large N. From `gap` on, None unless stable.")
      .def_ro("Delta", &Solution::Delta, "d²/N²")
      .def_ro("s2", &Solution::s2, "d_s²/T")
      .def_ro("rho", &Solution::rho, "Sentences per word")
      .def_ro("Delta_c", &Solution::Delta_c, "Where replica symmetry ends")
      .def_ro("stable", &Solution::stable, "Delta < Delta_c")
      .def_ro("A", &Solution::A, "The mean of the messages y_a")
      .def_ro("u", &Solution::u, "The fugacity of words")
      .def_ro("Q", &Solution::Q, "The mean square of the messages")
      .def_ro("f", &Solution::f, "rho log A − log u: (log |Z|)/l, less the logs of the mean weights")
      .def_ro("gap", &Solution::gap, "√(1 − Delta/Delta_c)")
      .def_ro("V", &Solution::V, "The relative variance of L_a")
      .def_ro("P", &Solution::P, "The mean of H_a² over the square of its mean")
      .def_ro("radius", &Solution::radius, "Of the disc that holds the Jacobian's eigenvalues")
      .def_ro("c", &Solution::c, "Var log Z = l² c/N")
      .def_ro("kappa", &Solution::kappa, "The mean of log Z is log Z_0 − l kappa/N")
      .def_ro("kappa_root", &Solution::kappa_root, "A fixed root lowers it by m (1 − 1/N) kappa_root");
  m.def("theory_replica", nb::overload_cast<double, double, double>(&replica));
  m.def("theory_replica_of", nb::overload_cast<const Row&, const std::optional<Row>&, double>(&replica),
        "hidden"_a, "surface"_a.none(), "rho"_a);
  m.def("theory_replica_end", &replica_end, "hidden"_a, "surface"_a.none(), "rho"_a);
  m.def("theory_replica_moment_rate", [](const Solution& solution, const Input<double>& thetas) {
    return map_array(thetas, [&](double theta) { return replica_moment_rate(solution, theta); });
  });

  record<ReplicaOverlaps>(m, "ReplicaOverlaps", "The order parameters of a typical Gaussian grammar.")
      .def_ro("q0", &ReplicaOverlaps::q0, "In units of n²/N⁶")
      .def_ro("q1", &ReplicaOverlaps::q1, "In units of n²/N⁶")
      .def_ro("Q2", &ReplicaOverlaps::Q2);
  m.def("theory_replica_overlaps", &replica_overlaps, "hidden"_a, "surface"_a.none(), "rho"_a,
        "uniform_root"_a);

  record<ReplicaPartition>(m, "ReplicaPartition", "log Z(G; m, l) over Gaussian grammars.")
      .def_ro("annealed", &ReplicaPartition::annealed, "log Z_0, with every weight at its mean")
      .def_ro("mean", &ReplicaPartition::mean, "The mean of log Z")
      .def_ro("variance", &ReplicaPartition::variance, "The variance of log Z");
  m.def("theory_replica_log_partition", &replica_log_partition, "hidden"_a, "surface"_a.none(), "sentences"_a,
        "words"_a, "p_emit"_a, "uniform_root"_a);

  record<QuenchedFreeEnergy>(m, "QuenchedFreeEnergy", "log Z of long sentences in the lognormal model.")
      .def_ro("g", &QuenchedFreeEnergy::g, "(log Z)/l − log(4 p q), to leading order in log N")
      .def_ro("annealed", &QuenchedFreeEnergy::annealed, "What g would be if no layer froze")
      .def_ro("alpha", &QuenchedFreeEnergy::alpha, "Minus the log probability of the X in use")
      .def_ro("beta", &QuenchedFreeEnergy::beta, "The same for Y")
      .def_ro("gamma_d", &QuenchedFreeEnergy::gamma_d, "Below 1 if the hidden layer is frozen")
      .def_ro("gamma_s", &QuenchedFreeEnergy::gamma_s, "Below 1 if the surface is frozen");
  m.def("theory_quenched_free_energy", &quenched_free_energy, "hidden"_a, "surface"_a.none());
}

}  // namespace randlang::python
