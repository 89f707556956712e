// The posterior of rules and of nodes on a fixed tree, given words.

#include <tuple>

#include "inference/evidence/listed_messages.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang::inference {
namespace {

// Each run of sentences keeps its own counts, which are added in order. So the threads change no bit.
constexpr std::size_t kMostCountedRuns = 64, kLeastCountedWords = 4096;

// The weight of sentence i. The messages have risen if it is above 0.
Wide weigh_sentence(const FixedTree& tree, const Sentences& sentences, std::size_t i,
                    ListedMessages& messages) {
  poll_interrupt();
  std::vector<Symbol> words(sentences.length(i));
  sentences.read(i, tree.words(), words);
  if (words.size() != tree.length()) return {};
  messages.rise(words);
  return messages.total();
}

}  // namespace

Counts FixedTree::expected_counts(const Sentences& sentences, int threads) const {
  const std::size_t rules = tiers[0].first_rule + tiers[0].layer.rules();
  Counts counts{Buffer<double>(rules, 0), {}, {}, Buffer<double>(sentences.size())};
  const std::size_t step = std::max(sentences.size() / kMostCountedRuns, kLeastCountedWords / length()) + 1;
  std::vector<std::vector<std::pair<std::uint32_t, double>>> runs(sentences.size() / step + 1);
  std::vector<Sums> all_uses(thread_count(threads));
  each_run(*this, sentences.offsets, step * length(), threads,
           [&](std::size_t first, std::size_t count, int worker) {
             ListedMessages messages(*this);
             Sums& uses = all_uses[worker];
             uses.reset(rules);
             for (std::size_t i = first; i < first + count; ++i) {
               const Wide total = weigh_sentence(*this, sentences, i, messages);
               counts.log_prob[i] = total.log();
               if (total) messages.fall(&uses);
             }
             for (const std::uint32_t rule : uses.keys())
               runs[first / step].emplace_back(rule, uses[rule].value());
           });
  for (const auto& run : runs) {
    for (const auto& [rule, count] : run) counts.rules[rule] += count;
  }
  return counts;
}

Posterior FixedTree::posterior(const Sentences& sentence) const {
  // The list numbers its symbols from the root down, and the start symbol last.
  std::vector<Symbol> firsts(bottom());
  for (std::size_t level = 1; level < bottom(); ++level) {
    firsts[level] = firsts[0];
    firsts[0] += symbols(level);
  }
  Posterior found{-kInfinity, Buffer<double>(firsts[0] + 1, 0), {}, {}};
  std::vector<std::tuple<std::size_t, std::size_t, Symbol, double>> rows;
  each_run(*this, sentence.offsets, length(), 1,
           [&](std::size_t /*first*/, std::size_t /*count*/, int /*worker*/) {
             ListedMessages messages(*this);
             found.log_prob = weigh_sentence(*this, sentence, 0, messages).log();
             if (found.log_prob == -kInfinity) return;
             messages.fall();
             for (std::size_t level = 0; level < bottom(); ++level) {
               const std::size_t span = length() / widths[level];
               for (std::size_t node = 0; node < widths[level]; ++node) {
                 for (const Entry& entry : messages.inside(level, node)) {
                   const double probability = messages.posterior(entry);
                   if (probability > 0)
                     rows.emplace_back(node * span, (node + 1) * span, firsts[level] + entry.symbol,
                                       probability);
                   if (level == 1) found.root[entry.symbol] = probability;
                 }
               }
             }
           });
  std::ranges::sort(rows);
  for (const auto& [start, end, symbol, probability] : rows) {
    for (const std::size_t field : {start, end, std::size_t{symbol}})
      found.spans.push_back(static_cast<std::int32_t>(field));
    found.probabilities.push_back(probability);
  }
  return found;
}

}  // namespace randlang::inference
