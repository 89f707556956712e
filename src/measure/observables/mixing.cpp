// How fast a hidden symbol is forgotten down the tree: the spectral gap of the chain from a parent to its
// child, left or right at random. Correlations over t generations fall as (1 − gap)^t.

#include <algorithm>
#include <utility>

#include "measure/observable.hpp"
#include "measure/symbol_chain.hpp"
#include "numeric/eigenvalues.hpp"

namespace randlang {
namespace {

void report_gap(const Language& language, Measurements& out) {
  const Symbol N = language.symbols();
  std::vector<double> step = step_matrix(language.grammar().rules());
  // Every row sums to 1, so this turns one eigenvalue 1 into 0 and keeps the others.
  for (double& chance : step) chance -= 1.0 / N;
  out.numbers["spectral_gap"] = std::max(0.0, 1 - spectral_radius(std::move(step), N));
}

Report sampled_mixing(Survey& survey) {
  const Language* language = &with_chain(survey.outline.language, "mixing");
  return [language](Measurements& out) { report_gap(*language, out); };
}

void exact_mixing(const ExactInput& input, Measurements& out) {
  report_gap(with_chain(&input.shares.language, "mixing"), out);
}

}  // namespace

Observable mixing_observable() {
  return {.name = "mixing",
          .quantities = {{"spectral_gap", "spectral gap", "", R"(1 - |\lambda_2|)"}},
          .sampled = sampled_mixing,
          .exact = exact_mixing,
          .derivations = false,
          .in_all = false};
}

}  // namespace randlang
