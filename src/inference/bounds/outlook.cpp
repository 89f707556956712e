#include "inference/bounds/outlook.hpp"

#include <array>

#include "randlang/numeric/log_sum.hpp"

namespace randlang::inference::bounds {
namespace {

using Reals = std::vector<double>;

constexpr int kMostGenerations = 2000;
constexpr double kNodeTolerance = 2e-6, kGenerationRounding = 1e-11;

// Bounds on the expected number of each symbol in one generation of a tree.
struct Generation {
  explicit Generation(const Reals& both) : low(both), high(both) {}
  explicit Generation(std::size_t symbols) : low(symbols), high(symbols) {}

  // Adds `factor` times the children of `parents` on one side.
  void add_children(const Generation& parents, const Marginals& marginals, const Marginals::Links& links,
                    double factor) {
    poll_interrupt();
    double sum = 0;
    for (std::size_t head = 0; head < low.size(); ++head) {
      const double least = factor * parents.low[head] * marginals.shrink * (1 - kGenerationRounding);
      const double most = factor * parents.high[head] * (1 + kGenerationRounding);
      sum += most;
      for (const Marginals::Link& link : links[head]) {
        low[link.to] += least * link.weight;
        high[link.to] += most * link.weight;
      }
    }
    for (double& value : high) value += sum * (marginals.cut + marginals.unread_in_link);
  }

  // The true weights sum to `total`, so none is above its lower bound by more than all of those lack.
  Vector vector(double total) const {
    total *= 1 + 1e-9;
    const double lacking = total - std::accumulate(low.begin(), low.end(), 0.0);
    Reals most(high.size());
    for (std::size_t i = 0; i < most.size(); ++i) most[i] = std::min(high[i], low[i] + lacking);
    Vector all = Vector::of(low, most, 0, 0);
    all.limit_sum({0, total, 0});
    return all;
  }

  Reals low, high;
};

// The sum over all generations. Each soon comes near a multiple of the last, and the least and the largest
// of their ratios then bound the rest as geometric series.
Generation all_generations(Generation now, const Marginals& marginals, double q) {
  const std::size_t N = now.low.size();
  Generation sum(N);
  for (int k = 1;; ++k) {
    Generation next(N);
    next.add_children(now, marginals, marginals.lefts, q);
    next.add_children(now, marginals, marginals.rights, q);
    std::array<double, 2> low_ratios{kInfinity, 0}, high_ratios{kInfinity, 0};
    const auto widen = [](std::array<double, 2>& ratios, double after, double before) {
      if (after == 0 && before == 0) return;
      const double ratio = before > 0 ? after / before : kInfinity;
      ratios = {std::min(ratios[0], ratio), std::max(ratios[1], ratio)};
    };
    for (std::size_t i = 0; i < N; ++i) {
      sum.low[i] += now.low[i];
      sum.high[i] += now.high[i];
      widen(low_ratios, next.low[i], now.low[i]);
      widen(high_ratios, next.high[i], now.high[i]);
    }
    const double left = std::pow(2 * q, k), least = std::min(low_ratios[0], 2 * q), most = high_ratios[1];
    const double scatter = std::max(low_ratios[1] - low_ratios[0], most - high_ratios[0]);
    now = std::move(next);
    if (left * std::min(scatter / (1 - 2 * q), 1e3) > kNodeTolerance && k < kMostGenerations) continue;
    for (std::size_t i = 0; i < N; ++i) {
      sum.low[i] += now.low[i] / (1 - least);
      sum.high[i] += std::min(most < 1 ? now.high[i] / (1 - most) : kInfinity, left / (1 - 2 * q));
    }
    return sum;
  }
}

}  // namespace

bool Outlook::serves(const TreeLaw& trees) {
  const auto* law = std::get_if<Bernoulli>(&trees);
  return law ? law->min_length <= 2 && law->max_length == Bernoulli::kNoLimit
             : std::holds_alternative<Balanced>(trees);
}

Outlook::Outlook(const SharedIndex& shared, const Language& language, int threads)
    : shared(shared), index(shared.index(threads)), marginals(shared.marginals(threads)) {
  const Reals law = language.root_probabilities();
  root = Vector::of(law, law, 0, 0);
  if (!plain_bernoulli(language.trees())) {
    Generation sums(law.size());
    sums.add_children(Generation(Reals(law.size(), 1)), marginals, marginals.lefts, 1);
    left_sums = std::move(sums.high);
  }
  if (const auto* balanced = std::get_if<Balanced>(&language.trees())) {
    depth = static_cast<int>(balanced->depth);
    return;
  }
  const auto& trees = std::get<Bernoulli>(language.trees());
  branching = 1 - trees.p_emit;
  root_branches = trees.min_length > 1;
  if (branching > 0) down_left.emplace(marginals, marginals.lefts, branching, Closure::Way::down, threads);
}

Background::Background(const SharedIndex& shared, const Language& language, const Outlook& outlook,
                       int threads)
    : by_right(shared.by_right(threads)), tokens(language.mean_length() + 1) {
  const Marginals& marginals = outlook.marginals;
  const auto keep = [&](const Generation& generation, double total) {
    Generation children(generation.low.size());
    children.add_children(generation, marginals, marginals.rights, 1);
    nodes.push_back(generation.vector(total));
    rights.push_back(children.vector(total));
    return children;
  };
  Generation generation(language.root_probabilities());
  if (const double q = outlook.branching; q > 0) {
    up_right.emplace(marginals, marginals.rights, q, Closure::Way::up, threads);
    keep(all_generations(std::move(generation), marginals, q), 1 / (1 - 2 * q));
    return;
  }
  parents = Marginals::reversed(marginals.rights, threads);
  for (int below = 0; below <= outlook.depth; ++below) {
    Generation children = keep(generation, std::exp2(below));
    children.add_children(generation, marginals, marginals.lefts, 1);
    generation = std::move(children);
  }
  std::ranges::reverse(nodes);
  std::ranges::reverse(rights);
}

}  // namespace randlang::inference::bounds
