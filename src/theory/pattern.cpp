#include <cmath>

#include "randlang/numeric/parallel.hpp"
#include "randlang/numeric/special.hpp"
#include "randlang/theory/cutoff.hpp"
#include "randlang/theory/spectrum.hpp"

namespace randlang::theory {

PatternWeight pattern_weight(const Row& row, double N, std::span<const double> counts, bool stirling) {
  double p = 0, n = 0;
  for (std::size_t k = 1; k <= counts.size(); ++k) {
    const double count = counts[k - 1];
    require(count >= 0 && std::isfinite(count), "counts must be finite and not negative, not ", count);
    p += count;
    n += k * count;
  }
  const RowUsage usage(row, N, n);
  const Cutoff cut = cutoff(usage.row);
  const double piles = p / N, log_N = std::log(N);

  double entropy = p * (log_N + row.log_K()) + (piles < 1 ? n * std::log(piles) : 0), energy = 0;
  double log_placings = 0;  // log C_k: the ways to share k uses of a rule among the piles
  for (std::size_t k = 1; k <= counts.size(); ++k) {
    if (k % 4096 == 0) poll_interrupt();
    if (piles > 1) log_placings += std::log1p((piles - 1) / k);
    const double count = counts[k - 1];
    if (count == 0) continue;
    entropy += count * log_placings - (stirling ? count * (std::log(count) - 1) : log_gamma(count + 1));
    energy -= count * cut.log_moment(k);
  }
  return {.distinct = p,
          .uses = n,
          .entropy = entropy,
          .energy = energy,
          .log_weight = entropy - energy,
          .leading = p * log_N + n * row.log_K() / std::sqrt(2 * row.x())};
}

}  // namespace randlang::theory
