// The specific heat −d⟨E⟩/dβ at β = 1, where β is a power on every weight, in its hidden and its surface
// part. Under the local measure each row is a system of its own, and its specific heat is the variance of its
// log weights. Under the global one the two parts add up to the variance of a derivation's energy on its
// tree.

#include <algorithm>
#include <cmath>

#include "measure/forest_probe.hpp"
#include "measure/layer_probe.hpp"
#include "measure/observable.hpp"
#include "numeric/exponentials.hpp"
#include "randlang/boltzmann/boltzmann.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang {
namespace {

// A central difference of exact energies, good to about 10⁻⁷.
ForestProbe::Totals global_heat(const Language& language, std::span<const std::uint8_t> shapes, int threads) {
  constexpr double kStep = 1e-5;
  const auto energies = [&](double beta) {
    const Thermodynamics totals = thermodynamics(language, shapes, {.beta = beta}, threads);
    return ForestProbe::Totals{totals.hidden_energy, totals.word_energy};
  };
  const ForestProbe::Totals warm = energies(1 - kStep), cold = energies(1 + kStep);
  return {(warm.hidden - cold.hidden) / (2 * kStep), (warm.surface - cold.surface) / (2 * kStep)};
}

double local_heat(const Rows& rows, const Law& heads) {
  Buffer<double> X(rows.width()), P(rows.width());
  double heat = 0;
  for (Symbol a = 0; a < rows.heads(); ++a) {
    poll_interrupt();
    if (heads[a] == 0) continue;
    rows.write_row(a, X);
    const RowSummary row = summarise(X);
    exponentials(X, row.log_sum, P.data());
    double variance = 0;
    for (std::size_t i = 0; i < X.size(); ++i) {
      if (P[i] > 0) variance += P[i] * std::pow(X[i] - row.mean_log_weight, 2);
    }
    heat += heads[a] * variance;
  }
  return heat;
}

Report sampled_global_heat(Survey& survey) {
  const Language* language = survey.outline.language;
  const auto* probe =
      survey.attach<ForestProbe>(0, [language, threads = survey.outline.threads](auto shapes) {
        return global_heat(*language, shapes, threads);
      });
  return [language, probe](Measurements& out) {
    const ForestProbe::Means means = probe->means();
    put(out, "specific_heat", means.hidden.estimate());
    if (language->grammar().word_rules()) put(out, "surface_specific_heat", means.surface.estimate());
  };
}

Report sampled_heat(Survey& survey) {
  const Language* language = survey.outline.language;
  if (!language) refuse("heat needs a Grammar: rules without weights have no energy");
  if (language->measure() == Measure::global) return sampled_global_heat(survey);
  LayerProbe *hidden = survey.layer(Layer::hidden), *surface = survey.layer(Layer::surface);
  for (LayerProbe* layer : {hidden, surface}) {
    if (!layer) continue;
    layer->normalise(survey.selection.rows);
    layer->scores->track_heat();
  }
  return [hidden, surface](Measurements& out) {
    put(out, "specific_heat", hidden->scores->heat.estimate());
    if (surface) put(out, "surface_specific_heat", surface->scores->heat.estimate());
  };
}

void exact_heat(const ExactInput& input, Measurements& out) {
  const RuleShares& shares = input.shares;
  const Rows* word_rules = input.grammar().word_rules();
  ForestProbe::Totals heat;
  if (shares.language.measure() == Measure::global) {
    const double words = std::ranges::count(shares.forest, 0);
    heat = global_heat(shares.language, shares.forest, input.threads);
    heat = {heat.hidden / (shares.forest.size() - words), heat.surface / words};
  } else {
    heat = {local_heat(input.grammar().rules(), shares.hidden.heads),
            word_rules ? local_heat(*word_rules, shares.surface.heads) : 0};
  }
  out.numbers["specific_heat"] = heat.hidden;
  if (word_rules) out.numbers["surface_specific_heat"] = heat.surface;
}

}  // namespace

Observable heat_observable() {
  using enum Quantity::Kind;
  return {.name = "heat",
          .quantities = {{"specific_heat", "specific heat C_d", "specific heat", "C_d", number, "", "1/logN"},
                         {"surface_specific_heat", "surface specific heat", "", "C_s", number, "", "1/logT"}},
          .sampled = sampled_heat,
          .exact = exact_heat,
          .in_all = false};
}

}  // namespace randlang
