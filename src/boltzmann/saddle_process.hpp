#pragma once

// The saddle point as a branching process. With t = log y and s = log u it solves
//
//     t_a = F_a(t) = log(e^s O_a + Σ M_abc e^(t_b + t_c)).
//
// The terms of that sum, over the sum, are the probabilities of a's rules, and the Jacobian B_ab = ∂F_a /
// ∂t_b is the mean number of children b of an a.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "boltzmann/factors.hpp"
#include "randlang/rules/closure.hpp"

namespace randlang::boltzmann {

/// log M, log O_a and log r. Once normalised they are log probabilities.
struct SaddleProcess {
  std::size_t N;
  Buffer<double> rules, emissions, root;
};

/// The sentences of a grammar have lengths among shortest, shortest + step, ...; step is 0 if they have just
/// one.
struct Lengths {
  double shortest, step;
};

/// Removes the rules that are in no derivation. Refused if none is left.
Lengths prune(SaddleProcess& process);

/// What normalising took out: y, u, and Σ r_a y_a, as logs.
struct Tilt {
  std::vector<double> log_y;
  double log_u = 0, log_total = 0;
};

/// Normalises a pruned process so that its mean length is `length`, or as near it as doubles allow.
Tilt normalise(SaddleProcess& process, double length);

/// The nodes of a normalised process.
struct Census {
  std::vector<Extended> nodes;  ///< of each symbol in a sentence, with the condensate
  double condensate;            ///< the share of `length` that the process misses
  double variance;              ///< of the process's own length
};

Census take_census(const SaddleProcess& process, double length);

}  // namespace randlang::boltzmann
