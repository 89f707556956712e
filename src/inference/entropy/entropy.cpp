// H(words) = H(derivation) − H(derivation | words). Only the last needs a chart. It is the sum of the shares
// of the parts of many sampled trees, of which a random few are parsed; a regression gives the others.
// The few nodes above the last parsed band are given the share that the regression finds within that band.

#include "randlang/inference/entropy.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "inference/entropy/parts.hpp"
#include "inference/entropy/regression.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/progress.hpp"

namespace randlang::inference {
namespace {

using namespace entropies;
using Column = Regression::Column;

// Drawing a word costs far less than parsing it.
constexpr double kDrawnForParsed = 8;
constexpr std::size_t kLeastGroups = 48, kMostGroups = 256;
// The fewest parts from which nodes above a band are predicted.
constexpr std::size_t kLeastToExtend = 32;
// A language that is rarely ambiguous may show it in no part at all. The error allows for one such part.
constexpr double kUnseenNats = 2;

// Subtrees laid end to end, with bounds on the ambiguity of each.
class Subtrees {
 public:
  void add(const Part& part, const Subtree& subtree) {
    const auto own = std::span(part.words).subspan(subtree.first, subtree.size);
    words_.insert(words_.end(), own.begin(), own.end());
    offsets_.push_back(std::ssize(words_));
    costs_.push_back(subtree.cost);
  }
  bool empty() const { return costs_.empty(); }
  double work(const SentenceScorer& scorer, int threads) const { return scorer.work(offsets_, threads); }

