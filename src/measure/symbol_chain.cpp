#include "measure/symbol_chain.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "measure/node_laws.hpp"
#include "numeric/exponentials.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang {

const Language& with_chain(const Language* language, const char* group) {
  constexpr Symbol kMostSymbols = 512;  // Each of these groups then takes some seconds.
  if (!language || language->measure() != Measure::local)
    refuse(group, " needs a Grammar under the local measure");
  require(language->symbols() <= kMostSymbols, group, " needs N up to ", kMostSymbols, ", not ",
          language->symbols());
  return *language;
}

void for_each_rule_law(const Rows& rows, const std::function<void(Symbol, std::span<const double>)>& body) {
  Buffer<double> row(rows.width());
  for (Symbol a = 0; a < rows.heads(); ++a) {
    poll_interrupt();
    rows.write_row(a, row);
    const double top = largest(row);
    require(top > -kInfinity, "the chain of symbols needs a rule for every symbol, and symbol ", a,
            " has none");
    const double scale = 1 / exponentials(row, top, row.data());
    for (double& weight : row) weight *= scale;
    body(a, row);
  }
}

std::vector<double> step_matrix(const Rows& rows) {
  const std::size_t N = rows.heads();
  std::vector<double> step(N * N);
  for_each_rule_law(rows, [&](Symbol a, std::span<const double> P) { add_children(P, {&step[a * N], N}); });
  return step;
}

std::vector<double> log_step_matrix(const Rows& rows) {
  constexpr double kSafe = 1e-280;
  const std::size_t N = rows.heads();
  std::vector<double> step = step_matrix(rows);
  Buffer<double> row(N * N), with_child(2 * N);
  for (Symbol a = 0; a < N; ++a) {
    poll_interrupt();
    const std::span chances(&step[a * N], N);
    const bool safe = std::ranges::min(chances) > kSafe;
    for (double& chance : chances) chance = std::log(chance);
    if (safe) continue;
    rows.write_row(a, row);
    const double log_sum = log_sum_exp(row) + std::numbers::ln2;
    for (std::size_t b = 0; b < N; ++b) {
      for (std::size_t c = 0; c < N; ++c) {
        with_child[c] = row[b * N + c];
        with_child[N + c] = row[c * N + b];
      }
      chances[b] = log_sum_exp(with_child) - log_sum;
    }
  }
  return step;
}

}  // namespace randlang
