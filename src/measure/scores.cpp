#include "measure/scores.hpp"

#include <numeric>

#include "randlang/numeric/parallel.hpp"

namespace randlang {

Scores::Scores(const Rows& rows, double share, const Setting& setting, std::uint64_t key)
    : rows_(rows),
      share_(share),
      threads_(setting.threads),
      random_(key),
      next_(gap()),
      heads_({rows.heads(), 1, 1}, share * setting.tokens) {}

// Geometric gaps give every rule the same chance, whatever the period of the trees.
double Scores::gap() { return std::floor(std::log(random_.uniform()) / std::log1p(-share_)); }

void Scores::weigh_new(std::span<const Rule> rules) {
  static constexpr std::size_t kBatch = 2048;
  const std::size_t known = scores_.size();
  scores_.resize(rules.size());
  parallel_for((rules.size() - known + kBatch - 1) / kBatch, threads_, [&](std::size_t task, int /*worker*/) {
    const std::size_t first = known + task * kBatch, count = std::min(kBatch, rules.size() - first);
    Buffer<Symbol> heads(count), lefts(count), rights(count);
    Buffer<double> weights(count);
    for (std::size_t i = 0; i < count; ++i) {
      heads[i] = rules[first + i].head;
      lefts[i] = rules[first + i].left;
      rights[i] = rules[first + i].right;
    }
    rows_.log_weights(heads, lefts, rights, weights);
    for (std::size_t i = 0; i < count; ++i) scores_[first + i] = {weights[i], 0, 0};
  });
}

void Scores::normalise(std::span<const Rule> rules, std::span<const Tally::Id> chosen) {
  static constexpr std::size_t kBatch = 32;
  Buffer<Symbol> heads(chosen.size());
  Buffer<Tally::Id> rows(chosen.size());
  std::ranges::transform(chosen, heads.begin(), [rules](Tally::Id id) { return rules[id].head; });
  heads_.add(heads, rows.data());

  const std::size_t known = summaries_.size();
  summaries_.resize(heads_.distinct());
  parallel_for(
      (summaries_.size() - known + kBatch - 1) / kBatch, threads_, [&](std::size_t task, int /*worker*/) {
        const std::size_t first = known + task * kBatch, end = std::min(first + kBatch, summaries_.size());
        for (std::size_t row = first; row < end; ++row) {
          const RowSummary summary = rows_.summary(heads_.items()[row].head);
          summaries_[row] = {summary.log_sum, summary.participation};
        }
      });

  for (std::size_t i = 0; i < chosen.size(); ++i) {
    Score& score = scores_[chosen[i]];
    score.surprise = std::max(0.0, summaries_[rows[i]].log_sum - score.log_weight);
    score.participation = summaries_[rows[i]].participation;
  }
}

void Scores::add(const Tally& tally, std::span<const std::size_t> ends, std::span<const Tally::Id> ids) {
  const std::size_t known = scores_.size();
  weigh_new(tally.items());
  if (share_ == 1) {
    Buffer<Tally::Id> fresh(scores_.size() - known);
    std::iota(fresh.begin(), fresh.end(), known);
    normalise(tally.items(), fresh);
  } else if (share_ > 0) {
    add_sample(tally, ends, ids);
  }
  std::size_t i = 0;
  for (const std::size_t end : ends) {
    const double size = end - i;
    Score sum{0, 0, 0};
    for (; i < end; ++i) {
      const Score& score = scores_[ids[i]];
      sum = {sum.log_weight + score.log_weight, sum.surprise + score.surprise,
             sum.participation + score.participation};
    }
    log_weight.add(sum.log_weight, size);
    if (share_ < 1) continue;
    surprise.add(sum.surprise, size);
    participation.add(sum.participation, size);
  }
}

void Scores::add_sample(const Tally& tally, std::span<const std::size_t> ends,
                        std::span<const Tally::Id> ids) {
  Buffer<Tally::Id> chosen;
  std::vector<std::size_t> chosen_ends;
  for (const std::size_t end : ends) {
    if (next_ >= end) continue;
    for (; next_ < end; next_ += 1 + gap()) chosen.push_back(ids[static_cast<std::size_t>(next_)]);
    chosen_ends.push_back(chosen.size());
  }
  next_ -= ids.size();
  normalise(tally.items(), chosen);
  std::size_t i = 0;
  for (const std::size_t end : chosen_ends) {
    const double size = end - i;
    double surprises = 0, participations = 0;
    for (; i < end; ++i) {
      surprises += scores_[chosen[i]].surprise;
      participations += scores_[chosen[i]].participation;
    }
    surprise.add(surprises, size);
    participation.add(participations, size);
  }
}

}  // namespace randlang
