#include "randlang/text/placement.hpp"

#include <algorithm>
#include <cmath>

#include "randlang/measure/averages.hpp"
#include "randlang/measure/tally.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/parallel.hpp"
#include "randlang/theory/closed_forms.hpp"
#include "randlang/theory/phases.hpp"
#include "randlang/theory/quenched.hpp"
#include "text/search.hpp"
#include "text/vocabulary.hpp"

namespace randlang {
namespace {

constexpr double kSurfaceFreezing = 2 * theory::kFreezingPoint;
constexpr double kMostSymbols = 1e4;
constexpr std::uint64_t kCandidates = 8, kCandidateRows = 300;
constexpr double kCandidateTokens = 200'000;

/// The distinct word rules of one symbol against its number of uses, averaged over grammars.
class RowGrowth {
 public:
  RowGrowth(double T, double y, double fewest_uses, double most_uses) {
    constexpr double kSymbols = 1000;
    constexpr int kPoints = 40;
    // With fewer uses than this the growth is a straight line, and is extended as one.
    fewest_uses = std::max(fewest_uses, 0.004);
    most_uses = std::max(most_uses, 2 * fewest_uses);
    const theory::Setting setting{theory::Row::hidden(kSymbols, kWarmX), theory::Row::surface(T, y),
                                  theory::DepthProfile::balanced(1), true};
    std::vector<double> branchings;
    branchings.reserve(kPoints);
    for (int i = 0; i < kPoints; ++i) {
      branchings.push_back(kSymbols / 2 * fewest_uses *
                           std::pow(most_uses / fewest_uses, i / (kPoints - 1.0)));
    }
    const theory::QuenchedGrowth growth = theory::quenched_growth(setting, branchings);
    for (int i = 0; i < kPoints; ++i) {
      logs_.add(std::log(growth.tokens[i] / kSymbols), std::log(growth.word_rules[i] / kSymbols));
    }
  }

  double operator()(double uses) const {
    const double at = std::log(uses);
    const std::size_t i = std::upper_bound(logs_.x.begin() + 1, logs_.x.end() - 1, at) - logs_.x.begin();
    return std::exp(
        std::lerp(logs_.y[i - 1], logs_.y[i], (at - logs_.x[i - 1]) / (logs_.x[i] - logs_.x[i - 1])));
  }

