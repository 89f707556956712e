// The entropy of the last word given ever more of the words before it. Only the last node of each level
// matters, with the inside weights of its earlier siblings.

#include <map>

#include "inference/evidence/listed_messages.hpp"
#include "randlang/inference/loss.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang::inference {
namespace {

// About a second of summing, after which contexts are sampled.
constexpr double kMostTerms = 2e7;

double entropy_of(std::span<const Entry> weights) {
  Wide sum;
  for (const Entry& entry : weights) sum += entry.value;
  double entropy = 0;
  for (const Entry& entry : weights) entropy -= (entry.value / sum).value() * (entry.value / sum).log();
  return entropy;
}

// The law of the last node of each level.
std::vector<std::vector<Entry>> last_nodes(const FixedTree& tree) {
  std::vector<std::vector<Entry>> laws{{{0, Wide(1)}}};
  Sums sums;
  for (const Tier& tier : tree.tiers) {
    sums.reset(tier.child_symbols);
    for (const auto& [head, weight] : laws.back()) {
      for (std::uint32_t rule = tier.layer.firsts[head]; rule < tier.layer.firsts[head + 1]; ++rule) {
        if (tier.weights[rule])
          sums.add(tier.layer.body(rule).back(), weight * tier.weights[rule], Semiring::sum);
      }
    }
    laws.emplace_back();
    for (const Symbol symbol : sums.keys()) laws.back().push_back({symbol, sums[symbol]});
  }
  return laws;
}

// Numbers the rules by their first `count` children.
std::vector<std::uint32_t> number_bodies(const Tier& tier, std::size_t count) {
  std::map<std::vector<Symbol>, std::uint32_t> seen;
  std::vector<std::uint32_t> numbers;
  for (std::uint32_t rule = 0; rule < tier.layer.rules(); ++rule) {
    const auto body = tier.layer.body(rule).first(count);
    numbers.push_back(seen.emplace(std::vector(body.begin(), body.end()), seen.size()).first->second);
  }
  return numbers;
}

bool bodies_fix_heads(const Tier& tier) {
  const std::vector<std::uint32_t> bodies = number_bodies(tier, tier.arity);
  std::map<std::uint32_t, Symbol> heads;
  return std::ranges::all_of(tier.by_first.items(), [&](const Headed& rule) {
    return heads.emplace(bodies[rule.number], rule.head).first->second == rule.head;
  });
}

// The sum over the symbols of the earlier siblings, which is the sum over their words where those fix them.
// Most contexts leave one symbol possible before long, and what follows from that is summed only once.
class ContextSum {
 public:
  explicit ContextSum(const FixedTree& tree) : tree_(tree) {
    for (const Tier& tier : tree.tiers) {
      contexts_.push_back(number_bodies(tier, tier.arity - 1));
      known_.emplace_back(tier.layer.heads());
    }
  }

  // The weights of the symbols at the last node of a level, in all, times the mean entropy that they leave.
  double below(std::size_t level, std::span<const Entry> due) {
    if (level == tree_.bottom()) {
      Wide sum;
      for (const Entry& entry : due) sum += entry.value;
      return sum.value() * entropy_of(due);
    }
    if (due.size() > 1) return split(level, due);
    std::optional<double>& known = known_[level][due[0].symbol];
    const Entry certain{due[0].symbol, Wide(1)};
    if (!known) known = split(level, {&certain, 1});
    return due[0].value.value() * *known;
  }

  bool gave_up() const { return terms_ > kMostTerms; }

