#include "boltzmann/saddle_process.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numeric/exponentials.hpp"
#include "numeric/generations.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang::boltzmann {
namespace {

using Vector = std::vector<Extended>;

// The least pivot of a solution. It keeps the process on the safe side of later rounding.
constexpr double kMargin = 1e-12;

Extended dot(const Vector& x, const Vector& y) {
  return std::inner_product(x.begin(), x.end(), y.begin(), 0.0L);
}

// The probabilities of one head's rules at (t, s).
struct Row {
  Row(const SaddleProcess& process, std::span<const double> t, double s, std::size_t a)
      : rules(t.size() * t.size()) {
    if (a % 8 == 0) poll_interrupt();
    const std::size_t N = process.N;
    double top = process.emissions[a] + s;
    for (std::size_t b = 0; b < N; ++b) {
      for (std::size_t c = 0; c < N; ++c) rules[b * N + c] = process.rules[(a * N + b) * N + c] + t[b] + t[c];
    }
    top = std::max(top, std::ranges::max(rules));
    if (top == -kInfinity) top = 0;
    emission = std::exp(process.emissions[a] + s - top);
    const double sum = emission + exponentials(rules, top, rules.data()), factor = sum > 0 ? 1 / sum : 0;
    for (double& rule : rules) rule *= factor;
    emission *= factor;
    F = top + std::log(sum);
  }

  Buffer<double> rules;
  double emission, F;
};

// A solution of t = F(t), with the mean and the variance of its length.
struct Solution {
  double s;
  std::vector<double> t;
  double length, variance;
};

double log_total(const SaddleProcess& process, std::span<const double> t) {
  std::vector<double> terms(process.N);
  std::ranges::transform(process.root, t, terms.begin(), std::plus());
  return log_sum_exp(terms);
}

// The variance of the length is that of each choice's effect on the mean length, summed over the nodes.
Solution describe(const SaddleProcess& process, std::vector<double> t, double s,
                  const Generations<Extended>& generations, const Vector& emissions) {
  const std::size_t N = process.N;
  const double total = log_total(process, t);
  Vector roots(N);
  for (std::size_t a = 0; a < N; ++a) roots[a] = std::exp(process.root[a] + t[a] - total);
  const Vector nodes = generations.solve(roots, true), wide_lengths = generations.solve(emissions);
  const std::vector<double> lengths(wide_lengths.begin(), wide_lengths.end());
  const double mean = dot(roots, wide_lengths);
  const auto square = [](double x) { return x * x; };
  Extended variance = 0;
  for (std::size_t a = 0; a < N; ++a) {
    const Row row(process, t, s, a);
    double local = row.emission * square(1 - lengths[a]);
    for (std::size_t b = 0; b < N; ++b) {
      for (std::size_t c = 0; c < N; ++c)
        local += row.rules[b * N + c] * square(lengths[b] + lengths[c] - lengths[a]);
    }
    variance += nodes[a] * local + roots[a] * square(lengths[a] - mean);
  }
  return {s, std::move(t), mean, static_cast<double>(variance)};
}

// A start below the least solution, finite for every symbol that has rules.
std::vector<double> first_guess(const SaddleProcess& process, double s) {
  std::vector<double> t(process.N, -kInfinity);
  for (bool grew = true; grew;) {
    grew = false;
    for (std::size_t a = 0; a < process.N; ++a) {
      if (t[a] == -kInfinity) grew |= (t[a] = Row(process, t, s, a).F) > -kInfinity;
    }
  }
  return t;
}

// F is convex and increasing, so from below Newton's method climbs to the least solution. Where there is none
// it meets a process that does not die out, or runs away.
std::optional<Solution> solve(const SaddleProcess& process, std::vector<double> t, double s) {
  constexpr int kMaxSteps = 500;
  const std::size_t N = process.N;
  bool was_close = false;
  for (int step = 0; step < kMaxSteps; ++step) {
    Vector B(N * N), residual(N), emissions(N);
    double worst = 0, scale = 1 + std::abs(s);
    for (std::size_t a = 0; a < N; ++a) {
      if (t[a] == -kInfinity) continue;
      const Row row(process, t, s, a);
      std::vector<double> children(N);
      for (std::size_t b = 0; b < N; ++b) {
        const double* rules = &row.rules[b * N];
        for (std::size_t c = 0; c < N; ++c) children[c] += rules[c];
        children[b] += std::reduce(rules, rules + N);
      }
      std::ranges::copy(children, &B[a * N]);
      emissions[a] = row.emission;
      residual[a] = row.F - t[a];
      worst = std::max(worst, std::abs(row.F - t[a]));
      scale = std::max(scale, std::abs(t[a]));
    }
    const Generations generations(std::move(B), N, kMargin);
    if (!generations.dies_out()) break;
    // One more step after the first small residual leaves only rounding.
    const bool close = worst <= 1e-14 * scale;
    if (close && was_close) return describe(process, std::move(t), s, generations, emissions);
    was_close = close;
    const Vector change = generations.solve(residual);
    for (std::size_t a = 0; a < N; ++a) t[a] += change[a];
  }
  return std::nullopt;
}

// Brackets s with steps that start at `reach`, and narrows the bracket. Near a square-root singularity
// 1 / length² is linear in s, so Newton's method on it is tried wherever it has not just failed.
Solution search(const SaddleProcess& process, double length, double reach) {
  std::optional<Solution> low;
  double high = kInfinity, miss = kInfinity;
  for (double s = 0;;) {
    std::optional<Solution> found = solve(process, low ? low->t : first_guess(process, s), s);
    double newton = kInfinity;
    if (found) {
      const double ratio = found->length / length, new_miss = std::abs(ratio - 1);
      const double rounding = 1e-15 * std::max(1.0, std::abs(s)) * found->variance / length;
      if (new_miss <= std::clamp(rounding, 1e-14, 1e-9)) return *found;
      if (new_miss < miss / 2) newton = s + found->length / (2 * found->variance) * (1 - ratio * ratio);
      miss = std::min(miss, new_miss);
    }
    if (found && found->length < length) {
      low = std::move(found);
    } else {
      high = s;
    }
    if (!low || high == kInfinity) {
      require(reach < 1e13, "no saddle point has a mean length of ", length,
              ": the sentences of this grammar are too ", low ? "short" : "long",
              ", or its log weights pass 1e13");
      s = low ? std::min(low->s + reach, newton) : high - reach;
      reach *= 4;
    } else {
      if (high - low->s <= 5e-16 * std::max(1.0, std::abs(high))) return *low;
      s = low->s < newton && newton < high ? newton : std::midpoint(low->s, high);
    }
  }
}

// Rewrites the weights as the probabilities at a solution, and adds that solution to `tilt`.
void absorb(const Solution& solution, SaddleProcess& process, Tilt& tilt) {
  const std::size_t N = process.N;
  const std::vector<double>& t = solution.t;
  const double total = log_total(process, t);
  for (std::size_t a = 0; a < N; ++a) {
    tilt.log_y[a] += t[a];
    process.root[a] += t[a] - total;
    if (t[a] == -kInfinity) continue;
    const std::span row(&process.rules[a * N * N], N * N);
    for (std::size_t i = 0; i < row.size(); ++i) row[i] = row[i] + t[i / N] + t[i % N] - t[a];
    const double emission = process.emissions[a] + solution.s - t[a];
    const double rounding = log_add(emission, log_sum_exp(row));
    process.emissions[a] = emission - rounding;
    for (double& rule : row) rule -= rounding;
  }
  tilt.log_u += solution.s;
  tilt.log_total += total;
}

// B of a normalised process, with the entries that a double cannot hold.
Vector mean_children(const SaddleProcess& process) {
  const std::size_t N = process.N;
  Vector B(N * N);
  std::vector<double> terms(2 * N);
  for (std::size_t a = 0; a < N; ++a) {
    poll_interrupt();
    for (std::size_t b = 0; b < N; ++b) {
      for (std::size_t c = 0; c < N; ++c) {
        terms[c] = process.rules[(a * N + b) * N + c];
        terms[N + c] = process.rules[(a * N + c) * N + b];
      }
      B[a * N + b] = std::exp(Extended{log_sum_exp(terms)});
    }
  }
  return B;
}

// The nodes for each word of an endless sentence: the Perron vector of Bᵀ, by inverse iteration.
Vector endless_nodes(const Generations<Extended>& generations, const Vector& emissions) {
  Vector nodes(emissions.size(), 1);
  // Near a singularity each round gains several digits, and Extended spans fewer than 5000.
  for (int round = 0; round < 5000; ++round) {
    poll_interrupt();
    Vector next = generations.solve(nodes, true);
    const Extended words = dot(next, emissions);
    for (Extended& count : next) count /= words;
    const bool settled =
        std::ranges::equal(next, nodes, [](Extended x, Extended y) { return std::abs(x - y) <= 1e-9 * y; });
    nodes = std::move(next);
    if (settled) break;
  }
  return nodes;
}

}  // namespace

