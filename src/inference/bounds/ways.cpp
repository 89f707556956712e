#include "inference/bounds/ways.hpp"

#include "inference/model.hpp"
#include "randlang/numeric/error.hpp"

namespace randlang::inference {
namespace {

using bounds::Search;
using bounds::Steps;

// Rows freeze below these temperatures, and an index is of no use if it leaves more than this unlisted.
constexpr double kFrozenX = 0.125, kFrozenY = 0.25, kMostUnlisted = 0.01;
// Below the first N the chart is always faster. Above the second, a search that fails costs little beside it.
constexpr Symbol kLeastSymbols = 96, kMostSymbolsForTrial = 512;
constexpr int kTrialSentences = 12;
constexpr std::int64_t kTrialLength = 24, kTrialDepth = 5;
// The steps that a sentence may take.
constexpr double kShareOfChart = 0.5, kLeastForWord = 3e4, kMostForWord = 2e7, kMostInUsualSteps = 20;
// A larger chart is not written out for the sake of a few sentences, unless it needs only this share of the
// memory.
constexpr double kModestChartBytes = 4e9, kShareOfMemory = 0.25;

double chart_steps(const Language& language, std::size_t length) {
  return (Search::spans(language, length) * language.symbols() + Search::splits(language, length)) *
         Steps::of_dense_split(language.symbols());
}

// A share of what the chart would take, including a little of the time to write out its rules.
double search_limit(const Language& language, std::size_t length) {
  const double N = language.symbols(), writing = N * (N * N + 4.0 * language.words());
  return std::clamp(kShareOfChart * chart_steps(language, length) + writing / 20, kLeastForWord * length,
                    kMostForWord * length + kMostInUsualSteps * Search::usual_steps(language, length));
}

// Whether a trial is worth its index. The chart's cost grows as N³, and that of bounds about as e^(120 x),
// and steeply as symbols come to share words.
bool may_win_trial(const Ensemble& ensemble) {
  const auto N = static_cast<double>(ensemble.N);
  return ensemble.x <= 0.055 + 0.025 * std::log(N / 128) && (ensemble.T == 0 || 3 * ensemble.T >= ensemble.N);
}

// Whether bounds beat the chart on a few of the grammar's own sentences, which are the same every time.
bool wins_trial(const bounds::Index& index, const Language& language) {
  const bool balanced = std::holds_alternative<Balanced>(language.trees());
  const Language trial(language.grammar(),
                       balanced ? TreeLaw(Balanced{kTrialDepth}) : FixedLength{kTrialLength}, UniformRoot{});
  const Corpus corpus = sample(trial, {.sentences = kTrialSentences, .threads = 1});
  const double chart = chart_steps(trial, corpus.length(0));
  Search search(index, trial);
  Steps steps(nullptr, trial.symbols(), 0);
  for (std::size_t i = 0; i < corpus.sentences(); ++i) {
    const std::vector<Symbol> words = corpus.sentence(i);
    if (!search.tighten(words, steps, search_limit(trial, words.size())).closed(words.size()))
      steps.take(chart);
    if (steps.taken() > 0.7 * chart * kTrialSentences) return false;
  }
  return true;
}

}  // namespace

SentenceScorer::Ways::Ways(const Language& language) : source_(language) {
  if (language.measure() == Measure::local) shared_ = bounds::SharedIndex::of(language.grammar());
}

Symbol SentenceScorer::Ways::words() const {
  return std::visit([](const auto& one) { return one.words(); }, source_);
}

template <class Chart>
const Chart& SentenceScorer::Ways::made(const Lazy<Chart>& chart) const {
  try {
    const Chart& one =
        chart.get([&] { return std::visit([](const auto& source) { return Chart(source); }, source_); });
    has_chart_ = true;
    return one;
  } catch (const std::invalid_argument& error) {
    if (!has_index() || chart_is_modest()) throw;
    if (const std::string why = heat(); !why.empty()) {
      refuse(error.what(), "; and the grammar is too hot for bounds, since ", why);
    }
    if (bounds::Outlook::serves(language().trees())) {
      refuse(error.what(),
             "; without the chart there are only the probabilities of sentences, tokens and windows, best "
             "parses and the entropy");
    }
    refuse(
        error.what(),
        "; without the chart, these trees have only sentence probabilities, best parses and the entropy. "
        "For tokens, windows and the loss floor, use balanced trees, or Bernoulli trees with no max_length "
        "and a min_length of at most 2; there a context caps the cost of a long sentence");
  }
}

const Scorer& SentenceScorer::Ways::chart() const { return made(chart_); }
const WindowScorer& SentenceScorer::Ways::window_chart() const { return made(window_chart_); }

double SentenceScorer::Ways::chart_bytes() const {
  const double N = language().symbols();
  return 20 * N * N * N + 44 * N * words();
}

bool SentenceScorer::Ways::chart_is_modest() const {
  return !has_index() || chart_bytes() <= kModestChartBytes;
}

bool SentenceScorer::Ways::fall_back(const std::function<void()>& redo) const {
  if (!chart_is_modest() && !has_chart_ && chart_bytes() > kShareOfMemory * available_memory()) return false;
  try {
    redo();
  } catch (const std::invalid_argument&) {
    return false;  // The words were read before, so the refusal is one of size.
  }
  return true;
}

// Why the grammar is too hot for bounds to close, or nothing.
std::string SentenceScorer::Ways::heat() const {
  if (const auto& ensemble = language().grammar().ensemble()) {
    if (ensemble->x >= kFrozenX) return "x is not below 1/8";
    if (ensemble->T > 0 && ensemble->y >= kFrozenY) return "y is not below 1/4";
  }
  const double unlisted = shared_->survey().unlisted();
  if (unlisted <= kMostUnlisted) return {};
  return message("the rules too light to list hold ", std::min(std::round(100 * unlisted), 100.0),
                 "% of the probability");
}

bool SentenceScorer::Ways::prefers_bounds(int threads) const {
  return prefers_bounds_.get([&] {
    // A grammar from arrays is written out already.
    if (!has_index()) return false;
    const auto& ensemble = language().grammar().ensemble();
    if (!ensemble) return false;
    const double N = language().symbols();
    // Beside a vast vocabulary, even a small chart is slow to write out.
    const bool vast = N * words() > 1e8, on_trial = N <= kMostSymbolsForTrial && !vast;
    if (on_trial && (N < kLeastSymbols || !may_win_trial(*ensemble))) return false;
    return heat().empty() && (!on_trial || wins_trial(shared_->index(threads), language()));
  });
}

bool SentenceScorer::Ways::walks(Route route, int threads) const {
  const bool can = has_index() && bounds::Outlook::serves(language().trees());
  require(can || route != Route::bounds,
          "bounds on prefixes need the local measure, and balanced trees or Bernoulli trees with no "
          "max_length and a min_length of at most 2");
  return can && (route == Route::bounds || prefers_bounds(threads));
}

bool SentenceScorer::Ways::walks_alone() const {
  return !chart_is_modest() && language().grammar().ensemble() &&
         bounds::Outlook::serves(language().trees()) && heat().empty();
}

const bounds::Index& SentenceScorer::Ways::index(int threads) const {
  if (language().symbols() > kMaxDenseSymbols) {
    const std::string why = heat();
    require(why.empty(), "the grammar is too hot for bounds, since ", why);
  }
  return shared_->index(threads);
}

const bounds::Outlook& SentenceScorer::Ways::outlook(int threads) const {
  return outlook_.get([&] {
    if (std::holds_alternative<Bernoulli>(language().trees()))
      bounds::Closure::require_room(language().symbols());
    index(threads);
    return bounds::Outlook(*shared_, language(), threads);
  });
}

const bounds::Background& SentenceScorer::Ways::background(int threads) const {
  return background_.get([&] { return bounds::Background(*shared_, language(), outlook(threads), threads); });
}

double SentenceScorer::Ways::step_limit(std::size_t length) const { return search_limit(language(), length); }

std::vector<Symbol> words_of(const Sentences& sentences, std::size_t i, Symbol vocabulary) {
  if (i % 4096 == 4095) poll_interrupt();
  std::vector<Symbol> words(sentences.length(i));
  sentences.read(i, vocabulary, words);
  return words;
}

Selection::Selection(const Sentences& all, std::span<const std::size_t> chosen) : all_(all) {
  for (const std::size_t i : chosen) {
    const auto copy = [&](auto tokens) {
      tokens_.insert(tokens_.end(), tokens.begin() + all.offsets[i], tokens.begin() + all.offsets[i + 1]);
    };
    std::visit(copy, all.tokens);
    offsets_.push_back(std::ssize(tokens_));
  }
}

Sentences Selection::view() const {
  Sentences some = all_;
  some.tokens = std::span<const std::int64_t>(tokens_);
  some.offsets = offsets_;
  return some;
}

}  // namespace randlang::inference
