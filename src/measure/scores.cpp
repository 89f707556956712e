#include "measure/scores.hpp"

#include <numeric>

#include "numeric/exponentials.hpp"
#include "randlang/numeric/parallel.hpp"
#include "weights/random_rows.hpp"

namespace randlang {

bool has_rare_rows(const Rows& rows) {
  // How often a head is used depends on its own row to order 1/N, so short rows are better left as they are.
  // The second condition is x > 1/8.
  const auto* random = dynamic_cast<const RandomRows*>(&rows);
  return random && rows.rights() > 64 && std::pow(random->law().sigma, 2) < 1.99 * std::log(rows.width());
}

// The heaviest weight is a normal above the second. Its excess e^(u − e^(−u)) decays doubly exponentially at
// both ends, so the trapezoid rule in u converges fast.
double integrate_heaviest(const Rows& rows, Symbol head, const RowSummary& row) {
  constexpr std::size_t kNodes = 48;
  using Nodes = std::array<double, kNodes>;
  static const auto nodes = [] {
    std::array<Nodes, 2> table{};
    for (std::size_t i = 0; i < kNodes; ++i) {
      const double u = 0.125 * i - 2.5;
      table[0][i] = std::exp(u - std::exp(-u)) / 4;
      table[1][i] = table[0][i] * (1 + std::exp(-u));
    }
    return table;
  }();
  const auto& [excess, widths] = nodes;
  const auto& random = static_cast<const RandomRows&>(rows);
  const Buffer<double> X = random.log_weights_at(std::span<const Edge>(random.edges(head, 1).data(), 2));
  const double sigma = random.law().sigma, top = std::exp(X[0] - row.log_sum),
               second = std::exp(X[1] - row.log_sum);
  const double rest = std::max(1 - top, second),
               rest_squares = std::max(row.participation - top * top, second * second);
  Nodes densities, weights;
  for (std::size_t i = 0; i < kNodes; ++i) {
    densities[i] = -excess[i] * (X[1] / sigma + excess[i] / 2);
    weights[i] = sigma * excess[i];
  }
  exponentials(densities, 0, densities.data());
  exponentials(weights, 0, weights.data());
  double sum = 0, mass = 0;
  for (std::size_t i = 0; i < kNodes; ++i) {
    const double weight = second * weights[i], total = rest + weight;
    sum += widths[i] * densities[i] * (rest_squares + weight * weight) / (total * total);
    mass += widths[i] * densities[i];
  }
  return sum / mass;
}

Scores::Scores(const Rows& rows, double share, const Outline& outline, std::uint64_t key)
    : rows_(rows),
      share_(share),
      threads_(outline.threads),
      random_(key),
      next_(gap()),
      heads_({rows.heads(), 1, 1}, share * outline.tokens) {}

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
    for (std::size_t i = 0; i < count; ++i) scores_[first + i] = {weights[i], 0, 0, 0};
  });
}

void Scores::normalise(std::span<const Rule> rules, std::span<const Tally::Id> chosen) {
  static constexpr std::size_t kBatch = 32;
  Buffer<Symbol> heads(chosen.size());
  Buffer<Tally::Id> rows(chosen.size());
  std::ranges::transform(chosen, heads.begin(), [rules](Tally::Id id) { return rules[id].head; });
  heads_.add(heads, rows.data());

  const std::size_t known = summaries_.size();
  const bool rare = has_rare_rows(rows_);
  summaries_.resize(heads_.distinct());
  parallel_for(
      (summaries_.size() - known + kBatch - 1) / kBatch, threads_, [&](std::size_t task, int /*worker*/) {
        const std::size_t first = known + task * kBatch, end = std::min(first + kBatch, summaries_.size());
        for (std::size_t row = first; row < end; ++row) {
          const Symbol head = heads_.items()[row].head;
          const RowSummary summary = rows_.summary(head);
          summaries_[row] = {summary.log_sum, summary.mean_log_weight, summary.participation,
                             rare ? integrate_heaviest(rows_, head, summary) : summary.participation};
        }
      });

  if (tracks_heat_) squares_.resize(scores_.size());
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    Score& score = scores_[chosen[i]];
    score.surprise = std::max(0.0, summaries_[rows[i]].log_sum - score.log_weight);
    score.participation = summaries_[rows[i]].participation;
    score.integrated = summaries_[rows[i]].integrated;
    if (tracks_heat_)
      squares_[chosen[i]] = std::pow(score.log_weight - summaries_[rows[i]].mean_log_weight, 2);
  }
}

void Scores::add_sentence(std::span<const Tally::Id> ids, bool weights, bool rows) {
  Score sum{0, 0, 0, 0};
  for (const Tally::Id id : ids) {
    const Score& score = scores_[id];
    sum = {sum.log_weight + score.log_weight, sum.surprise + score.surprise,
           sum.participation + score.participation, sum.integrated + score.integrated};
  }
  if (weights) log_weight.add(sum.log_weight, ids.size());
  if (!rows) return;
  surprise.add(sum.surprise, ids.size());
  participation.add(sum.participation, ids.size());
  integrated_participation.add(sum.integrated, ids.size());
  if (!tracks_heat_) return;
  double squares = 0;
  for (const Tally::Id id : ids) squares += squares_[id];
  heat.add(squares, ids.size());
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
  for (std::size_t begin = 0; const std::size_t end : ends) {
    add_sentence(ids.subspan(begin, end - begin), true, share_ == 1);
    begin = end;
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
  for (std::size_t begin = 0; const std::size_t end : chosen_ends) {
    add_sentence(std::span(chosen).subspan(begin, end - begin), false, true);
    begin = end;
  }
}

}  // namespace randlang
