#include "inference/bounds/search.hpp"
#include "inference/model.hpp"
#include "randlang/inference/bounds.hpp"
#include "randlang/numeric/error.hpp"

namespace randlang::inference {
namespace {

using bounds::Interval;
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

double chart_steps(const Language& language, std::size_t length) {
  return (Search::spans(language, length) * language.symbols() + Search::splits(language, length)) *
         Steps::of_dense_split(language.symbols());
}

// A share of what the chart would take, including a little of the time to write out its rules.
double step_limit(const Language& language, std::size_t length) {
  const double N = language.symbols(), writing = N * (N * N + 4.0 * language.words());
  return std::clamp(kShareOfChart * chart_steps(language, length) + writing / 20, kLeastForWord * length,
                    kMostForWord * length + kMostInUsualSteps * Search::usual_steps(language, length));
}

// Returns false if the sentence has a word that the language lacks.
bool read(const Sentences& sentences, std::size_t i, Symbol vocabulary, std::vector<Symbol>& words) {
  words.resize(sentences.length(i));
  sentences.read(i, vocabulary, words);
  return std::ranges::all_of(words, [&](Symbol word) { return word < vocabulary; });
}

// The sentences that are not plainly impossible, longest first. Refuses bad input before any work is done.
std::vector<std::size_t> to_search(const Language& language, const Sentences& sentences) {
  require(!sentences.masks && sentences.shapes.empty(), "bounds take neither masks nor given trees");
  std::vector<std::size_t> order;
  std::vector<Symbol> words;
  for (std::size_t i = 0; i < sentences.size(); ++i) {
    if (i % 4096 == 4095) poll_interrupt();
    if (!read(sentences, i, language.words(), words) || !Search::has_trees(language, words.size())) continue;
    // Without a word layer, a lone word is the root.
    const bool is_root = words.size() == 1 && !language.grammar().word_rules();
    if (!is_root || bounds::root_weight(language, words[0]) > 0) order.push_back(i);
  }
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return sentences.length(i); });
  if (!order.empty()) {
    const std::size_t longest = sentences.length(order[0]);
    require_memory(bounds::Chart::bytes(language, longest), message("a sentence of ", longest, " words"));
  }
  return order;
}

// Whether bounds beat the chart on a few of the grammar's own sentences, which are the same every time.
bool wins_trial(const bounds::Index& index, const Language& language) {
  const bool balanced = std::holds_alternative<Balanced>(language.trees());
  const Language trial(language.grammar(),
                       balanced ? TreeLaw(Balanced{kTrialDepth}) : FixedLength{kTrialLength}, UniformRoot{});
  const Corpus corpus = sample(trial, {.sentences = kTrialSentences, .threads = 1});
  const Sentences sentences(corpus);
  const double chart = chart_steps(trial, sentences.length(0));
  Search search(index, trial);
  Steps steps(nullptr, trial.symbols(), 0);
  std::vector<Symbol> words;
  for (std::size_t i = 0; i < sentences.size(); ++i) {
    read(sentences, i, trial.words(), words);
    if (!search.tighten(words, steps, step_limit(trial, words.size())).closed(words.size()))
      steps.take(chart);
    if (steps.taken() > 0.7 * chart * kTrialSentences) return false;
  }
  return true;
}

}  // namespace

class SentenceScorer::Ways {
 public:
  explicit Ways(const Language& language) : source_(language) {
    if (language.measure() == Measure::local) shared_ = bounds::SharedIndex::of(language.grammar());
  }
  explicit Ways(const RuleLanguage& language) : source_(language) {}

  bool has_index() const { return shared_ != nullptr; }
  /// Needs has_index().
  const Language& language() const { return std::get<Language>(source_); }

  /// A refusal also tells whether bounds would serve.
  const Scorer& chart() const {
    try {
      return chart_.get([&] { return std::visit([](const auto& one) { return Scorer(one); }, source_); });
    } catch (const std::invalid_argument& error) {
      if (!has_index()) throw;
      const std::string why = heat();
      if (why.empty()) refuse(error.what(), "; only log_prob and log_prob_bounds can do without the chart");
      refuse(error.what(), "; and the grammar is too hot for bounds, since ", why);
    }
  }

  /// Why the grammar is too hot for bounds to close, or nothing.
  std::string heat() const {
    if (const auto& ensemble = language().grammar().ensemble()) {
      if (ensemble->x >= kFrozenX) return "x is not below 1/8";
      if (ensemble->T > 0 && ensemble->y >= kFrozenY) return "y is not below 1/4";
    }
    const double unlisted = shared_->survey().unlisted();
    if (unlisted <= kMostUnlisted) return {};
    return message("the rules too light to list hold ", std::min(std::round(100 * unlisted), 100.0),
                   "% of the probability");
  }

