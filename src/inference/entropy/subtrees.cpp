#include "inference/entropy/subtrees.hpp"

#include <algorithm>
#include <cmath>

#include "inference/engine.hpp"

namespace randlang::inference::entropies {
namespace {

Sentences view(std::span<const std::int32_t> words, std::span<const std::int64_t> offsets) {
  return {words, offsets};
}

}  // namespace

void Subtrees::add(const Part& part, const Subtree& subtree) {
  const auto own = std::span(part.words).subspan(subtree.first, subtree.size);
  words_.insert(words_.end(), own.begin(), own.end());
  offsets_.push_back(std::ssize(words_));
  costs_.push_back(subtree.cost);
  heads_.push_back(subtree.top.head);
}

void Subtrees::score(const SentenceScorer& scorer, int threads) {
  logs_.lower = logs_.upper = scorer.log_prob(view(words_, offsets_), threads);
  std::vector<std::int32_t> words;
  std::vector<std::int64_t> offsets{0};
  std::vector<std::size_t> unproven;
  for (std::size_t i = 0; i < costs_.size(); ++i) {
    if (!std::isnan(logs_.lower[i])) continue;
    words.insert(words.end(), words_.data() + offsets_[i], words_.data() + offsets_[i + 1]);
    offsets.push_back(std::ssize(words));
    unproven.push_back(i);
  }
  if (unproven.empty()) return;
  const Bounds found = scorer.log_prob_bounds(view(words, offsets), threads);
  for (std::size_t i = 0; i < unproven.size(); ++i) {
    // The words are at least as likely as the derivation that gave them.
    const double least = -costs_[unproven[i]];
    logs_.lower[unproven[i]] = std::max(found.lower[i], least);
    logs_.upper[unproven[i]] = std::max(found.upper[i], least);
  }
}

void Subtrees::score_in_chart(const Language& language, int threads) {
  Scorer::Engine engine(Model(language, false));
  logs_.lower.assign(costs_.size(), -kInfinity);
  head_surprisals_.resize(costs_.size());
  engine.run(view(words_, offsets_), {.threads = threads}, [&](const Batch& batch) {
    std::vector<Entry> entries;
    batch.each_trusted([&](const Plan::Member& member, std::uint32_t owner) {
      const std::size_t i = member.sentence;
      batch.chart.read(member.top->as_left, entries);
      const auto own = std::ranges::find(entries, heads_[i], &Entry::symbol);
      logs_.lower[i] = batch.totals[owner].log();
      // The head weighs at least what the derivation does, whatever may have underflowed.
      const Wide weight = own == entries.end() ? Wide() : own->value * engine.model.root_weight(own->symbol);
      head_surprisals_[i] = logs_.lower[i] - std::max(weight.log(), -costs_[i]);
    });
  });
  logs_.upper = logs_.lower;
}

Subtrees::Score Subtrees::next() {
  const std::size_t i = next_++;
  return {(logs_.lower[i] + logs_.upper[i]) / 2 + costs_[i], (logs_.upper[i] - logs_.lower[i]) / 2,
          head_surprisals_.empty() ? std::nullopt : std::optional(head_surprisals_[i])};
}

}  // namespace randlang::inference::entropies
