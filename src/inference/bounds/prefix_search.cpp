#include "inference/bounds/prefix_search.hpp"

namespace randlang::inference::bounds {
namespace {

// A beam tells how rare each token is. The thresholds of the next pass lie this many bits below the goal.
constexpr int kWalkBeamBits = 15, kBalancedBeamBits = 24, kWalkAttempts = 5;
constexpr double kBitsBelowGoal = 12, kLeastWalkBits = 20;
// Finer passes are given up once one leaves this share of the excess width.
constexpr double kStalled = 0.8;
// Two rare tokens in a row can need a look at all N² rules of one child, however short the passage is. So the
// finer passes get more steps, if the first had many to spare.
constexpr double kFinerStepsForRule = 50, kMostFinerSteps = 5e9;
constexpr int kDeepestPlainTree = 20;
// A law first leaves out the terms below this. Every word keeps a little, since none is impossible.
constexpr double kLightTerm = 1e-11, kSpreadOverWords = 1e-9;

// A token that misses its goal owes that to the positions back to where the error was this share of it, and
// to so many before them. All others are made a little finer too.
constexpr double kSuspect = 0.25, kFinerEverywhere = 1;
constexpr std::size_t kSuspectsBefore = 2;

// errors[k] is that of token k in units of its goal, and excess[k] the same, or 0 if the token does not
// matter.
void refine(std::span<Walk::Focus> focus, std::span<const double> errors, std::span<const double> excess) {
  double bits = 0;
  for (std::size_t k = errors.size(), calm = 0; k-- > 0;) {
    // The error falls about as the threshold does.
    if (excess[k] > 1) bits = std::max(bits, std::clamp(2 + std::log2(excess[k]), 3.0, 8.0));
    calm = errors[k] > kSuspect ? 0 : calm + 1;
    if (calm > kSuspectsBefore + 1) bits = 0;
    focus[k].finer += std::max(bits, kFinerEverywhere);
  }
}

}  // namespace

PrefixSearch::PrefixSearch(const Outlook& outlook, const Language& language)
    : outlook_(outlook), language_(language), walk_(outlook), sentences_(outlook.index, language) {}

double PrefixSearch::usual_steps(const Language& language, std::size_t words) {
  const double n = words,
               spans = std::holds_alternative<Balanced>(language.trees()) ? 0 : n * n * (500 + n / 3);
  return (n + 1) * (2e4 + 60.0 * language.symbols()) + spans;
}

// The tokens before the first that the vocabulary or the tree law rules out.
std::size_t PrefixSearch::possible_tokens(const Passage& passage) const {
  const auto words = passage.words;
  const std::size_t longest = outlook_.branching > 0 ? words.size() : std::size_t{1} << outlook_.depth;
  const std::size_t known =
      std::ranges::find_if(words, [&](Symbol word) { return word >= language_.words(); }) - words.begin();
  if (known < words.size() || words.size() > longest) return std::min(known, longest);
  const bool may_end = passage.background || Search::is_possible(language_, words);
  return words.size() + (passage.ends && may_end);
}

std::vector<Interval> PrefixSearch::tighten(Passage passage, const Goal& goal, Steps& steps, double limit,
                                            const TakeLaw& take) {
  limit += steps.taken();
  const std::size_t possible = possible_tokens(passage);
  std::vector<Interval> prefixes(passage.tokens() + 1, kImpossible);
  std::fill_n(prefixes.begin(), possible + 1, Interval{-kInfinity, 0});
  prefixes[0].low = 0;
  if (passage.background && passage.words.empty()) {
    const double log = -std::log(passage.background->tokens);
    if (passage.ends) prefixes[1] = {log - 1e-12, log + 1e-12};
    return prefixes;
  }

  if (goal.total_only && !passage.background && possible > passage.words.size()) {
    // A whole sentence needs no prefixes.
    prefixes.back() = sentences_.tighten(passage.words, steps, (limit - steps.taken()) / 2);
    if (prefixes.back().width() <= goal.at(possible)) return prefixes;
  }

  // The error of each law, or of each prefix, in units of its goal.
  std::vector<double> excess(possible + 1, kInfinity), errors(excess);
  std::vector<Walk::Focus> focus(possible + 2);
  const Walk::Forecaster forecaster = [&](const Forecast& forecast) {
    const std::size_t j = forecast.position;
    if (excess[j] <= 1) return;
    const double tolerance = goal.at(j + 1);
    excess[j] = law(forecast, prefixes[j], tolerance, steps) / tolerance;
    if (excess[j] <= 1) take(j, law_);
  };
  const auto pass = [&](std::size_t tokens, const Cells::Mode& mode) {
    const Passage part{passage.words.first(std::min(tokens, passage.words.size())),
                       tokens > passage.words.size(), passage.background};
    walk_.run(part, mode, focus, prefixes, take && mode.upper ? forecaster : nullptr, steps, limit);
  };
  pass(possible, {false, outlook_.branching > 0 ? kWalkBeamBits : kBalancedBeamBits});

  const double bits =
      std::max(kLeastWalkBits, kBitsBelowGoal - std::log2(goal.at(goal.total_only ? possible : 1)));
  double worst = kInfinity;
  std::size_t open = possible;
  for (int attempt = 0; attempt < kWalkAttempts && steps.taken() <= limit; ++attempt) {
    pass(open, {true, static_cast<int>(bits)});
    for (std::size_t k = 0; k <= possible && !take; ++k) {
      const bool matters = !goal.total_only || (k == 1 && passage.background) || k == possible;
      errors[k] = prefixes[k].width() / goal.at(goal.total_only && k > 1 ? possible : k);
      excess[k] = matters && k > 0 ? errors[k] : 0;
    }
    const double before = std::exchange(worst, std::ranges::max(excess));
    if (worst <= 1 || (std::isfinite(worst) && worst > kStalled * before)) break;
    while (excess[open] <= 1) --open;
    if (attempt == 0 && 2 * steps.taken() <= limit && !goal.total_only)
      limit += std::min(kFinerStepsForRule * std::pow(language_.symbols(), 2.0), kMostFinerSteps);
    refine(focus, take ? excess : errors, excess);
  }
  if (prefixes[possible].low == -kInfinity) prefixes[possible].low = plain_bound(passage, possible);
  for (std::size_t k = 1; k <= possible; ++k) prefixes[k].narrow({-kInfinity, prefixes[k - 1].high});
  for (std::size_t k = possible; k-- > 1;) prefixes[k].narrow({prefixes[k + 1].low, kInfinity});
  return prefixes;
}

// A poor lower bound on so many tokens, from one sentence that holds them.
double PrefixSearch::plain_bound(const Passage& passage, std::size_t tokens) const {
  if (outlook_.depth > kDeepestPlainTree) return -kInfinity;
  const auto words = passage.words.first(std::min(tokens, passage.words.size()));
  const std::size_t shortest = outlook_.root_branches ? 2 : std::size_t{1} << outlook_.depth;
  std::vector<Symbol> sentence(std::max(words.size(), shortest));
  std::ranges::copy(words, tokens > words.size() ? sentence.end() - std::ssize(words) : sentence.begin());
  std::vector<Node> tree;
  return sentences_.plain_bound(sentence, tree) -
         (passage.background ? std::log(passage.background->tokens) : 0);
}

// Lower bounds on all the entries lack some δ of 1 in their sum. Any law above them is within δ of the true
// one, in total variation. Returns δ, and leaves such a law in law_ if δ is within the tolerance.
double PrefixSearch::law(const Forecast& forecast, Interval prefix, double tolerance, Steps& steps) {
  const Index& index = outlook_.index;
  const Symbol T = language_.words();
  const auto& due = forecast.due.values;
  law_.assign(T + 1, 0);
  if (due.empty()) {
    law_[T] = 1;  // A full tree can only end.
    return 0;
  }
  const double end = std::exp(forecast.end.low - prefix.high),
               unit = std::exp(forecast.log_unit - prefix.high);
  std::vector<double> heads(due.size());
  for (std::size_t a = 0; a < heads.size(); ++a) {
    heads[a] = unit * due[a].low * (index.survey.words ? index.word_rows.norms[a].shrink : 1);
  }
  const auto lacking = [&](const std::vector<double>& values) {
    return 1 + 2 * kSpreadOverWords - end - std::accumulate(values.begin(), values.end(), 0.0);
  };
  double error = lacking(heads);
  if (!(error <= tolerance)) return std::isnan(error) ? kInfinity : error;
  if (!index.survey.words) std::ranges::copy(heads, law_.begin());
  for (const double cut : {kLightTerm, 0.0}) {
    if (!index.survey.words) break;
    const Groups<Index::Head>& words = outlook_.shared.words_by_head(1);
    std::ranges::fill(law_, 0);
    double visits = T;
    for (std::size_t a = 0; a < heads.size(); ++a) {
      for (const auto [word, weight] : words[a]) {
        const double term = heads[a] * weight;
        if (term <= cut) break;
        law_[word] += term;
        ++visits;
      }
    }
    steps.take(visits);
    error = lacking(law_);
    if (error <= tolerance) break;
  }
  const double sum = 1 + 2 * kSpreadOverWords - error, factor = (1 - kSpreadOverWords) / sum;
  const bool may_end = forecast.end.high > -kInfinity;
  for (double& value : law_) value = value * factor + kSpreadOverWords / (T + may_end);
  law_[T] = may_end ? law_[T] + end * factor : 0;
  return error;
}

}  // namespace randlang::inference::bounds
