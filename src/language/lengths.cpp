// A forest of k Bernoulli trees has l leaves with probability k / (2l − k) · C(2l − k, l) · p^l q^(l − k).
// Each of these is a simple multiple of the one before. So what a sample depends on takes only arithmetic,
// and has the same bits on every machine.

#include "language/lengths.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "randlang/numeric/error.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/parallel.hpp"
#include "theory/forests.hpp"

namespace randlang {
namespace {

constexpr int kRescaleBits = 500;
constexpr std::int64_t kPollEvery = 1 << 22;

// P(l + 1) / P(l). It tends to 4pq.
double step(double pq, double k, double l) {
  return pq * (2 * l - k) * (2 * l - k + 1) / ((l + 1) * (l + 1 - k));
}

// Sums over a run of lengths, in units of 2^bits times the probability of the first.
struct Run {
  double sum = 0, leaves = 0;
  double next = 1;  // the term that follows the run
  double bits = 0;
};

// It ends early once the rest is too small to change a double.
Run sum_run(double p, std::int64_t trees, std::int64_t first, std::int64_t last) {
  const double pq = p * (1 - p), unit = std::ldexp(1.0, -kRescaleBits);
  Run run;
  for (std::int64_t l = first; l <= last; ++l) {
    if (l % kPollEvery == 0) poll_interrupt();
    const double ratio = step(pq, trees, l), fall = 1 - std::max(ratio, 4 * pq);
    run.sum += run.next;
    run.leaves += run.next * l;
    run.next *= ratio;
    if (run.next * unit > 1)
      run = {run.sum * unit, run.leaves * unit, run.next * unit, run.bits + kRescaleBits};
    if (fall > 0 && run.next < 1e-18 * run.sum * fall * fall) break;
  }
  return run;
}

}  // namespace

Bernoulli::Range forest_range(double p_emit, std::int64_t trees, std::int64_t least, std::int64_t most) {
  const double p = p_emit, drift = 2 * p - 1;
  least = std::max(least, trees);
  if (least > most || (p == 1 && least > trees)) return {-kInfinity, 0, 0};
  if (most == Bernoulli::kNoLimit && (least == trees || least * drift * drift < 1)) {
    // The tail is long, and likely enough to be taken as all but the shorter lengths.
    const Run shorter = sum_run(p, trees, trees, least - 1);
    const double unit = trees == 1 ? p : std::exp(trees * std::log(p) + shorter.bits * std::numbers::ln2);
    const double probability = 1 - unit * shorter.sum;
    return {std::log(probability), unit * shorter.next / probability,
            (trees * p / drift - unit * shorter.leaves) / probability};
  }
  const Run run = sum_run(p, trees, least, most);
  const double branchings = least - trees;
  const double log_first =
      least * std::log(p) +
      (branchings > 0 ? theory::log_forests(trees, branchings) + branchings * std::log1p(-p) : 0);
  return {std::min(log_first + std::log(run.sum) + run.bits * std::numbers::ln2, 0.0),
          std::exp2(-run.bits) / run.sum, run.leaves / run.sum};
}

std::int64_t draw_length(const Bernoulli& law, Stream& random) {
  const double pq = law.p_emit * (1 - law.p_emit);
  // The shares sum to 1 only up to rounding. A number that falls past them all is drawn again.
  for (;;) {
    double rest = random.uniform(), share = law.range.first_share;
    for (std::int64_t length = law.min_length; length <= law.max_length && share > 1e-30; ++length) {
      require(length <= kMaxLength, "a sentence passed the limit of 2^28 words: raise p_emit");
      rest -= share;
      if (rest < 0) return length;
      share *= step(pq, 1, length);
    }
  }
}

}  // namespace randlang
