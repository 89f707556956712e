// The rate is the stationary value over A, u and Q of
//
//     theta (rho log A − log u) − ½ [(C + b²)/D − 1 − log(C/D)],
//
// with C = Q − A², D = s2 u² + Delta Q² and b = A − u − A². That is degenerate at theta = 0 and singular at
// D = 0. Both go away with two more unknowns: b = theta beta D and D/C = 1 − 2 theta gamma D.

#include <algorithm>
#include <array>
#include <cmath>

#include "randlang/numeric/linear.hpp"
#include "randlang/numeric/parallel.hpp"
#include "randlang/theory/replica.hpp"

namespace randlang::theory {
namespace {

constexpr std::size_t kUnknowns = 5;

/// The logs of A, u and Q over their values at theta = 0, then beta u and gamma Q. All are of order 1.
using Unknowns = std::array<double, kUnknowns>;

struct Stationarity {
  Unknowns residuals;
  double rate;
};

Stationarity evaluate(const ReplicaSolution& s, double theta, const Unknowns& at) {
  const double A = s.A * std::exp(at[0]), u = s.u * std::exp(at[1]), Q = s.Q * std::exp(at[2]);
  const double beta = at[3] / u, gamma = at[4] / Q, D = s.s2 * u * u + s.Delta * Q * Q;
  const double tilt = 2 * theta * gamma * D, delta = gamma / (1 - tilt) + theta * beta * beta / 2;
  return {{s.rho + 2 * gamma * A * A - beta * A * (1 - 2 * A), beta * u + 2 * delta * s.s2 * u * u - 1,
           (gamma - 2 * delta * s.Delta * Q) * Q, (A - u - A * A - theta * beta * D) / u,
           (Q - A * A - D / (1 - tilt)) / Q},
          theta * (s.rho * std::log(A) - std::log(u) - delta * D) - std::log1p(-tilt) / 2};
}

/// Newton's method. It gives up unless the steps are short and shrink fast, so it stays on one branch.
std::optional<Unknowns> solve_near(const ReplicaSolution& s, double theta, Unknowns at) {
  constexpr double kNudge = 1e-6;
  for (double allowed = 0.1;;) {
    std::array<double, kUnknowns * kUnknowns> jacobian{};
    for (std::size_t j = 0; j < kUnknowns; ++j) {
      Unknowns above = at, below = at;
      above[j] += kNudge;
      below[j] -= kNudge;
      const Unknowns high = evaluate(s, theta, above).residuals, low = evaluate(s, theta, below).residuals;
      for (std::size_t i = 0; i < kUnknowns; ++i)
        jacobian[i * kUnknowns + j] = (high[i] - low[i]) / (2 * kNudge);
    }
    const auto step = Lu(jacobian, kUnknowns).solve(evaluate(s, theta, at).residuals);
    double length = 0;
    for (std::size_t i = 0; i < kUnknowns; ++i) {
      at[i] -= step[i];
      length = std::hypot(length, step[i]);
    }
    if (!(length <= allowed) || !std::isfinite(evaluate(s, theta, at).rate)) return std::nullopt;
    if (length < 1e-9) return at;
    allowed = length / 4;
  }
}

}  // namespace

double replica_moment_rate(const ReplicaSolution& solution, double theta) {
  require(std::abs(theta) <= 1e6, "theta must be from -1e6 to 1e6, not ", theta);
  require_range(solution.stable, "the moments need Delta below Delta_c = ", Rounded{solution.Delta_c});
  Unknowns at{0, 0, 0, 1, 0};
  double reached = 0, stride = theta;
  while (reached != theta) {
    poll_interrupt();
    const double next = std::abs(stride) < std::abs(theta - reached) ? reached + stride : theta;
    if (const auto found = solve_near(solution, next, at)) {
      at = *found;
      reached = next;
      stride *= 2;
    } else {
      stride /= 4;
      require_range(std::abs(stride) > 1e-9 * std::abs(reached),
                    "the replica-symmetric moments end at theta = ", Rounded{reached});
    }
  }
  return evaluate(solution, theta, at).rate;
}

}  // namespace randlang::theory