  bool prefers_bounds(int threads) const {
    return prefers_bounds_.get([&] {
      // A grammar from arrays is written out already.
      if (!has_index() || !language().grammar().ensemble()) return false;
      const double N = language().symbols();
      // Beside a vast vocabulary, even a small chart is slow to write out.
      const bool vast = N * language().words() > 1e8;
      if ((N < kLeastSymbols && !vast) || !heat().empty()) return false;
      return N > kMostSymbolsForTrial || vast || wins_trial(shared_->index(threads), language());
    });
  }

  Bounds search(const Sentences& sentences, bool salvage, int threads) const {
    const Language& source = language();
    const std::vector<std::size_t> order = to_search(source, sentences);
    Bounds found{Buffer<double>(sentences.size(), -kInfinity), Buffer<double>(sentences.size(), -kInfinity)};
    if (order.empty()) return found;
    const bounds::Index& index = shared_->index(threads);
    Meter* const meter = Meter::current();
    Steps::plan(meter, source.symbols(), usual_steps(sentences.offsets));
    std::vector<std::unique_ptr<Search>> searches(thread_count(threads));
    parallel_for(order.size(), threads, [&](std::size_t task, int worker) {
      if (!searches[worker]) searches[worker] = std::make_unique<Search>(index, source);
      std::vector<Symbol> words;
      read(sentences, order[task], source.words(), words);
      Steps steps(meter, source.symbols(), Search::usual_steps(source, words.size()));
      const double limit = step_limit(source, words.size());
      Interval interval = searches[worker]->tighten(words, steps, limit);
      if (salvage && !interval.closed(words.size())) {
        interval = searches[worker]->salvage(words, interval, steps, limit);
      }
      found.lower[order[task]] = interval.low;
      found.upper[order[task]] = interval.high;
    });
    return found;
  }

  double usual_steps(std::span<const std::int64_t> offsets) const {
    double sum = 0;
    for (std::size_t i = 1; i < offsets.size(); ++i) {
      sum += Search::usual_steps(language(), offsets[i] - offsets[i - 1]);
    }
    return sum;
  }

  /// Replaces each NaN by the chart's value, where the chart fits.
  void fall_back(const Sentences& sentences, std::span<double> logs, int threads) const {
    std::vector<std::int64_t> tokens, offsets{0};
    std::vector<Symbol> words;
    for (std::size_t i = 0; i < logs.size(); ++i) {
      if (!std::isnan(logs[i])) continue;
      read(sentences, i, language().words(), words);
      tokens.insert(tokens.end(), words.begin(), words.end());
      offsets.push_back(std::ssize(tokens));
    }
    if (tokens.empty()) return;
    Buffer<double> values;
    try {
      values = chart().log_prob({std::span<const std::int64_t>(tokens), offsets}, threads);
    } catch (const std::invalid_argument&) {
      return;  // The words were read before, so the refusal is one of size.
    }
    auto value = values.begin();
    for (double& log : logs) {
      if (std::isnan(log)) log = *value++;
    }
  }

 private:
  std::variant<Language, RuleLanguage> source_;
  std::shared_ptr<const bounds::SharedIndex> shared_;
  Lazy<Scorer> chart_;
  Lazy<bool> prefers_bounds_;
};

SentenceScorer::SentenceScorer(const Language& language) : ways_(std::make_shared<Ways>(language)) {}
SentenceScorer::SentenceScorer(const RuleLanguage& language) : ways_(std::make_shared<Ways>(language)) {}

Scorer SentenceScorer::chart() const { return ways_->chart(); }

double SentenceScorer::work(std::span<const std::int64_t> offsets, int threads) const {
  if (!ways_->prefers_bounds(threads)) return ways_->chart().work(offsets, threads);
  return ways_->usual_steps(offsets);
}

Buffer<double> SentenceScorer::log_prob(const Sentences& sentences, int threads) const {
  if (sentences.masks || !ways_->prefers_bounds(threads)) {
    return ways_->chart().log_prob(sentences, threads);
  }
  // The lower bound is by far the nearer one, as a rule.
  Bounds found = ways_->search(sentences, false, threads);
  for (std::size_t i = 0; i < sentences.size(); ++i) {
    if (Interval{found.lower[i], found.upper[i]}.closed(sentences.length(i))) continue;
    found.lower[i] = std::numeric_limits<double>::quiet_NaN();
  }
  ways_->fall_back(sentences, found.lower, threads);
  return std::move(found.lower);
}

Bounds SentenceScorer::log_prob_bounds(const Sentences& sentences, int threads) const {
  if (ways_->has_index()) {
    if (ways_->language().symbols() > kMaxDenseSymbols) {
      const std::string heat = ways_->heat();
      require(heat.empty(), "the grammar is too hot for bounds, since ", heat);
    }
    return ways_->search(sentences, true, threads);
  }
  const Buffer<double> logs = ways_->chart().log_prob(sentences, threads);
  Bounds found{logs, logs};
  for (std::size_t i = 0; i < logs.size(); ++i) {
    const double error = kPrecision * std::max<std::size_t>(sentences.length(i), 1);
    found.lower[i] -= error;
    found.upper[i] = std::min(logs[i] + error, 0.0);
  }
  return found;
}

}  // namespace randlang::inference
