// How fast a hidden symbol is forgotten down the tree: the spectral gap of the chain from a parent to its
// child, left or right at random. Correlations over t generations fall as (1 − gap)^t.

#include <Eigen/Eigenvalues>

#include "measure/node_laws.hpp"
#include "measure/observable.hpp"
#include "numeric/exponentials.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang {
namespace {

void require_chain(const Language* language) {
  constexpr Symbol kMostSymbols = 512;  // The eigenvalues then take a second, and cannot be interrupted.
  require(language && language->measure() == Measure::local,
          "mixing needs a Grammar under the local measure");
  require(language->symbols() <= kMostSymbols, "mixing needs N up to ", kMostSymbols, ", not ",
          language->symbols());
}

double spectral_gap(const Rows& rows) {
  const Symbol N = rows.heads();
  Eigen::MatrixXd step = Eigen::MatrixXd::Zero(N, N);  // column a is the law of a's child
  Buffer<double> row(rows.width());
  for (Symbol a = 0; a < N; ++a) {
    poll_interrupt();
    rows.write_row(a, row);
    const double top = largest(row);
    require(top > -kInfinity, "mixing needs a rule for every symbol, and symbol ", a, " has none");
    const double total = exponentials(row, top, row.data());
    add_children(row, {&step(0, a), N});
    step.col(a) /= total;
  }
  // Every column sums to 1, so this turns one eigenvalue 1 into 0 and keeps the others.
  step.array() -= 1.0 / N;
  const Eigen::EigenSolver<Eigen::MatrixXd> solver(step, false);
  require(solver.info() == Eigen::Success, "the eigenvalues of this grammar's chain did not converge");
  return std::max(0.0, 1 - solver.eigenvalues().cwiseAbs().maxCoeff());
}

Report sampled_mixing(Survey& survey) {
  const Language* language = survey.outline.language;
  require_chain(language);
  return [language](Measurements& out) {
    out.numbers["spectral_gap"] = spectral_gap(language->grammar().rules());
  };
}

void exact_mixing(const ExactInput& input, Measurements& out) {
  require_chain(&input.shares.language);
  out.numbers["spectral_gap"] = spectral_gap(input.grammar().rules());
}

}  // namespace

Observable mixing_observable() {
  return {.name = "mixing",
          .quantities = {{"spectral_gap", "spectral gap", "", R"(1 - |\lambda_2|)"}},
          .sampled = sampled_mixing,
          .exact = exact_mixing,
          .derivations = false,
          .any_size = false};
}

}  // namespace randlang