Tilt normalise(SaddleProcess& process, double length) {
  Tilt tilt{std::vector<double>(process.N)};
  // The logs of a cold grammar are large, and round coarsely. Once normalised, those that matter are small.
  for (const double reach : {1.0, 1e-12}) absorb(search(process, length, reach), process, tilt);
  return tilt;
}

Census take_census(const SaddleProcess& process, double length) {
  const std::size_t N = process.N;
  const Generations generations(mean_children(process), N, 0);
  Vector roots(N), emissions(N);
  for (std::size_t a = 0; a < N; ++a) {
    roots[a] = std::exp(Extended{process.root[a]});
    emissions[a] = std::exp(Extended{process.emissions[a]});
  }
  require(generations.dies_out(), "the saddle point is too close to a singularity for double precision");
  Census census{generations.solve(roots, true), 0,
                describe(process, std::vector<double>(N), 0, generations, emissions).variance};
  const Extended missing = length - dot(census.nodes, emissions);
  if (std::abs(missing) <= 1e-9 * length) return census;

  const Vector endless = endless_nodes(generations, emissions);
  // Only a process on the edge of dying out can miss its length, which rounding may also overshoot.
  census.condensate = std::abs(missing) / length;
  require(dot(generations.solve(endless, true), emissions) > 1e5 * census.condensate,
          "the saddle point was not found: its mean length stops at ", length - missing, ", not ", length);
  for (std::size_t a = 0; a < N; ++a)
    census.nodes[a] = std::max(0.0L, census.nodes[a] + missing * endless[a]);
  return census;
}

}  // namespace randlang::boltzmann
