// The mean log weight of the rules in use, and the energies that follow from it.

#include "measure/layer_probe.hpp"
#include "measure/observable.hpp"

namespace randlang {
namespace {

void report_energy(Measurements& out, Layer layer, double width, double log_weight) {
  out.numbers[layer == Layer::hidden ? "energy" : "surface_energy"] = std::log(width) - log_weight;
  if (layer == Layer::hidden) out.numbers["mean_log_weight"] = log_weight;
}

Report sampled_energy(Survey& survey) {
  if (!survey.outline.language) return {};
  LayerProbe *hidden = survey.layer(Layer::hidden), *surface = survey.layer(Layer::surface);
  hidden->weigh();
  if (surface) surface->weigh();
  return [=](Measurements& out) {
    const auto report = [&](Layer layer, const LayerProbe& probe) {
      const Estimate mean = probe.scores->log_weight.estimate();
      report_energy(out, layer, probe.rows->width(), mean.value);
      return mean.error;
    };
    out.numbers["energy_error"] = out.numbers["mean_log_weight_error"] = report(Layer::hidden, *hidden);
    if (surface) out.numbers["surface_energy_error"] = report(Layer::surface, *surface);
  };
}

void exact_energy(const ExactInput& input, Measurements& out) {
  const Grammar& grammar = input.grammar();
  report_energy(out, Layer::hidden, grammar.rules().width(), input.shares.hidden.mean_log_weight);
  if (grammar.word_rules())
    report_energy(out, Layer::surface, grammar.words(), input.shares.surface.mean_log_weight);
}

void fast_energy(const RuleUses& uses, Measurements& out) {
  report_energy(out, Layer::hidden, uses.width, uses.log_weight);
}

}  // namespace

Observable energy_observable() {
  using enum Quantity::Kind;
  return {"energy",
          {{"energy", "energy E_d", "energy", "E_d", number, "", "1/logN"},
           {"surface_energy", "surface energy", "", "E_s", number, "", "1/logT"},
           {.name = "mean_log_weight",
            .label = "mean log weight",
            .symbol = R"(\langle X\rangle)",
            .collapse = "1/logN",
            .shown = false}},
          sampled_energy,
          exact_energy,
          fast_energy};
}

}  // namespace randlang