 private:
  Curve logs_;
};

/// The mean square of log(types_after(n) / the curve), over its points up to `last`.
template <class Types>
double mean_square_gap(const Curve& heaps, double last, const Types& types_after) {
  double sum = 0, count = 0;
  for (std::size_t i = 0; i < heaps.x.size() && heaps.x[i] <= last; ++i, ++count) {
    sum += std::pow(std::log(types_after(heaps.x[i]) / heaps.y[i]), 2);
  }
  return sum / count;
}

/// Rows differ much from each other when cold, so a grammar of few symbols strays from the average. Gives
/// `match` the seed whose first `tokens` are closest to the curve, and returns its mean square gap.
double choose_seed(Match& match, const Curve& heaps, double tokens, std::uint64_t seed,
                   std::uint64_t candidates) {
  tokens = std::clamp(tokens, heaps.x.front(), heaps.x.back());
  std::vector<double> gaps;
  for (std::uint64_t r = 0; r < candidates; ++r) {
    match.ensemble.seed = replica_seed(seed, r);
    const WordCounts counts = count_sample(match, static_cast<std::uint64_t>(tokens));
    gaps.push_back(mean_square_gap(heaps, tokens, [&](double n) {
      return static_cast<double>(counts.types_after(static_cast<std::uint64_t>(n)));
    }));
  }
  const auto closest = std::ranges::min_element(gaps);
  match.ensemble.seed = replica_seed(seed, closest - gaps.begin());
  return *closest;
}

}  // namespace

Estimate paper_y(Estimate heaps_exponent) {
  const double b = heaps_exponent.value, largest = theory::scaling_constants().beta_c;
  require(b > 0, "the vocabulary does not grow");
  require(b <= largest, "the Heaps exponent is above ", theory::Rounded{largest},
          ", the paper's peak at the transition: its formulas then need y ≥ 1/4 and fix no value, and it "
          "reads such texts as near 1/4");
  const double alpha = 2 / b - 1, log_alpha = std::log(alpha), log_G = 1.5 * alpha / log_alpha;
  const double y = kSurfaceFreezing * std::exp(2 * (std::log(theory::min_scaling_G()) - log_G));
  const double log_slope = 6 * (log_alpha - 1) / std::pow(b * log_alpha, 2);
  return {y, y * log_slope * heaps_exponent.error};
}

Estimate quenched_y(Estimate heaps_exponent) {
  const double b = heaps_exponent.value;
  require(b > 1e-9, "the vocabulary does not grow");
  require(b < 1 - 1e-9,
          "the vocabulary grows as fast as the text, so the Heaps exponent only says that y ≥ 1/4");
  return {kSurfaceFreezing * b * b, 2 * kSurfaceFreezing * b * heaps_exponent.error};
}

Match best_match(const WordCounts& words, FitRange range, const MatchOptions& options) {
  const Curve heaps = heaps_points(words, range);
  require(heaps.y.back() > heaps.y.front(), "the vocabulary does not grow");
  const auto types = static_cast<std::int64_t>(words.types());
  const std::int64_t T = options.T.value_or(std::clamp<std::int64_t>(20 * types, 1'000'000, kMaxSymbols));
  require(T >= types && T <= kMaxSymbols, "T must be from the number of types, ", types, ", to ",
          kMaxSymbols);
  const double fewest = options.N.value_or(2), most = options.N ? fewest : kMostSymbols;
  require(fewest >= 2 && most <= kMaxSymbols, "N must be from 2 to ", kMaxSymbols);

  Minimum symbols{};
  const auto gap_at = [&](double y, bool whole) {
    poll_interrupt();
    const RowGrowth row(T, y, heaps.x.front() / most, heaps.x.back() / fewest);
    const auto gap = [&](double N) {
      return mean_square_gap(heaps, heaps.x.back(),
                             [&](double n) { return theory::heaps_words(T, N * row(n / N)); });
    };
    symbols = options.N ? Minimum{fewest, false} : least_of(gap, fewest, most);
    return gap(whole ? std::round(symbols.at) : symbols.at);
  };
  const Minimum y = least_of([&](double y) { return gap_at(y, false); }, kColdestY, kWarmestY, 8);
  const double misfit = std::sqrt(gap_at(y.at, true));
  Match match{{std::llround(symbols.at), kWarmX, T, y.at, 0}, misfit, y.at_limit || symbols.at_limit};
  choose_seed(match, heaps, kCandidateTokens, options.seed, kCandidates);
  return match;
}

Match match_of(const Placement& placement, const WordCounts& words, std::uint64_t seed) {
  const auto length = static_cast<double>(words.tokens());
  const double tokens = std::min(length, kCandidateTokens / 10);
  const Curve times = spectrum(words.counts());
  Curve heaps;
  for (const double n : {tokens / 8, tokens / 4, tokens / 2, tokens})
    heaps.add(n, types_in_share(times, n / length));
  Match match{placement.ensemble, 0, placement.low == 0 || std::isinf(placement.high),
              placement.uniform_root};
  // Grammars of many symbols are alike, and take longer to set up.
  const auto candidates = std::clamp<std::uint64_t>(kCandidateRows / match.ensemble.N, 1, kCandidates);
  match.misfit = std::sqrt(choose_seed(match, heaps, tokens, seed, candidates));
  return match;
}

WordCounts count_sample(const Match& match, std::uint64_t tokens, std::size_t kept) {
  WordCounts counts(kept);
  Tally numbering;
  const Grammar grammar = Grammar::random(match.ensemble);
  const Language language = match.uniform_root ? Language(grammar, Bernoulli{}, UniformRoot{})
                                               : Language(grammar, Bernoulli{}, Symbol{0});
  CorpusStream parts(language, {.tokens = tokens, .seed = match.ensemble.seed, .threads = 1});
  while (const std::optional<Corpus> part = parts.next()) {
    std::vector<Symbol> types(std::min<std::uint64_t>(part->token_count(), tokens));
    const auto number = [&](const auto& all) {
      numbering.add(std::vector<Symbol>(all.begin(), all.begin() + types.size()), types.data());
    };
    std::visit(number, part->tokens);
    counts.add(types);
    tokens -= types.size();
  }
  return counts;
}

}  // namespace randlang
