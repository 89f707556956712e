#pragma once

#include <optional>

#include "randlang/theory/row.hpp"

// The replica-symmetric solution of the Gaussian model. The derivation is ours, and its formulas may differ
// from those of arXiv 1902.07516; docs/replica.md has it. Z is the Z(G; m, l) of boltzmann/partition.hpp, and
// an average is the expansion around typical grammars.
namespace randlang::theory {

/// The limit of large N at fixed Delta = d²/N², s2 = d_s²/T and rho = m/l.
struct ReplicaSolution {
  double Delta = 0, s2 = 0, rho = 0;
  double Delta_c = 0;  ///< Where replica symmetry ends
  bool stable =
      false;  ///< Delta < Delta_c. Beyond, the saddle point sticks there and the sign of Z is random
  double A = 0, Q = 0;  ///< The mean and the mean square of the messages y_a
  double u = 0;         ///< The fugacity of words
  double f = 0;         ///< (log |Z|)/l, less the logs of the mean weights and of the tree law's factors

  // Empty unless stable.
  std::optional<double> gap{};         ///< √(1 − Delta/Delta_c), the replicon eigenvalue
  std::optional<double> V{};           ///< The relative variance of L_a
  std::optional<double> P{};           ///< The mean of H_a² over the square of its mean
  std::optional<double> radius{};      ///< Of the disc that holds the Jacobian's eigenvalues
  std::optional<double> c{};           ///< Var log Z = l² c/N
  std::optional<double> kappa{};       ///< The mean of log Z is log Z_0 − l kappa/N
  std::optional<double> kappa_root{};  ///< A fixed root lowers it by m (1 − 1/N) kappa_root
};

ReplicaSolution replica(double Delta, double s2, double rho);
/// At the Delta and s2 of these layers.
ReplicaSolution replica(const Row& hidden, const std::optional<Row>& surface, double rho);

/// The x below which replica symmetry is broken. The hidden row gives only its size.
double replica_end(const Row& hidden, const std::optional<Row>& surface, double rho);

/// (1/N) log avg Z^k at theta = k l/N, in the normalisation of f. It is followed from theta = 0, and is out
/// of range where that branch has ended.
double replica_moment_rate(const ReplicaSolution& solution, double theta);

// The next two are expansions in 1/N. They need a stable solution with c and kappa at most N/10, and V < 0.05
// if the root is fixed.

struct ReplicaOverlaps {
  double q0 = 0, q1 = 0;  ///< In units of n²/N⁶
  double Q2 = 0;
};
ReplicaOverlaps replica_overlaps(const Row& hidden, const std::optional<Row>& surface, double rho,
                                 bool uniform_root);

/// log Z over the grammars, on Bernoulli trees.
struct ReplicaPartition {
  double annealed = 0;  ///< log Z_0, with every weight at its mean
  double mean = 0;
  double variance = 0;
};
ReplicaPartition replica_log_partition(const Row& hidden, const std::optional<Row>& surface, double sentences,
                                       double words, double p_emit, bool uniform_root);

}  // namespace randlang::theory
