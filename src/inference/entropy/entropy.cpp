// H(words) = H(derivation) − H(derivation | words). Only the last needs a chart. It is the sum of the shares
// of the parts of many sampled trees, of which a random few are parsed; a regression gives the others.
// The few nodes above the last parsed band are given the share that the regression finds within that band.

#include "randlang/inference/entropy.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "inference/entropy/regression.hpp"
#include "inference/entropy/subtrees.hpp"
#include "randlang/language/rule_language.hpp"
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
// The head of a subtree that is no more ambiguous than this is not worth looking up.
constexpr double kClear = 1e-3;

// A band whose sample is parsed, with an entry for each part.
struct Parsed {
  const Band* band;
  std::vector<Column> features = std::vector<Column>(kFeatures);
  Column shares = {}, widths = {};  // the latter say by how much a share may be off
  Column heads = {};                // the same sum over subtrees as a share, of the surprisals of their heads
  double mean_head = 0;             // of the parts' own subtrees
};

std::vector<Parsed> parse(const Parts& parts, Derivations& derivations, const SentenceScorer& scorer,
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
  const std::optional<Language> small = inner.empty() ? std::nullopt : derivations.small_subtree_language();
  small ? inner.score_in_chart(*small, threads) : inner.score(inner_scorer, threads);

  std::vector<Parsed> parsed;
  for (const Band& band : parts.bands) {
    if (band.sample.empty()) continue;
    Parsed& one = parsed.emplace_back(Parsed{&band});
    for (const Part& part : band.sample) {
      for (std::size_t j = 0; j < kFeatures; ++j) one.features[j].push_back(part.features[j]);
      for (Column* column : {&one.shares, &one.widths, &one.heads}) column->push_back(0);
      for (std::size_t i = 0; i < part.subtrees.size(); ++i) {
        Subtrees& batch = batch_of(part, i);
        const auto [ambiguity, width, known_head] = batch.next();
        const bool unclear = &batch == &inner && ambiguity > kClear;
        const double head = known_head ? *known_head
                            : unclear  ? derivations.head_surprisal(part.subtrees[i].top)
                                       : 0;
        one.shares.back() += i == 0 ? ambiguity : -ambiguity;
        one.heads.back() += i == 0 ? head : -head;
        one.widths.back() += width;
        if (i == 0) one.mean_head += head / band.sample.size();
      }
    }
  }
  return parsed;
}

// The ambiguity of the sampled sentences.
struct Ambiguity {
  Column groups;
  double variance = 0;  // of their sum, from parsing only some parts
  double width = 0;     // the most that unclosed bounds can move it
};

// A part's share, less `discount` times the surprisals of the heads. Those cancel over a tree.
struct Fitted {
  Fitted(const Parsed& parsed, double discount)
      : parsed(parsed), fit(parsed.features, [&] {
          Column shares = parsed.shares;
          for (std::size_t i = 0; i < shares.size(); ++i) shares[i] -= discount * parsed.heads[i];
          return shares;
        }()) {}

  const Parsed& parsed;
  Regression fit;
};

Ambiguity add_up(const Parts& parts, std::span<const Parsed> parsed, double discount, bool fixed_root) {
  Ambiguity sum{Column(parts.groups.size())};
  const Band& last = parts.bands.back();
  const Census tail = last.sample.empty() ? last.all() : Census();
  std::vector<Fitted> fitted;
  fitted.reserve(parsed.size());
  std::vector<const Fitted*> extending;
  for (const Parsed& band : parsed) {
    const Fitted& one = fitted.emplace_back(band, discount);
    if (tail.count > 0 && band.shares.size() >= kLeastToExtend && one.fit.uses(kNodes))
      extending.push_back(&one);
  }
  for (const Fitted& one : fitted) {
    const Band& band = *one.parsed.band;
    const bool extends = !extending.empty() && &one == extending.back();
    // If the band has no whole sentences, an unknown root is taken to cost what the heads of its subtrees do.
    const double root = fixed_root || one.fit.uses(kWholeSentence) ? 0 : discount * one.parsed.mean_head;
    Census all = band.all();
    if (extends) all.add(tail.sums, 0);
    for (std::size_t g = 0; g < sum.groups.size(); ++g) {
      sum.groups[g] += one.fit.total(band.groups[g].sums, band.groups[g].count);
      if (extends) sum.groups[g] += one.fit.total(last.groups[g].sums, 0) + root * last.groups[g].count;
    }
    const Column weights = one.fit.weights(all.sums, all.count);
    sum.variance += one.fit.variance(weights);
    const double stretch = extends ? all.sums[kNodes] / (all.sums[kNodes] - tail.sums[kNodes]) : 1;
    sum.variance += std::pow(kUnseenNats * stretch * all.count / weights.size(), 2);
    for (std::size_t i = 0; i < weights.size(); ++i) sum.width += std::abs(weights[i]) * one.parsed.widths[i];
  }
  if (extending.size() > 1) {
    // As far as the last two bands disagree about the tail beyond their noise, the last is doubted too.
    double gap = 0, noise = 0;
    for (const Fitted* one : std::span(extending).last(2)) {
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

// Whether the words give the derivation level by level: the tree is fixed, and no two rules share a body.
bool has_one_parse(const LayeredGrammar& grammar) {
  return grammar.fixed() && std::ranges::all_of(grammar.layers(), [](const RuleLayer& layer) {
           std::set<std::vector<Symbol>> bodies;
           for (std::uint32_t rule = 0; rule < layer.rules(); ++rule) {
             const auto body = layer.body(rule);
             if (!bodies.emplace(body.begin(), body.end()).second) return false;
           }
           return true;
         });
}

}  // namespace

Entropy entropy(const Source& source, double tokens, std::uint64_t seed, int threads) {
  require(tokens >= 1 && tokens <= 1e12, "tokens must be from 1 to 1e12, not ", tokens);
  const auto* list = dynamic_cast<const RuleLanguage*>(&source);
  if (list && list->layered() && has_one_parse(*list->layered())) {
    const Estimate exact{list->layered()->derivation_entropy() / (source.mean_length() + 1), 0};
    return {exact, {0, 0}, exact};
  }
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

  // Where the words are clear, the unknown heads of subtrees are all the noise; where not, they add to it.
  const std::vector<Parsed> parsed = parse(parts, *derivations, scorer, threads);
  const auto with = [&](double discount) { return add_up(parts, parsed, discount, derivations->fixed_root); };
  const Ambiguity ambiguity = std::ranges::min({with(0), with(0.5), with(1)}, {}, &Ambiguity::variance);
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
