// The least loss after n words: what the best possible learner, who knows the ensemble and sees the
// derivations, expects to lose on the rules of the next word. Those are the branchings since the word before,
// in pre-order, and its word rule.

#include <algorithm>
#include <cmath>
#include <optional>

#include "measure/layer_learner.hpp"
#include "measure/observable.hpp"

namespace randlang {
namespace {

/// The words that come after n ± n/10 others.
struct Window {
  explicit Window(std::uint64_t middle) : n(middle), begin(n - n / 10), end(n + n / 10 + 1) {}
  bool holds(std::uint64_t place) const { return begin <= place && place < end; }

  std::uint64_t n, begin, end;
  theory::NextRule sum;
};

class LearningProbe : public Probe {
 public:
  LearningProbe(const Outline& outline, const Ensemble& ensemble)
      : outline_(outline),
        key_(mix(seed_key(outline.seed) + 3)),
        hidden_(theory::Row::hidden(ensemble.N, ensemble.x),
                {outline.symbols, outline.symbols, outline.symbols}, outline.tokens, derive(key_, 0)) {
    if (ensemble.T > 0) {
      surface_.emplace(theory::Row::surface(ensemble.T, ensemble.y), Rule{outline.symbols, outline.words, 1},
                       outline.tokens, derive(key_, 1));
    }
    for (const std::uint64_t n : log_marks(std::llround(std::min(outline.tokens, 0x1p62))))
      windows_.emplace_back(n);
  }

  void add(const Slice& slice) override {
    std::size_t word = 0, rule = 0;
    while (word < slice.words.size() && missing() > 0) {
      const std::size_t words = std::min<std::uint64_t>(next_edge() - place_, slice.words.size() - word);
      std::size_t rules = 0;
      for (std::size_t node = word + rule; node < word + words + rule + rules; ++node)
        rules += slice.shapes[node];
      read(hidden_, slice.rules.subspan(rule, rules));
      if (surface_) {
        Buffer<Rule> emissions(words);
        for (std::size_t i = 0; i < words; ++i)
          emissions[i] = {slice.hidden[word + i], slice.words[word + i], 0};
        read(*surface_, emissions);
      }
      word += words;
      rule += rules;
      place_ += words;
    }
  }

  /// The last window reaches beyond the corpus, so fresh sentences fill it.
  void finish() {
    Request more{.seed = derive(key_, 2), .derivations = true, .threads = outline_.threads};
    while (missing() > 0) {
      more.tokens = std::min<std::uint64_t>(missing(), 1 << 18);
      const Corpus corpus = sample(*outline_.language, more);
      for_each_slice(corpus, 0, [&](const Slice& slice) { add(slice); });
      more.first += corpus.sentences();
    }
  }

  void report(Measurements& out) const {
    Curve &loss = out.curves["least_loss_curve"], &excess = out.curves["excess_loss_curve"];
    for (const Window& window : windows_) {
      loss.add(window.n, window.sum.loss / (window.end - window.begin));
      excess.add(window.n, window.sum.excess / (window.end - window.begin));
    }
    out.numbers["least_loss"] = loss.y.back();
    out.numbers["excess_loss"] = excess.y.back();
  }

 private:
  std::uint64_t missing() const { return windows_.back().end - place_; }

  std::uint64_t next_edge() const {
    std::uint64_t nearest = windows_.back().end;
    for (const Window& window : windows_) {
      if (window.end > place_) nearest = std::min(nearest, window.begin > place_ ? window.begin : window.end);
    }
    return nearest;
  }

  // No edge of a window lies among these rules.
  void read(LayerLearner& learner, std::span<const Rule> rules) {
    const auto open = [&](const Window& window) { return window.holds(place_); };
    if (std::ranges::none_of(windows_, open)) return learner.read(rules);
    const theory::NextRule sum = learner.forecast(rules);
    for (Window& window : windows_) {
      if (open(window)) window.sum = {window.sum.loss + sum.loss, window.sum.excess + sum.excess};
    }
  }

  Outline outline_;
  std::uint64_t key_, place_ = 0;
  LayerLearner hidden_;
  std::optional<LayerLearner> surface_;
  std::vector<Window> windows_;
};

Report sampled_learning(Survey& survey) {
  const Language* language = survey.outline.language;
  const std::optional<Ensemble> ensemble = language ? language->grammar().ensemble() : std::nullopt;
  if (!ensemble || language->measure() != Measure::local)
    refuse("learning needs a random Grammar under the local measure: the learner has to know its ensemble");
  const double entries = 1.3 * (survey.likely.rules + survey.likely.word_rules) + 4 * survey.likely.heads;
  auto* probe = survey.attach<LearningProbe>(entries, survey.outline, *ensemble);
  return [probe](Measurements& out) {
    probe->finish();
    probe->report(out);
  };
}

}  // namespace

Observable learning_observable() {
  using enum Quantity::Kind;
  return {
      .name = "learning",
      .quantities = {{"least_loss", "least loss", "least loss", "L"},
                     {"excess_loss", "excess of the least loss", "excess loss", "L - H", number, "", "",
                      true},
                     {"least_loss_curve", "L(ℓ)", "least loss", "L", curve, "tokens"},
                     {"excess_loss_curve", "L(ℓ) − H", "excess loss", "L - H", curve, "tokens", "", true}},
      .sampled = sampled_learning,
      .in_all = false};
}

}  // namespace randlang
