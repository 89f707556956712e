// The exact mutual information of two hidden symbols against their distance along the tree. A pair of nodes
// is picked evenly among all such pairs in the language's trees, so the turns of its path are not known.

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "measure/node_laws.hpp"
#include "measure/observable.hpp"
#include "measure/symbol_chain.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang {
namespace {

using Matrix = std::vector<double>;

Matrix product(const Matrix& left, const Matrix& right, std::size_t N) {
  Matrix out(N * N);
  for (std::size_t a = 0; a < N; ++a) {
    poll_interrupt();
    for (std::size_t b = 0; b < N; ++b) {
      const double factor = left[a * N + b];
      for (std::size_t c = 0; c < N; ++c) out[a * N + c] += factor * right[b * N + c];
    }
  }
  return out;
}

Matrix transposed(const Matrix& matrix, std::size_t N) {
  Matrix out(N * N);
  for (std::size_t i = 0; i < N * N; ++i) out[i] = matrix[i % N * N + i / N];
  return out;
}

// A sum of positive terms. A difference of entropies would drown in rounding at 10⁻¹⁵.
double information_of(const Matrix& joint, std::size_t N) {
  constexpr double kRounding = 1e-26;
  const Law first = sum_over(joint, N, 1), second = sum_over(joint, N, N);
  const double total = std::reduce(first.begin(), first.end());
  double sum = 0;
  for (std::size_t a = 0; a < N; ++a) {
    for (std::size_t b = 0; b < N; ++b) {
      const double p = joint[a * N + b], apart = first[a] * second[b] / total, e = p / apart - 1;
      if (p == 0) {
        sum += apart;
      } else if (std::abs(e) < 1e-4) {
        sum += apart * e * e * (0.5 - e / 6 + e * e / 12);
      } else {
        sum += p * (std::log(p / first[a]) - std::log(second[b] / total)) - (p - apart);
      }
    }
  }
  return sum > kRounding * total ? sum / total : 0;
}

/// The chain of a language, with the trees that it runs in.
struct Paths {
  explicit Paths(const Language& of)
      : language(of), N(of.symbols()), step(step_matrix(of.grammar().rules())) {}

  /// Up to a factor, the law of the symbol so many generations above a node; empty if no tree is so deep.
  Law ancestor(int generations) const {
    NodeCounts nodes = count_nodes(language.trees(), language.root_probabilities(), step, generations);
    std::ranges::transform(nodes.heads, nodes.leaves, nodes.heads.begin(), std::plus());
    return std::move(nodes.heads);
  }

  Curve descendants(int distance) const {
    Curve curve;
    Matrix steps = step;
    for (int d = 1; d <= distance; ++d) {
      const Law top = ancestor(d);
      if (top.empty()) break;
      if (d > 1) steps = product(steps, step, N);
      Matrix joint = steps;
      for (std::size_t i = 0; i < N * N; ++i) joint[i] *= top[i / N];
      curve.add(d, information_of(joint, N));
    }
    return curve;
  }

  /// For each length of the two arms from 1 up, the law of the children of the node at which they meet.
  std::vector<Matrix> forks(int longest) const {
    // Where the trees of one length are equally likely, a fork is as common as a line of as many branchings.
    const bool balanced = std::holds_alternative<Balanced>(language.trees());
    std::vector<Law> tops;
    for (int arm = 1; arm <= longest; ++arm) {
      Law top = ancestor(balanced ? arm : 2 * arm - 1);
      if (top.empty()) break;
      tops.push_back(std::move(top));
    }
    require_memory(8.0 * N * N * tops.size(), "the information between cousins");
    std::vector<Matrix> children(tops.size(), Matrix(N * N));
    for_each_rule_law(language.grammar().rules(), [&](Symbol a, std::span<const double> P) {
      for (std::size_t arm = 0; arm < tops.size(); ++arm) {
        const double share = tops[arm][a];
        for (std::size_t i = 0; i < N * N; ++i) children[arm][i] += share * P[i];
      }
    });
    return children;
  }

  Curve cousins(int distance) const {
    Curve curve;
    Matrix steps;
    for (const Matrix& children : forks(distance / 2)) {
      const std::size_t below = curve.x.size();
      if (below > 0) steps = below == 1 ? step : product(steps, step, N);
      const Matrix joint =
          below == 0 ? children : product(transposed(steps, N), product(children, steps, N), N);
      curve.add(2 * (below + 1), information_of(joint, N));
    }
    return curve;
  }

  const Language& language;
  std::size_t N;
  Matrix step;
};

Report prepare(const Language* language, int distance) {
  constexpr int kFurthest = 1024;
  with_chain(language, "correlations");
  require(distance >= 1 && distance <= kFurthest, "correlations needs a distance from 1 to ", kFurthest,
          ", not ", distance);
  return [language, distance](Measurements& out) {
    const Paths paths(*language);
    out.curves["tree_information"] = paths.descendants(distance);
    out.curves["cousin_information"] = paths.cousins(distance);
  };
}

Report sampled_correlations(Survey& survey) {
  return prepare(survey.outline.language, survey.selection.distance);
}

void exact_correlations(const ExactInput& input, Measurements& out) {
  const Report report = prepare(&input.shares.language, input.distance);
  require(input.shares.forest.empty(), "correlations are means over the tree law: leave the forest out");
  report(out);
}

}  // namespace

Observable correlations_observable() {
  const auto series = [](const char* name, const char* label, const char* words) {
    return Quantity{name,       label, words, "I(d)", Quantity::Kind::series,
                    "distance", "",    true,  true,   Quantity::Averaging::median};
  };
  return {.name = "correlations",
          .quantities = {series("tree_information", "I(node; descendant {} below)",
                                "information with a descendant"),
                         series("cousin_information", "I(cousins {} apart)", "information between cousins")},
          .sampled = sampled_correlations,
          .exact = exact_correlations,
          .derivations = false,
          .in_all = false};
}

}  // namespace randlang
