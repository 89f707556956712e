#include "randlang/theory/replica.hpp"

#include <algorithm>
#include <cmath>

#include "randlang/numeric/special.hpp"
#include "randlang/theory/gaussian.hpp"
#include "randlang/theory/trees.hpp"
#include "theory/forests.hpp"

namespace randlang::theory {
namespace {

constexpr double kLargestNoise = 1e200;

/// The relative variance of a row's sum: Delta, or s2.
double noise_of(const std::optional<Row>& row) {
  const double noise = row ? gaussian_match(row->eps()).relative_variance / row->K() : 0;
  require_range(noise <= kLargestNoise, "the replica solution needs Delta and s2 of at most 1e200");
  return noise;
}

/// The A, at most `free`, at which the gap closes.
double stuck_mean(double Delta, double s2, double free) {
  const auto excess = [&](double A) {
    return 2 * A * std::sqrt(Delta) * std::sqrt(1 + s2 * (1 - A) * (1 - A)) - 1;
  };
  const double high = std::min(free, 2 / std::sqrt(Delta) / std::sqrt(1 + s2));
  return find_root(excess, {0, -1}, {high, std::max(excess(high), 0.0)}, 0);
}

/// What the results at finite N take from a solution that is within their range.
struct Expansion {
  double V, P, c, kappa, kappa_root;
};

Expansion expansion(const ReplicaSolution& s, double N, bool uniform_root) {
  require_range(s.stable, "replica symmetry is broken: Delta = ", Rounded{s.Delta},
                " is not below Delta_c = ", Rounded{s.Delta_c});
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a stable solution has them all.
  const Expansion terms{*s.V, *s.P, *s.c, *s.kappa, *s.kappa_root};
  const double least = 10 * std::max(terms.c, terms.kappa);
  require_range(N >= least, "at this Delta and s2 the expansion in 1/N needs N ≥ ", Rounded{least});
  require_range(uniform_root || terms.V < 0.05, "a fixed root needs V < 0.05, and V = ", Rounded{terms.V},
                ": make the root uniform");
  return terms;
}

}  // namespace

ReplicaSolution replica(double Delta, double s2, double rho) {
  require(Delta >= 0 && Delta <= kLargestNoise, "Delta must be from 0 to 1e200, not ", Delta);
  require(s2 >= 0 && s2 <= kLargestNoise, "s2 must be from 0 to 1e200, not ", s2);
  require(rho >= 0 && rho < 1, "rho, the sentences per word, must be at least 0 and below 1, not ", rho);
  const double A = (1 - rho) / (2 - rho), u = A * (1 - A), W = s2 * u * u;
  ReplicaSolution s{.Delta = Delta, .s2 = s2, .rho = rho, .Delta_c = 1 / (4 * (A * A + W))};
  s.stable = Delta < s.Delta_c;
  s.A = s.stable ? A : stuck_mean(Delta, s2, A);
  s.u = s.A * (1 - s.A);
  s.f = rho * std::log(s.A) - std::log(s.u);
  if (!s.stable) {
    s.Q = 0.5 / Delta;
    return s;
  }
  const double gap = std::sqrt((s.Delta_c - Delta) / s.Delta_c), Q = 2 * (A * A + W) / (1 + gap);
  const double C = W + Delta * Q * Q, B = 2 * Delta * Q;
  // The same covariances with one or both messages replaced by their response to u.
  const double Q1 = (A * A + rho * W) / gap, C1 = rho * W + B * Q1;
  const double C2 = (rho * rho * W + B * A * A + 2 * Delta * Q1 * Q1) / gap;
  const double curvature = (1 - rho) * (2 - rho);
  const double shift = (C2 - 2 * rho * C1 + rho * rho * C) / (2 * curvature);
  s.Q = Q;
  s.gap = gap;
  s.V = C / (A * A);
  s.P = 1 / gap;
  s.radius = std::sqrt(B);
  s.c = C / (u * u);
  s.kappa = (C / 2 - Delta * Q * Q + B * W / gap + shift) / (u * u);
  s.kappa_root = (C + rho * (C2 - 2 * C1 + C) / curvature) / (2 * A * A);
  return s;
}

ReplicaSolution replica(const Row& hidden, const std::optional<Row>& surface, double rho) {
  return replica(noise_of(hidden), noise_of(surface), rho);
}

double replica_end(const Row& hidden, const std::optional<Row>& surface, double rho) {
  return std::log(hidden.size()) / (2 * std::log1p(hidden.K() * replica(0, noise_of(surface), rho).Delta_c));
}

ReplicaOverlaps replica_overlaps(const Row& hidden, const std::optional<Row>& surface, double rho,
                                 bool uniform_root) {
  const ReplicaSolution s = replica(hidden, surface, rho);
  const double N = hidden.size(), K = hidden.K(), d2 = s.Delta * K, at_root = rho / (2 - rho);
  const Expansion terms = expansion(s, N, uniform_root);
  const double heads = terms.P * (uniform_root ? 1 : 1 + (N - 1) * at_root * at_root);
  const double V = terms.V, R = (1 + V) * (1 + V);
  const double Q2 = N * heads * ((d2 - s.Delta) * R + V * (2 + V));
  require_range(std::isfinite(Q2), "Q2 is too large for a double");
  return {.q0 = heads * (1 + d2) * R, .q1 = heads * ((K - R) / (K - 1)), .Q2 = Q2};
}

ReplicaPartition replica_log_partition(const Row& hidden, const std::optional<Row>& surface, double sentences,
                                       double words, double p_emit, bool uniform_root) {
  require(sentences > 0 && words > sentences && words <= 1e18,
          "a corpus needs a sentence, and more words than sentences, up to 1e18");
  require_range(tree_statistics(p_emit).mean_branchings > 0, "trees of one word have no branchings");
  const double N = hidden.size(), n = words - sentences, root = uniform_root ? 0 : 1 - 1 / N;
  const Expansion terms = expansion(replica(hidden, surface, sentences / words), N, uniform_root);
  const double annealed = log_forests(sentences, n) +
                          n * (std::log1p(-p_emit) + mean_sparsity(hidden.eps()) / 2) +
                          words * (std::log(p_emit) + (surface ? mean_sparsity(surface->eps()) / 2 : 0));
  return {.annealed = annealed,
          .mean = annealed - words * terms.kappa / N - root * sentences * terms.kappa_root,
          .variance = words * words * terms.c / N + root * sentences * sentences * terms.V};
}

}  // namespace randlang::theory
