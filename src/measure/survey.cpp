#include <algorithm>
#include <cmath>

#include "measure/layer_probe.hpp"
#include "measure/observable.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang {

Survey::Survey(const Outline& outline, const Selection& selection, bool derivations)
    : outline(outline), selection(selection), derivations(derivations) {
  require(selection.branchings != 0, "branchings must be at least 1");
  if (const auto ensemble = outline.language ? outline.language->grammar().ensemble() : std::nullopt) {
    // t draws from a frozen row meet about t^a rules, with a near √(8x), or √(4y) for words.
    const double N = ensemble->N, T = ensemble->T, heads = std::clamp(outline.tokens, 1.0, N);
    const auto distinct = [&](double width, double a) {
      return heads * std::min(width, std::pow(outline.tokens / heads, std::min(1.0, 0.85 * a)));
    };
    const double word_rules = distinct(T, std::sqrt(4 * ensemble->y));
    likely = {heads, distinct(N * N, std::sqrt(8 * ensemble->x)), word_rules,
              T > 0 ? std::min(T, word_rules) : heads};
  }
  for (const Observable* observable : observables(selection)) {
    if (Report report = observable->sampled(*this)) reports_.push_back(std::move(report));
  }
  constexpr double kEntryBytes = 80;  // Every growing array is checked as well.
  require_memory(kEntryBytes * entries_,
                 message("counting the distinct rules and words of ", std::round(outline.tokens), " tokens"));
}

LayerProbe* Survey::layer(Layer which) {
  const bool hidden = which == Layer::hidden;
  const bool word_rules = outline.list ? std::ranges::any_of(outline.list->rules(), &Production::is_word_rule)
                                       : !outline.language || outline.language->grammar().word_rules();
  if (!derivations || (!hidden && !word_rules)) return nullptr;
  LayerProbe*& probe = layers_[hidden];
  if (!probe) probe = attach<LayerProbe>(hidden ? likely.rules : likely.word_rules, which, outline);
  return probe;
}

void Survey::add(const Corpus& corpus, const Progress& progress) {
  for_each_slice(corpus, sentences_, [&](const Slice& slice) {
    // A short slice is not worth the start of a thread.
    parallel_for(probes_.size(), slice.words.size() < 8192 ? 1 : outline.threads,
                 [&](std::size_t probe, int /*worker*/) { probes_[probe]->add(slice); });
    tokens_ += slice.words.size();
    branchings_ += slice.rules.size();
    if (progress) progress(std::min<double>(tokens_, outline.tokens), outline.tokens);
  });
  sentences_ += corpus.sentences();
}

Measurements Survey::report() const {
  Measurements out;
  out.numbers["sentences"] = sentences_;
  out.numbers["tokens"] = tokens_;
  if (derivations) out.numbers["branchings"] = selection.branchings.value_or(branchings_);
  for (const Report& report : reports_) report(out);
  return out;
}

}  // namespace randlang
