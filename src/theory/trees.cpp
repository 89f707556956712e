#include "randlang/theory/trees.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/special.hpp"
#include "randlang/theory/limited_trees.hpp"
#include "theory/forests.hpp"

namespace randlang::theory {
namespace {

// At this depth no position in the tree is visited twice in any corpus.
constexpr int kDepths = 160;

template <class Count>
std::vector<double> by_depth(double total, const Count& count) {
  std::vector<double> counts(kDepths);
  for (int depth = 0; depth < kDepths; ++depth) counts[depth] = count(depth);
  counts.push_back(std::max(total - std::accumulate(counts.begin(), counts.end(), 0.0), 0.0));
  return counts;
}

void require_length(double length) {
  require(length >= 1 && length <= 1e18 && length == std::floor(length),
          "a length must be a whole number from 1 to 1e18, not ", length);
}

}  // namespace

double TreeStatistics::log_probability(double length) const {
  require_length(length);
  if (length == 1) return forced ? -kInfinity : std::log(p_emit);
  if (length == 2 && forced) return 2 * std::log(p_emit);
  if (p_emit == 1) return -kInfinity;
  // Catalan(l − 1) = 4^(l − 1) Γ(l − ½)/(√π Γ(l + 1)), and 4 p q = e^(−1/xi).
  return std::log(p_emit * std::numbers::inv_sqrtpi) - log_gamma_ratio(length - 0.5, 1.5) -
         (length - 1) / xi - (forced ? std::log1p(-p_emit) : 0);
}

TreeStatistics tree_statistics(double p_emit, bool forced) {
  require(p_emit > 0.5 && p_emit <= 1, "p_emit must be above 1/2 and at most 1, not ", p_emit);
  // A forced root is two independent trees.
  const double drift = 2 * p_emit - 1, trees = forced ? 2 : 1, mean = trees * p_emit / drift;
  return {.p_emit = p_emit,
          .forced = forced,
          .mean_length = mean,
          .length_variance = trees * p_emit * (1 - p_emit) / (drift * drift * drift),
          .mean_branchings = mean - 1,
          .xi = -1 / std::log1p(-drift * drift),
          .root_share = drift};
}

double emission_probability(double mean_length, bool forced) {
  const double trees = forced ? 2 : 1;
  require(mean_length >= trees && mean_length <= 1e12, "mean_length must be from ", trees, " to 1e12, not ",
          mean_length);
  return mean_length / (2 * mean_length - trees);
}

DepthProfile DepthProfile::bernoulli(double p_emit) {
  const double q = 1 - p_emit, mean = tree_statistics(p_emit).mean_length, n = q / (2 * p_emit - 1);
  return {by_depth(n, [&](int depth) { return q * std::pow(2 * q, depth); }),
          by_depth(mean, [&](int depth) { return p_emit * std::pow(2 * q, depth); }), n};
}

DepthProfile limited_profile(const Bernoulli& law) {
  const double q = 1 - law.p_emit, n = law.range.mean - 1;
  // Beside the path to a node of depth d hang d plain trees, and a branching has two more of its own.
  const auto nodes = [&](int depth, int leaves, int trees) {
    const double log_share = log_within_limits(law, leaves, depth + trees) - law.range.log_probability;
    return q > 0 ? std::exp(depth * std::log(2 * q) + log_share) : depth == 0 ? 1 : 0;
  };
  return {by_depth(n, [&](int depth) { return q * nodes(depth, 0, 2); }),
          by_depth(n + 1, [&](int depth) { return law.p_emit * nodes(depth, 1, 0); }), n};
}

DepthProfile DepthProfile::balanced(int depth) {
  require(depth >= 0 && depth <= 50, "depth must be from 0 to 50, not ", depth);
  const double length = std::ldexp(1, depth);
  return {by_depth(length - 1, [&](int d) { return d < depth ? std::ldexp(1, d) : 0; }),
          by_depth(length, [&](int d) { return d == depth ? length : 0; }), length - 1};
}

DepthProfile DepthProfile::fixed_length(double length) {
  require_length(length);
  require(length <= 1e9, "length must be at most 1e9, not ", length);
  // Beside the path to a node of depth d hang d subtrees, and a branching has two more of its own.
  const double n = length - 1, log_all = log_forests(1, n);
  const auto mean = [&](int depth, int own) {
    return std::ldexp(std::exp(log_forests(depth + 2 * own, n - depth - own) - log_all), depth);
  };
  return {by_depth(n, [&](int depth) { return mean(depth, 1); }),
          by_depth(length, [&](int depth) { return mean(depth, 0); }), n};
}

double DepthProfile::words_for(double n) const {
  require_range(mean_branchings > 0, "trees of one word have no branchings");
  return n + n / mean_branchings;
}

double DepthProfile::branchings_for(double words) const { return words / words_for(1); }

}  // namespace randlang::theory
