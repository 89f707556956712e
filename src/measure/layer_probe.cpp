#include "measure/layer_probe.hpp"

namespace randlang {

LayerProbe::LayerProbe(Layer layer, const Outline& outline, std::optional<std::uint64_t> limit)
    : tally(layer == Layer::surface ? Rule{outline.symbols, outline.words, 1}
            : outline.list ? Rule{outline.symbols, static_cast<Symbol>(outline.list->rules().size()), 1}
                           : Rule{outline.symbols, outline.symbols, outline.symbols},
            outline.tokens),
      hidden_(layer == Layer::hidden),
      outline_(outline),
      limit_(limit),
      passages_(outline) {
  if (!outline.language) return;
  rows = hidden_ ? &outline.language->grammar().rules() : outline.language->grammar().word_rules();
}

void LayerProbe::score(double share) {
  scores =
      std::make_unique<Scores>(*rows, share, outline_, derive(mix(seed_key(outline_.seed) + 1), hidden_));
}

void LayerProbe::weigh() {
  if (!scores) score(0);
}

void LayerProbe::normalise(double budget) {
  if (budget == 0) budget = std::max(4096.0, outline_.tokens / 100);
  score(outline_.symbols <= budget ? 1 : std::min(1.0, budget / outline_.tokens));
}

void LayerProbe::add(const Slice& slice) {
  const auto ends = passages_.ends(hidden_ ? std::span(slice.rule_ends) : slice.emitted_ends);
  ids_.resize(limit_ ? std::min<std::uint64_t>(ends.back(), *limit_ - tally.total()) : ends.back());
  if (hidden_) {
    tally.add(slice.rules.first(ids_.size()), ids_.data());
  } else {
    tally.add_pairs(slice.hidden, slice.emitted, ids_.data());
  }
  if (tracks_distinct_) distinct.add(ends, ids_, tally.distinct());
  if (scores) scores->add(tally, ends, ids_);
}

}  // namespace randlang
