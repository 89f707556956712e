#include "randlang/measure/exact.hpp"

#include <cmath>
#include <numeric>

#include "measure/observable.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang {

Law sum_over(std::span<const double> table, std::size_t size, std::size_t inner) {
  Law sums(table.size() / size);
  for (std::size_t outer = 0; outer < sums.size() / inner; ++outer) {
    if (outer % 1024 == 0) poll_interrupt();
    for (std::size_t middle = 0; middle < size; ++middle) {
      const double* row = &table[(outer * size + middle) * inner];
      for (std::size_t i = 0; i < inner; ++i) sums[outer * inner + i] += row[i];
    }
  }
  return sums;
}

double entropy_of(const Law& law) {
  double entropy = 0;
  for (const double p : law) entropy -= p == 0 ? 0 : p * std::log(p);
  return entropy;
}

Curve frequencies_of(const Law& law) {
  Curve curve;
  for (std::size_t a = 0; a < law.size(); ++a) curve.add(a, law[a]);
  return curve;
}

double sum_of_squares(std::span<const double> values) {
  return std::transform_reduce(values.begin(), values.end(), values.begin(), 0.0);
}

const Law& ExactInput::siblings() const {
  const std::size_t N = grammar().symbols();
  if (known_siblings.empty()) known_siblings = sum_over(shares.hidden.shares, N, N * N);
  return known_siblings;
}

Measurements exact(const RuleShares& shares, const Selection& selection, std::optional<double> tokens,
                   int threads) {
  require(!tokens || !selection.branchings, "give tokens or branchings, not both");
  const double branchings_per_word = 1 - 1 / shares.mean_length;
  ExactInput input{shares, tokens, selection.branchings, selection.distance, threads};
  if (input.branchings) {
    require(branchings_per_word > 0, "branchings needs a mean sentence length above 1");
    input.tokens = *input.branchings / branchings_per_word;
  } else if (tokens) {
    input.branchings = *tokens * branchings_per_word;
  }
  Measurements out;
  for (const Observable* observable : observables(selection)) {
    if (observable->exact) observable->exact(input, out);
  }
  return out;
}

}  // namespace randlang