  void score(const SentenceScorer& scorer, int threads) {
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

  // The middle of the next subtree's bounds, and half their width.
  Estimate next() {
    const std::size_t i = next_++;
    return {(logs_.lower[i] + logs_.upper[i]) / 2 + costs_[i], (logs_.upper[i] - logs_.lower[i]) / 2};
  }

 private:
  static Sentences view(std::span<const std::int32_t> words, std::span<const std::int64_t> offsets) {
    return {words, offsets};
  }

  std::vector<std::int32_t> words_;
  std::vector<std::int64_t> offsets_{0};
  std::vector<double> costs_;
  Bounds logs_;
  std::size_t next_ = 0;
};

// A band whose sample is parsed.
struct Parsed {
  const Band* band;
  Regression fit;
  Column widths;  // by how much the share of each part may be off
};

std::vector<Parsed> parse(const Parts& parts, const Derivations& derivations, const SentenceScorer& scorer,
                          int threads) {
  Subtrees whole, inner;
  const auto batch_of = [&](const Part& part, std::size_t subtree) -> Subtrees& {
    return subtree == 0 && part.features[kWholeSentence] > 0 ? whole : inner;
  };
  for (const Band& band : parts.bands) {
    for (const Part& part : band.sample) {
      for (std::size_t i = 0; i < part.subtrees.size(); ++i) batch_of(part, i).add(part, part.subtrees[i]);
    }
  }
  const SentenceScorer inner_scorer = inner.empty() ? scorer : derivations.subtree_scorer();
  if (Meter* meter = Meter::current())
    meter->plan(whole.work(scorer, threads) + inner.work(inner_scorer, threads));
  whole.score(scorer, threads);
  inner.score(inner_scorer, threads);

  std::vector<Parsed> parsed;
  for (const Band& band : parts.bands) {
    if (band.sample.empty()) continue;
    std::vector<Column> features(kFeatures);
    Column shares, widths;
    for (const Part& part : band.sample) {
      for (std::size_t j = 0; j < kFeatures; ++j) features[j].push_back(part.features[j]);
      double &share = shares.emplace_back(), &width = widths.emplace_back();
      for (std::size_t i = 0; i < part.subtrees.size(); ++i) {
        const Estimate ambiguity = batch_of(part, i).next();
        share += i == 0 ? ambiguity.value : -ambiguity.value;
        width += ambiguity.error;
      }
    }
    parsed.push_back({&band, Regression(features, shares), std::move(widths)});
  }
  return parsed;
}

// The ambiguity of the sampled sentences.
struct Ambiguity {
  Column groups;
  double variance = 0;  // of their sum, from parsing only some parts
  double width = 0;     // the most that unclosed bounds can move it
};

Ambiguity add_up(const Parts& parts, std::span<const Parsed> parsed) {
  Ambiguity sum{Column(parts.groups.size())};
  const Band& last = parts.bands.back();
  const Census tail = last.sample.empty() ? last.all() : Census();
  std::vector<const Parsed*> extending;
  for (const Parsed& one : parsed) {
    if (tail.count > 0 && one.widths.size() >= kLeastToExtend && one.fit.uses(kNodes))
      extending.push_back(&one);
  }
  for (const Parsed& one : parsed) {
    const bool extends = !extending.empty() && &one == extending.back();
    Census all = one.band->all();
    if (extends) all.add(tail.sums, 0);
    for (std::size_t g = 0; g < sum.groups.size(); ++g) {
      sum.groups[g] += one.fit.total(one.band->groups[g].sums, one.band->groups[g].count);
      if (extends) sum.groups[g] += one.fit.total(last.groups[g].sums, 0);
    }
    const Column weights = one.fit.weights(all.sums, all.count);
    sum.variance += one.fit.variance(weights);
    const double stretch = extends ? all.sums[kNodes] / (all.sums[kNodes] - tail.sums[kNodes]) : 1;
    sum.variance += std::pow(kUnseenNats * stretch * all.count / weights.size(), 2);
    for (std::size_t i = 0; i < weights.size(); ++i) sum.width += std::abs(weights[i]) * one.widths[i];
  }
  if (extending.size() > 1) {
    // As far as the last two bands disagree about the tail beyond their noise, the last is doubted too.
    double gap = 0, noise = 0;
    for (const Parsed* one : std::span(extending).last(2)) {
      gap = one->fit.total(tail.sums, 0) - gap;
      noise += one->fit.variance(one->fit.weights(tail.sums, 0));
    }
    sum.variance += std::max(0.0, gap * gap - noise) / 4;
  } else if (extending.empty() && tail.count > 0) {
    // With nothing to go by, the words tell between none and all of these rules.
    for (std::size_t g = 0; g < sum.groups.size(); ++g) sum.groups[g] += last.groups[g].sums[kCost] / 2;
    sum.width += tail.sums[kCost] / 2;
  }
  return sum;
}

// The mean of a value of the groups, for each token. A group's excess of tokens and of cost have mean 0,
// and explain most of its noise.
Estimate per_token(const Column& values, const Parts& parts, double tokens_in_group) {
  std::vector<Column> features(3);
  for (const Parts::Group& group : parts.groups) {
    const auto excess = [](double value, double mean) {
      return std::abs(value - mean) > 1e-9 * mean ? value - mean : 0;
    };
    features[0].push_back(1);
    features[1].push_back(excess(group.tokens, tokens_in_group));
    features[2].push_back(excess(group.cost, group.expected_cost));
  }
  const Regression fit(features, values);
  const std::array<double, 3> means{1, 0, 0};
  return {fit.total(means, 1) / tokens_in_group,
          std::sqrt(fit.variance(fit.weights(means, 1))) / tokens_in_group};
}

}  // namespace

Entropy entropy(const Source& source, double tokens, std::uint64_t seed, int threads) {
  require(tokens >= 1 && tokens <= 1e12, "tokens must be from 1 to 1e12, not ", tokens);
  require_memory(100 * tokens, message("parsing ", tokens, " tokens"));
  const std::unique_ptr<Derivations> derivations = Derivations::of(source, threads);
  const SentenceScorer scorer = derivations->sentence_scorer();
  scorer.work(std::array<std::int64_t, 1>{0}, threads);  // A language that cannot be scored is refused now.

  const double each = source.mean_length() + 1, wanted = kDrawnForParsed * tokens / each;
  const auto groups = static_cast<std::size_t>(std::clamp<double>(wanted, kLeastGroups, kMostGroups));
  const auto in_group = static_cast<std::uint64_t>(std::ceil(wanted / groups));
  Parts parts(*derivations, tokens, groups, mix(seed_key(seed) + 1));
  CorpusStream stream(
      source, {.sentences = groups * in_group, .seed = seed, .derivations = true, .threads = threads});
  while (const std::optional<Corpus> corpus = stream.next()) parts.add(*corpus);

  const Ambiguity ambiguity = add_up(parts, parse(parts, *derivations, scorer, threads));
  const double in_all = groups * in_group * each;
  const double unproven = std::hypot(kPrecision / 2, derivations->doubt / in_all);
  const auto with_parsing_error = [&](const Column& values) -> Estimate {
    const auto [value, error] = per_token(values, parts, in_group * each);
    return {std::max(value, 0.0),
            std::hypot(error, std::sqrt(ambiguity.variance) / in_all, unproven) + ambiguity.width / in_all};
  };
  Column costs, of_words;
  for (std::size_t g = 0; g < groups; ++g) {
    costs.push_back(parts.groups[g].cost);
    of_words.push_back(costs[g] - ambiguity.groups[g]);
  }
  Entropy found{with_parsing_error(of_words), with_parsing_error(ambiguity.groups),
                per_token(costs, parts, in_group * each)};
  if (derivations->exact) found.derivation = {parts.groups[0].expected_cost / (in_group * each), 0};
  // Neither part can be negative, and they add up.
  found.ambiguity.value = std::clamp(found.ambiguity.value, 0.0, std::max(found.derivation.value, 0.0));
  found.words.value = found.derivation.value - found.ambiguity.value;
  return found;
}

}  // namespace randlang::inference
