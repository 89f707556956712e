#include "randlang/theory/free_energy.hpp"

#include <algorithm>
#include <cmath>

#include "randlang/theory/gaussian.hpp"

namespace randlang::theory {

// Weights as rare as e^(−alpha) add 2 √(a alpha) − alpha to g, which is greatest at alpha = a. But they must
// exist: a word has N² choices of rule and N² T in all, and there are only N T word rules.
QuenchedFreeEnergy quenched_free_energy(const Row& hidden, const std::optional<Row>& surface) {
  const double a = mean_sparsity(hidden.eps()) / 2, b = surface ? mean_sparsity(surface->eps()) / 2 : 0;
  const double log_N = std::log(hidden.size()), log_T = surface ? surface->log_K() : 0;
  double alpha = std::min(a, 2 * log_N), beta = std::min(b, log_N + log_T);
  if (const double choices = 2 * log_N + log_T; alpha + beta > choices) {
    alpha = std::clamp(choices * a / (a + b), log_N, 2 * log_N);
    beta = choices - alpha;
  }
  return {.g = 2 * std::sqrt(a * alpha) - alpha + 2 * std::sqrt(b * beta) - beta,
          .annealed = a + b,
          .alpha = alpha,
          .beta = beta,
          .gamma_d = std::sqrt(alpha / a),
          .gamma_s = surface ? std::sqrt(beta / b) : 1};
}

}  // namespace randlang::theory
