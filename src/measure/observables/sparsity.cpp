// The mean squared log weights of a grammar.

#include <cmath>
#include <numeric>

#include "measure/observable.hpp"
#include "randlang/measure/averages.hpp"
#include "randlang/measure/order.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang {
namespace {

Estimate mean_square(const Rows& rows, bool random) {
  if (!random || 1.0 * rows.heads() * rows.width() <= 0x1p22) {
    Buffer<double> row(rows.width());
    double sum = 0;
    for (Symbol head = 0; head < rows.heads(); ++head) {
      poll_interrupt();
      rows.write_row(head, row);
      sum += std::inner_product(row.begin(), row.end(), row.begin(), 0.0);
    }
    return {sum / rows.heads() / rows.width(), 0};
  }
  constexpr std::size_t kSample = 1 << 16;
  Buffer<Symbol> heads(kSample), lefts(kSample), rights(kSample);
  Stream places(seed_key(0));
  for (std::size_t i = 0; i < kSample; ++i) {
    heads[i] = places.below(rows.heads());
    lefts[i] = places.below(rows.lefts());
    rights[i] = places.below(rows.rights());
  }
  Buffer<double> squares(kSample);
  rows.log_weights(heads, lefts, rights, squares);
  for (double& value : squares) value *= value;
  return mean_over_grammars(squares);
}

void exact_sparsity(const ExactInput& input, Measurements& out) {
  out.numbers.merge(sparsities(input.grammar()).numbers);
}

Report sampled_sparsity(Survey& survey) {
  const Language* language = survey.outline.language;
  if (!language) return {};
  return [language](Measurements& out) { out.numbers.merge(sparsities(language->grammar()).numbers); };
}

}  // namespace

Measurements sparsities(const Grammar& grammar) {
  Measurements out;
  const bool random = grammar.ensemble().has_value();
  put(out, "hidden_sparsity", mean_square(grammar.rules(), random));
  if (grammar.word_rules()) put(out, "surface_sparsity", mean_square(*grammar.word_rules(), random));
  return out;
}

Observable sparsity_observable() {
  return {.name = "sparsity",
          .quantities = {{"hidden_sparsity", "sparsity s_d", "sparsity", "s_d"},
                         {"surface_sparsity", "sparsity s_s", "sparsity", "s_s"}},
          .sampled = sampled_sparsity,
          .exact = exact_sparsity,
          .derivations = false};
}

}  // namespace randlang
