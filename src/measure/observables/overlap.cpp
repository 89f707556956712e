// The order parameter Q2 and the overlaps q0 and q1.

#include <cmath>
#include <numeric>

#include "measure/group_counts.hpp"
#include "measure/observable.hpp"
#include "randlang/measure/averages.hpp"
#include "randlang/measure/order.hpp"

namespace randlang {
namespace {

constexpr std::size_t kGroups = GroupCounts::kGroups;
using ByGroup = GroupCounts::ByGroup;

// Q2, and q0 and q1 divided by n², from the sums of the squared shares of rules and of heads.
std::map<std::string, double> overlaps(double N, double rule_squares, double head_squares) {
  const double K = N * N;
  return {{"Q2", K * (K * rule_squares - head_squares)},
          {"q0", rule_squares / (N * K)},
          {"q1", (head_squares - rule_squares) / (N * K * (K - 1))}};
}

double sum(const ByGroup& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

// The sum of squared frequencies: over all groups in the last entry, and without group g in entry g.
std::array<double, kGroups + 1> squares(const GroupCounts& items) {
  const auto add_cross = [](ByGroup& cross, const ByGroup& count) {
    const double total = sum(count);
    for (std::size_t g = 0; g < kGroups; ++g) cross[g] += count[g] * (total - count[g]);
  };
  ByGroup same{}, any{};
  for (const ByGroup& count : items.counts) add_cross(same, count);
  add_cross(any, items.sizes);
  std::array<double, kGroups + 1> result{};
  for (std::size_t g = 0; g < kGroups; ++g) result[g] = (sum(same) - 2 * same[g]) / (sum(any) - 2 * any[g]);
  result.back() = sum(same) / sum(any);
  return result;
}

class OverlapProbe : public Probe {
 public:
  OverlapProbe(Symbol N, double tokens) : N_(N), rules_({N, N, N}, tokens), heads_({N, 1, 1}, tokens) {}

  void add(const Slice& slice) override { add_to(std::nullopt, slice); }

  void add_to(std::optional<std::size_t> group, const Slice& slice) {
    rules_.add(slice, slice.rules, group);
    heads_.add<Symbol>(slice, heads_of(slice), group);
  }

  void report(Measurements& out) const {
    const auto rules = squares(rules_), heads = squares(heads_);
    std::map<std::string, std::vector<double>> without_one;
    for (std::size_t g = 0; g < kGroups; ++g) {
      for (const auto& [name, value] : overlaps(N_, rules[g], heads[g])) {
        if (rules_.sizes[g] > 0) without_one[name].push_back(value);
      }
    }
    // If no rule is met twice the jackknife sees no noise, so an error is at least what one such pair adds.
    const auto one_more =
        overlaps(N_, rules.back() + 1 / GroupCounts::products(rules_.sizes)[2], heads.back());
    for (const auto& [name, value] : overlaps(N_, rules.back(), heads.back())) {
      const auto& values = without_one[name];
      const double error = values.size() > 2 ? (values.size() - 1) * covering_mean(values).error : NAN;
      put(out, name, Estimate{value, std::max(error, std::abs(one_more.at(name) - value))});
    }
  }

 private:
  Symbol N_;
  GroupCounts rules_, heads_;
};

Report sampled_overlap(Survey& survey) {
  if (!survey.binary()) return {};
  const double entries = GroupCounts::kEntries * (survey.likely.rules + survey.likely.heads);
  const auto* probe = survey.attach<OverlapProbe>(entries, survey.outline.symbols, survey.outline.tokens);
  return [probe](Measurements& out) { probe->report(out); };
}

void exact_overlap(const ExactInput& input, Measurements& out) {
  const RuleShares::Layer& hidden = input.shares.hidden;
  out.numbers.merge(
      overlaps(hidden.heads.size(), sum_of_squares(hidden.shares), sum_of_squares(hidden.heads)));
}

}  // namespace

Measurements overlap(const Corpus& first, const Corpus& second) {
  require_binary(first);
  require_binary(second);
  require(first.symbols == second.symbols,
          "the corpora have different numbers of hidden symbols: ", first.symbols, " and ", second.symbols);
  require(&first != &second, "give two independent corpora, not the same one twice");
  OverlapProbe probe(first.symbols, first.token_count());
  for_each_slice(first, 0, [&](const Slice& slice) { probe.add_to(0, slice); });
  for_each_slice(second, 0, [&](const Slice& slice) { probe.add_to(1, slice); });
  Measurements out;
  probe.report(out);
  std::erase_if(out.numbers, [](const auto& entry) { return entry.first.ends_with("_error"); });
  return out;
}

Observable overlap_observable() {
  using enum Quantity::Kind;
  using enum Quantity::Averaging;
  return {"overlap",
          {{"Q2", "order parameter Q2", "overlap", "Q_2", number, "", "1/N^3", true, true, long_tailed},
           {"q0", "q0 / n²", "overlap", "q_0/n^2", number, "", "", true, true, long_tailed},
           {"q1", "q1 / n²", "overlap", "q_1/n^2", number, "", "", true}},
          sampled_overlap,
          exact_overlap};
}

}  // namespace randlang
