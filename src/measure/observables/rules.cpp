// How many different rules a corpus uses, and how often.

#include "measure/counts.hpp"
#include "measure/layer_probe.hpp"
#include "measure/observable.hpp"

namespace randlang {
namespace {

constexpr CountNames kRules{"distinct_rules", "rule_growth", "rule_spectrum"};
constexpr CountNames kWordRules{"distinct_word_rules", "word_rule_growth", "word_rule_spectrum"};

Report sampled_rules(Survey& survey) {
  if (!survey.derivations) return {};
  // Only these counts stop in mid-sentence; the other observables need whole ones.
  const auto limit = survey.selection.branchings;
  LayerProbe* hidden =
      limit ? survey.attach<LayerProbe>(survey.likely.rules, Layer::hidden, survey.outline, limit)
            : survey.layer(Layer::hidden);
  LayerProbe* surface = survey.layer(Layer::surface);
  hidden->track_distinct();
  if (surface) surface->track_distinct();
  return [=](Measurements& out) {
    report_counts(out, kRules, hidden->tally, hidden->distinct.error());
    if (surface) report_counts(out, kWordRules, surface->tally, surface->distinct.error());
  };
}

void exact_rules(const ExactInput& input, Measurements& out) {
  if (!input.tokens || !input.branchings) return;
  report_poisson(out, kRules, input.shares.hidden.shares, *input.branchings, input.threads);
  if (!input.grammar().word_rules()) return;
  report_poisson(out, kWordRules, input.shares.surface.shares, *input.tokens, input.threads);
}

void fast_rules(const RuleUses& uses, Measurements& out) {
  report_counts(out, kRules, uses.growth, uses.distinct_in_first_tenth, uses.counts);
}

}  // namespace

Observable rules_observable() {
  using enum Quantity::Kind;
  return {"rules",
          {{"distinct_rules", "distinct rules p", "distinct rules", "p", number, "", "1/N", true},
           {"rule_growth_slope", "exponent of p(n)", "growth exponent", R"(d\log p\,/\,d\log n)"},
           {"rule_growth", "p(n)", "distinct rules", "p", curve, "branchings", "1/N", true},
           {"rule_spectrum", "p_k", "rules", "p_k", spectrum, "uses", "1/N", true},
           {"distinct_word_rules", "word rules q", "distinct word rules", "q", number, "", "1/N", true},
           {"word_rule_growth_slope", "exponent of q", "growth exponent", R"(d\log q\,/\,d\log\ell)"},
           {"word_rule_growth", "growth of q", "distinct word rules", "q", curve, "tokens", "1/N", true},
           {"word_rule_spectrum", "q_k", "word rules", "q_k", spectrum, "uses", "1/N", true}},
          sampled_rules,
          exact_rules,
          fast_rules};
}

}  // namespace randlang
