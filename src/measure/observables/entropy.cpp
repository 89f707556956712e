// The entropy of a rule given its head, and the participation: from the weights where rules follow their
// rows, and otherwise from counts.

#include "measure/forest_probe.hpp"
#include "measure/layer_probe.hpp"
#include "measure/observable.hpp"
#include "randlang/boltzmann/boltzmann.hpp"

namespace randlang {
namespace {

// Under the global measure the probability of a derivation needs its tree's partition function, and the pass
// that finds it also gives the tree's exact entropy.
const ForestProbe* attach_global_entropy(Survey& survey) {
  return survey.attach<ForestProbe>(0, [outline = survey.outline](auto shapes) {
    return ForestProbe::Totals{thermodynamics(*outline.language, shapes, {}, outline.threads).hidden_entropy};
  });
}

// The chance that two different uses of a head take the same rule, averaged over the branchings.
double counted_participation(const Tally& rules) {
  Buffer<Symbol> heads(rules.distinct());
  Buffer<Tally::Id> rows(rules.distinct());
  std::ranges::transform(rules.items(), heads.begin(), &Rule::head);
  Tally().add(heads, rows.data());
  const Buffer<std::uint64_t> uses = rules.marginal({1, 0, 0});
  double same = 0, total = 0;
  for (std::size_t id = 0; id < rows.size(); ++id) {
    const double count = rules.counts()[id], others = uses[rows[id]] - 1;
    if (others == 0) continue;
    same += count * (count - 1) / others;
    total += count;
  }
  return same / total;
}

double mean_children(const Tally& rules, const RuleList* list) {
  if (!list) return 2;
  double children = 0;
  for (std::size_t id = 0; id < rules.distinct(); ++id)
    children += 1.0 * rules.counts()[id] * list->rules()[rules.items()[id].left].body.size();
  return children > 0 ? children / rules.total() : NAN;
}

void report_layer(Measurements& out, const char* name, const LayerProbe& layer, double scale) {
  if (layer.scores) return put(out, name, layer.scores->surprise.estimate(scale));
  const CountedEntropy joint = counted_entropy(spectrum(layer.tally.counts()));
  put(out, name, CountedEntropy{scale * (joint.value - layer.entropy({1, 0, 0}).value), scale * joint.bias});
}

void report_participation(Measurements& out, const Scores& scores) {
  Estimate own = scores.participation.estimate();
  const Estimate integrated = scores.integrated_participation.estimate();
  // The rows that were not met may hold the rare heavy ones, which only the second mean allows for.
  if (!scores.met_every_row()) own.error = std::hypot(own.error, integrated.value - own.value);
  put(out, "participation", own);
  put(out, "participation_integrated", integrated);
}

Report sampled_entropy(Survey& survey) {
  LayerProbe *hidden = survey.layer(Layer::hidden), *surface = survey.layer(Layer::surface);
  if (!hidden) return {};
  const Language* language = survey.outline.language;
  // Under the global measure a branching does not follow its normalised row, though a word does.
  const bool local = language && language->measure() == Measure::local;
  const auto* global = language && !local ? attach_global_entropy(survey) : nullptr;
  if (local) hidden->normalise(survey.selection.rows);
  if (language && surface) surface->normalise(survey.selection.rows);
  return [=, list = survey.outline.list](Measurements& out) {
    global ? put(out, "hidden_entropy", global->means().hidden.estimate(0.5))
           : report_layer(out, "hidden_entropy", *hidden, 1 / mean_children(hidden->tally, list));
    surface ? report_layer(out, "surface_entropy", *surface, 1) : put(out, "surface_entropy", Estimate{0, 0});
    if (local) return report_participation(out, *hidden->scores);
    out.numbers["participation"] = counted_participation(hidden->tally);
  };
}

void exact_entropy(const ExactInput& input, Measurements& out) {
  const RuleShares::Layer& hidden = input.shares.hidden;
  const Rows& rows = input.grammar().rules();
  const bool local = input.shares.language.measure() == Measure::local, rare = local && has_rare_rows(rows);
  double participation = 0, integrated = 0;
  for (Symbol a = 0; a < rows.heads(); ++a) {
    if (hidden.heads[a] == 0) continue;
    participation += sum_of_squares({&hidden.shares[a * rows.width()], rows.width()}) / hidden.heads[a];
    if (rare) integrated += hidden.heads[a] * integrate_heaviest(rows, a, rows.summary(a));
  }
  out.numbers["hidden_entropy"] = hidden.entropy / 2;
  out.numbers["surface_entropy"] = input.shares.surface.entropy;
  out.numbers["participation"] = participation;
  if (local) out.numbers["participation_integrated"] = rare ? integrated : participation;
}

void fast_entropy(const RuleUses& uses, Measurements& out) {
  out.numbers["hidden_entropy"] = uses.surprise / 2;
  out.numbers["participation"] = uses.chance;
}

}  // namespace

Observable entropy_observable() {
  using enum Quantity::Kind;
  return {
      "entropy",
      {{"hidden_entropy", "hidden entropy H_d", "hidden entropy", "H_d", number, "", "1/logN"},
       {"surface_entropy", "surface entropy", "", "H_{s|d}", number, "", "1/logT"},
       {"participation", "participation Y2", "participation", "Y_2"},
       {.name = "participation_integrated", .label = "Y2, heaviest weight integrated out", .shown = false}},
      sampled_entropy,
      exact_entropy,
      fast_entropy};
}

}  // namespace randlang
