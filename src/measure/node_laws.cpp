// Under the local measure the shape of a tree does not depend on its symbols, and every law is symmetric in
// left and right. So a node at depth d carries the symbols with the law root · step^d.

#include "measure/node_laws.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "randlang/numeric/linear.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang {
namespace {

NodeCounts count_bernoulli(double p_emit, const std::vector<double>& root, std::span<const double> step) {
  const std::size_t N = root.size();
  std::vector<double> matrix(N * N);
  for (std::size_t i = 0; i < N * N; ++i) matrix[i] = (i % (N + 1) == 0) - 2 * (1 - p_emit) * step[i];
  NodeCounts counts;
  for (const double nodes : Lu(matrix, N).solve_transposed(root)) {
    counts.heads.push_back((1 - p_emit) * std::max(0.0, nodes));
    counts.leaves.push_back(p_emit * std::max(0.0, nodes));
  }
  return counts;
}

// The share of the nodes at depth d that branch. For a fixed length l, the nodes at depth d number 2^d times
// the forests of d + 1 trees and l leaves, over the single trees. Limits weigh those forests likewise.
double branching_share(const TreeLaw& law, double d) {
  if (const auto* balanced = std::get_if<Balanced>(&law)) return d < balanced->depth ? 1 : 0;
  if (const auto* limited = std::get_if<Bernoulli>(&law)) {
    const auto log_within = [&](double trees) { return log_within_limits(*limited, 0, std::llround(trees)); };
    return std::min(1.0, (1 - limited->p_emit) * std::exp(log_within(d + 2) - log_within(d + 1)));
  }
  const double l = std::get<FixedLength>(law).length;
  return d + 1 < l ? (d + 2) * (l - d - 1) / ((d + 1) * (2 * l - d - 2)) : 0;
}

}  // namespace

void add_children(std::span<const double> pair, std::span<double> children) {
  const std::size_t N = children.size();
  for (std::size_t b = 0; b < N; ++b) {
    const auto rights = pair.subspan(b * N, N);
    children[b] += std::reduce(rights.begin(), rights.end()) / 2;
    for (std::size_t c = 0; c < N; ++c) children[c] += rights[c] / 2;
  }
}

NodeCounts count_nodes(const TreeLaw& law, std::vector<double> root, std::span<const double> step,
                       int generations) {
  if (const Bernoulli* bernoulli = plain_bernoulli(law))
    return count_bernoulli(bernoulli->p_emit, root, step);
  for (int depth = 0; depth < generations; ++depth) {
    if (!(branching_share(law, depth) > 0)) return {};
  }
  const std::size_t N = root.size();
  NodeCounts counts{std::vector<double>(N), std::vector<double>(N)};
  std::vector<double> level = std::move(root), below(N);
  // Deeper levels are too rare to change a double.
  double nodes = 1;
  for (std::int64_t depth = generations; nodes > 1e-20; ++depth) {
    poll_interrupt();
    const double share = branching_share(law, depth);
    std::ranges::fill(below, 0.0);
    for (std::size_t a = 0; a < N; ++a) {
      counts.heads[a] += nodes * share * level[a];
      counts.leaves[a] += nodes * (1 - share) * level[a];
      for (std::size_t b = 0; b < N; ++b) below[b] += level[a] * step[a * N + b];
    }
    level.swap(below);
    nodes *= 2 * share;
  }
  return counts;
}

}  // namespace randlang
