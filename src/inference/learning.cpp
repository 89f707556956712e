#include "randlang/inference/learning.hpp"

#include <numeric>

#include "randlang/numeric/error.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/rules/for_parsing.hpp"

namespace randlang::inference {
namespace {

// Replaces each row of log weights by the log shares of its counts. A row that was never used stays.
Buffer<double> reestimated(Buffer<double> log_weights, std::span<const double> counts, std::size_t rows) {
  const std::size_t width = counts.size() / rows;
  for (std::size_t first = 0; first < counts.size(); first += width) {
    const auto row = counts.subspan(first, width);
    const double sum = std::accumulate(row.begin(), row.end(), 0.0), log_sum = std::log(sum);
    if (sum == 0) continue;
    std::ranges::transform(row, &log_weights[first], [&](double count) { return std::log(count) - log_sum; });
  }
  return log_weights;
}

Language maximise(const Language& language, const Counts& counts, const Language& /*start*/) {
  const Grammar& old = language.grammar();
  const Symbol N = old.symbols();
  Buffer<double> words;
  if (old.word_rules()) words = reestimated(old.log_word_weights(1), counts.words, N);
  Root root = language.root();
  if (auto* law = std::get_if<std::vector<double>>(&root)) {
    const double sum = std::accumulate(counts.root.begin(), counts.root.end(), 0.0);
    std::ranges::transform(counts.root, law->begin(), [&](double count) { return count / sum; });
  }
  return Language(
      Grammar::from_log_weights(N, reestimated(old.log_weights(1), counts.rules, N), std::move(words)),
      language.trees(), std::move(root));
}

RuleLanguage maximise(const RuleLanguage& language, const Counts& counts, const RuleLanguage& start) {
  auto weights = counts.rules;
  if (is_for_parsing(start.list())) {
    for (std::size_t r = 0; r < weights.size(); ++r)
      weights[r] += std::exp(start.list().rules()[r].log_weight);
  }
  return language.reweighted(weights);
}

std::string lengths_of(const Language& language) {
  if (is_limited(language.trees())) return "are shorter than min_length or longer than max_length, or ";
  if (plain_bernoulli(language.trees())) return "";
  return message("do not have exactly ", language.mean_length(), " words, or ");
}
std::string lengths_of(const RuleLanguage& /*language*/) { return ""; }

// The last pass only scores, which costs this share of one that counts.
constexpr double kLastPass = 1.0 / 3;

template <class Kind>
Fit<Kind> iterate(const Kind& start, const Sentences& sentences, const FitOptions& options,
                  const Watcher<Kind>& watcher) {
  require(options.tolerance >= 0, "tolerance must be at least 0, not ", options.tolerance);
  require(sentences.size() > 0, "there is no sentence to learn from");
  Fit<Kind> fit{start};
  std::vector<bool> allowed;
  double words = 0, all_words = 0;
  const double passes = options.iterations + kLastPass;
  for (std::size_t updates = 0;; ++updates) {
    const bool last = updates == options.iterations;
    const Meter meter(part_of(options.progress, updates, last ? kLastPass : 1, passes));
    const Scorer scorer = Scorer(fit.language).on(options.device);
    const Counts counts = last ? Counts{{}, {}, {}, scorer.log_prob(sentences, options.threads)}
                               : scorer.expected_counts(sentences, options.threads);
    double sum = 0;
    for (std::size_t i = 0; i < sentences.size(); ++i) {
      if (updates == 0) {
        allowed.push_back(counts.log_prob[i] > -kInfinity);
        allowed[i] ? words += sentences.length(i) : ++fit.skipped;
        all_words += sentences.length(i);
      }
      if (allowed[i]) sum += counts.log_prob[i];
    }
    require(2 * fit.skipped <= sentences.size() && 2 * words >= all_words,
            "the starting language cannot explain most of the text: ", fit.skipped, " of ", sentences.size(),
            " sentences, with ", all_words - words, " of ", all_words, " words, ", lengths_of(start),
            "need a word or a rule that it lacks");
    fit.converged = updates > 0 && options.tolerance > 0 &&
                    sum - fit.log_likelihood.back() < options.tolerance * std::max(words, 1.0);
    fit.log_likelihood.push_back(sum);
    const bool done = (watcher && watcher(fit.language)) || last || fit.converged;
    if (options.progress) options.progress(done ? passes : updates + 1, passes);
    if (done) return fit;
    fit.language = maximise(fit.language, counts, start);
  }
}

}  // namespace

Fit<Language> fit(const Language& start, const Sentences& sentences, const FitOptions& options,
                  const Watcher<Language>& watcher) {
  require(start.measure() == Measure::local,
          "EM has no exact update under the global measure: fit a language of the local measure");
  return iterate(start, sentences, options, watcher);
}

Fit<RuleLanguage> fit(const RuleLanguage& start, const Sentences& sentences, const FitOptions& options,
                      const Watcher<RuleLanguage>& watcher) {
  return iterate(start, sentences, options, watcher);
}

Language random_start(const Sentences& sentences, std::int64_t symbols, std::int64_t words,
                      const std::optional<TreeLaw>& trees, std::uint64_t seed) {
  require(sentences.offsets.back() > 0, "there are no words to learn from");
  if (words == 0) {
    const auto largest =
        std::visit([](auto all) -> std::int64_t { return std::ranges::max(all); }, sentences.tokens);
    words = std::clamp<std::int64_t>(largest, 1, kMaxSymbols) + 1;
  }
  double nonempty = 0;
  for (std::size_t i = 0; i < sentences.size(); ++i) nonempty += sentences.length(i) > 0;
  // Log weights of variance 1: nearly equal weights leave EM on a plateau, and very unequal ones trap it.
  const Grammar grammar =
      Grammar::random({symbols, temperature(0.5, symbols), words, temperature(0.5, words), seed});
  return Language(grammar, trees ? *trees : Bernoulli::with_mean_length(sentences.offsets.back() / nonempty));
}

}  // namespace randlang::inference
