#include <optional>

#include "measure/names.hpp"
#include "measure/scores.hpp"

namespace randlang {
namespace {

const Rows* rows_of(Layer layer, const Language* language) {
  if (!language) return nullptr;
  return layer == Layer::hidden ? &language->grammar().rules() : language->grammar().word_rules();
}

double counted_entropy(const Tally& tally, Rule keep) { return entropy(spectrum(tally.marginal(keep))); }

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

class LayerProbe : public Probe {
 public:
  LayerProbe(Layer layer, const Setting& setting, const Plan& plan)
      : hidden_(layer == Layer::hidden),
        plan_(plan),
        passages_(setting),
        rows_(rows_of(layer, setting.language)),
        // Under the global measure a branching does not follow its normalised row, though a word does.
        follows_rows_(rows_ && (!hidden_ || setting.language->measure() == Measure::local)),
        tally_(hidden_ ? Rule{setting.symbols, setting.symbols, setting.symbols}
                       : Rule{setting.symbols, setting.words, 1},
               setting.tokens) {
    const bool normalises = plan.entropy && follows_rows_;
    if (!normalises && !(plan.energy && rows_)) return;
    const double budget = plan.rows > 0 ? plan.rows : std::max(4096.0, setting.tokens / 100);
    const double share = setting.symbols <= budget ? 1 : std::min(1.0, budget / setting.tokens);
    scores_.emplace(*rows_, normalises ? share : 0, setting,
                    derive(mix(seed_key(setting.seed) + 1), hidden_));
  }

  void add(const Slice& slice) override {
    const auto ends = passages_.ends(hidden_ ? slice.rule_ends : slice.word_ends);
    ids_.resize(ends.back());
    if (hidden_) {
      if (plan_.branchings)
        ids_.resize(std::min<std::uint64_t>(ids_.size(), *plan_.branchings - tally_.total()));
      tally_.add(slice.rules.first(ids_.size()), ids_.data());
    } else {
      tally_.add_pairs(slice.hidden, slice.words, ids_.data());
    }
    if (plan_.rules) distinct_error_.add(ends, ids_, tally_.distinct());
    if (scores_) scores_->add(tally_, ends, ids_);
  }

  void report(Measurements& out) const override {
    if (plan_.rules)
      report_counts(out, hidden_ ? kRuleNames : kWordRuleNames, tally_, distinct_error_.error());
    if (plan_.entropy) report_entropy(out);
    if (plan_.energy && scores_) {
      const Estimate mean = scores_->log_weight.estimate();
      put(out, hidden_ ? "energy" : "surface_energy", {std::log(rows_->width()) - mean.value, mean.error});
      if (hidden_) put(out, "mean_log_weight", mean);
    }
    if (plan_.information && hidden_) {
      const auto of = [this](Rule keep) { return counted_entropy(tally_, keep); };
      const double children = of({0, 1, 0}) + of({0, 0, 1});
      out.numbers["parent_child_information"] =
          of({1, 0, 0}) + (children - of({1, 1, 0}) - of({1, 0, 1})) / 2;
      out.numbers["sibling_information"] = children - of({0, 1, 1});
    }
  }

 private:
  void report_entropy(Measurements& out) const {
    const char* name = hidden_ ? "hidden_entropy" : "surface_entropy";
    const double per_child = hidden_ ? 0.5 : 1;
    if (follows_rows_ && scores_) {
      put(out, name, scores_->surprise.estimate(per_child));
      if (hidden_) put(out, "participation", scores_->participation.estimate());
      return;
    }
    if (hidden_) out.numbers["participation"] = counted_participation(tally_);
    if (rows_) return;
    out.numbers[name] = per_child * (entropy(spectrum(tally_.counts())) - counted_entropy(tally_, {1, 0, 0}));
  }

  bool hidden_;
  Plan plan_;
  Passages passages_;
  const Rows* rows_;
  bool follows_rows_;
  Tally tally_;
  Buffer<Tally::Id> ids_;
  DistinctError distinct_error_;
  std::optional<Scores> scores_;
};

}  // namespace

std::unique_ptr<Probe> layer_probe(Layer layer, const Setting& setting, const Plan& plan) {
  return std::make_unique<LayerProbe>(layer, setting, plan);
}

}  // namespace randlang
