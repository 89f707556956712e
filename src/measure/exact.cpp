#include "randlang/measure/exact.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "measure/formulas.hpp"
#include "measure/names.hpp"
#include "randlang/measure/order.hpp"
#include "randlang/measure/poisson.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang {
namespace {

using Law = std::vector<double>;

double entropy_of(const Law& law) {
  double entropy = 0;
  for (const double p : law) entropy -= p == 0 ? 0 : p * std::log(p);
  return entropy;
}

double squares(std::span<const double> values) {
  return std::transform_reduce(values.begin(), values.end(), values.begin(), 0.0);
}

// Sums a table of shape (outer, size, inner) over its middle axis.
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

Curve by_symbol(const Law& law) {
  Curve curve;
  for (std::size_t a = 0; a < law.size(); ++a) curve.add(a, law[a]);
  return curve;
}

void report_poisson(Measurements& out, const CountNames& names, std::span<const double> shares, double n,
                    int threads) {
  const Curve& growth = out.curves[names.growth] = poisson_growth(shares, n, threads);
  out.numbers[names.distinct] = growth.y.empty() ? 0 : growth.y.back();
  out.curves[names.spectrum] = poisson_spectrum(shares, n, threads);
}

void report_words(Measurements& out, const Usage& usage, std::optional<double> tokens, int threads) {
  Law law = sum_over(usage.surface.shares, usage.grammar.symbols(), usage.grammar.words());
  out.numbers["word_entropy"] = entropy_of(law);
  if (tokens) report_poisson(out, kWordNames, law, *tokens, threads);
  std::ranges::sort(law, std::greater());
  for (const std::uint64_t rank : log_marks(law.size())) {
    out.curves["zipf"].add(rank, tokens.value_or(1) * law[rank - 1]);
  }
}

void report_entropy(Measurements& out, const Usage& usage) {
  const std::size_t N = usage.grammar.symbols();
  double participation = 0;
  for (std::size_t a = 0; a < N; ++a) {
    const double head = usage.hidden.heads[a];
    if (head != 0) participation += squares({&usage.hidden.shares[a * N * N], N * N}) / head;
  }
  out.numbers["hidden_entropy"] = usage.hidden.entropy / 2;
  out.numbers["surface_entropy"] = usage.surface.entropy;
  out.numbers["participation"] = participation;
}

void report_energy(Measurements& out, const Usage& usage) {
  out.numbers["mean_log_weight"] = usage.hidden.mean_log_weight;
  out.numbers["energy"] = std::log(usage.grammar.rules().width()) - usage.hidden.mean_log_weight;
  if (!usage.grammar.word_rules()) return;
  out.numbers["surface_energy"] = std::log(usage.grammar.words()) - usage.surface.mean_log_weight;
}

void report_children(Measurements& out, const Usage& usage, const Plan& plan) {
  const std::size_t N = usage.grammar.symbols();
  const auto& shares = usage.hidden.shares;
  const Law siblings = sum_over(shares, N, N * N), left = sum_over(siblings, N, 1),
            right = sum_over(siblings, N, N);
  if (plan.information) {
    const double children = entropy_of(left) + entropy_of(right);
    const double with_parent = entropy_of(sum_over(shares, N, 1)) + entropy_of(sum_over(shares, N, N));
    out.numbers["parent_child_information"] = entropy_of(usage.hidden.heads) + (children - with_parent) / 2;
    out.numbers["sibling_information"] = children - entropy_of(siblings);
  }
  if (!plan.symbols) return;
  Law child(N);
  double second = 0, fourth = 0;
  for (std::size_t a = 0; a < N; ++a) {
    child[a] = (left[a] + right[a]) / 2;
    second += std::pow(child[a] - 1.0 / N, 2) / N;
    fourth += std::pow(child[a] - 1.0 / N, 4) / N;
  }
  report_binder(out, second, fourth);
  out.curves["child_frequencies"] = by_symbol(child);
  out.curves["head_frequencies"] = by_symbol(usage.hidden.heads);
  out.curves["leaf_frequencies"] = by_symbol(usage.surface.heads);
}

}  // namespace

Measurements exact(const Usage& usage, const Plan& plan, std::optional<double> tokens, int threads) {
  require(!tokens || !plan.branchings, "give tokens or branchings, not both");
  const double branchings_per_word = 1 - 1 / usage.mean_length;
  require(!plan.branchings || branchings_per_word > 0, "branchings needs a mean sentence length above 1");
  if (plan.branchings) tokens = *plan.branchings / branchings_per_word;

  Measurements out = plan.sparsity ? sparsities(usage.grammar) : Measurements{};
  if (plan.rules && tokens) {
    const double n = plan.branchings ? *plan.branchings : *tokens * branchings_per_word;
    report_poisson(out, kRuleNames, usage.hidden.shares, n, threads);
    if (usage.grammar.word_rules())
      report_poisson(out, kWordRuleNames, usage.surface.shares, *tokens, threads);
  }
  if (plan.words) report_words(out, usage, tokens, threads);
  if (plan.entropy) report_entropy(out, usage);
  if (plan.energy) report_energy(out, usage);
  if (plan.overlap) {
    out.numbers.merge(
        overlaps(usage.grammar.symbols(), squares(usage.hidden.shares), squares(usage.hidden.heads)));
  }
  if (plan.information || plan.symbols) report_children(out, usage, plan);
  return out;
}

}  // namespace randlang