 private:
  double split(std::size_t level, std::span<const Entry> due) {
    if (gave_up()) return 0;
    poll_interrupt();
    const Tier& tier = tree_.tiers[level];
    std::vector<std::pair<std::uint32_t, Entry>> terms;
    for (const auto& [head, weight] : due) {
      for (std::uint32_t rule = tier.layer.firsts[head]; rule < tier.layer.firsts[head + 1]; ++rule) {
        if (!tier.weights[rule]) continue;
        terms.push_back(
            {contexts_[level][rule], {tier.layer.body(rule).back(), weight * tier.weights[rule]}});
      }
    }
    terms_ += terms.size();
    std::ranges::sort(terms, {}, [](const auto& term) { return std::pair(term.first, term.second.symbol); });
    double sum = 0;
    std::vector<Entry> next;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      const auto& [context, entry] = terms[i];
      if (next.empty() || next.back().symbol != entry.symbol) next.push_back({entry.symbol, {}});
      next.back().value += entry.value;
      if (i + 1 < terms.size() && terms[i + 1].first == context) continue;
      sum += below(level + 1, next);
      next.clear();
    }
    return sum;
  }

  const FixedTree& tree_;
  std::vector<std::vector<std::uint32_t>> contexts_;
  std::vector<std::vector<std::optional<double>>> known_;
  double terms_ = 0;
};

// The entropy of a sentence's last word, given the others under its last node of a level.
double last_word_entropy(const FixedTree& tree, ListedMessages& messages, std::size_t level,
                         std::span<const Entry> prior) {
  Sums due, child;
  due.reset(tree.symbols(level));
  for (const Entry& entry : prior) due.add(entry.symbol, entry.value, Semiring::sum);
  for (; level < tree.bottom(); ++level) {
    const std::size_t last = tree.tiers[level].arity - 1;
    messages.advance(level, tree.widths[level] - 1, last, due, child);
    std::swap(due, child);
  }
  std::vector<Entry> words;
  for (const Symbol word : due.keys()) words.push_back({word, due[word]});
  return entropy_of(words);
}

Estimate mean_fall(std::span<const double> falls, Symbol words) {
  const double n = falls.size(), mean = std::accumulate(falls.begin(), falls.end(), 0.0) / n;
  double squares = 0;
  for (const double fall : falls) squares += (fall - mean) * (fall - mean);
  return {mean, loss_error(std::sqrt(squares / (n * (n - 1))), n, n, words)};
}

}  // namespace

std::vector<Estimate> FixedTree::plateaus(const RuleLanguage& language, const Draws& draws) const {
  const std::vector<std::vector<Entry>> priors = last_nodes(*this);
  std::vector<Estimate> found;
  ContextSum sum(*this);
  std::size_t level = bottom();
  for (; level > 0 && (level + 1 >= bottom() || bodies_fix_heads(tiers[level + 1])); --level) {
    const double entropy = sum.below(level, priors[level]);
    if (sum.gave_up()) break;
    found.push_back({entropy, 0});
  }
  if (level == 0) return found;

  // What is sampled is the fall from the last exact plateau, which varies far less than the entropy does.
  const double last = found.back().value;
  const std::size_t n = draws.samples;
  require_memory((8.0 * level + 8) * n, "the entropies of the sampled contexts");
  Buffer<double> falls(level * n);
  Buffer<std::int64_t> offsets(n + 1);
  for (std::size_t i = 0; i <= n; ++i) offsets[i] = i * length();
  each_run(*this, offsets, 1 << 14, draws.threads, [&](std::size_t first, std::size_t count, int /*worker*/) {
    Corpus corpus = language.blank(false);
    language.sampler()->draw(seed_key(draws.seed), first, count, corpus);
    ListedMessages messages(*this);
    for (std::size_t i = 0; i < count; ++i) {
      messages.rise(corpus.sentence(i));
      const auto entropy = [&](std::size_t top) {
        return last_word_entropy(*this, messages, top, priors[top]);
      };
      const double before = entropy(level + 1);
      for (std::size_t top = 1; top <= level; ++top) falls[(top - 1) * n + first + i] = before - entropy(top);
    }
  });
  for (; level > 0; --level) {
    const Estimate fall = mean_fall({&falls[(level - 1) * n], n}, words());
    found.push_back({std::clamp(last - fall.value, 0.0, last), fall.error});
  }
  return found;
}

}  // namespace randlang::inference
