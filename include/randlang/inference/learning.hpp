#pragma once

#include <string>
#include <vector>

#include "randlang/inference/scorer.hpp"
#include "randlang/numeric/progress.hpp"

namespace randlang::inference {

struct FitOptions {
  std::size_t iterations = 100;  ///< the most updates
  double tolerance = 1e-6;       ///< stop once an update adds less than this to the log likelihood per word
  int threads = 0;
  Progress progress = {};      ///< counts passes, on the assumption that all `iterations` will be needed
  std::string device = "cpu";  ///< as in Scorer::on
};

template <class Kind>
struct Fit {
  Kind language;
  /// Of the sentences that the first language allows: entry 0 is for that language, and the last for this
  /// one.
  std::vector<double> log_likelihood = {};
  bool converged = false;
  std::size_t skipped = 0;  ///< sentences that the first language does not allow
};

/// Sees the start and the language after each update, and returns true to end the fit there.
template <class Kind>
using Watcher = std::function<bool(const Kind&)>;

/// Expectation-maximisation (inside-outside) from a starting language of the local measure. It learns the
/// rules, and a root that is given as probabilities. The tree law stays, and so does a rule of weight 0.
/// A language that does not allow most of the sentences, or of their words, is refused.
/// In a grammar for parsing, each head's starting probabilities count as one more use, so that no rule is
/// lost.
Fit<Language> fit(const Language& start, const Sentences& sentences, const FitOptions& options = {},
                  const Watcher<Language>& watcher = {});
Fit<RuleLanguage> fit(const RuleLanguage& start, const Sentences& sentences, const FitOptions& options = {},
                      const Watcher<RuleLanguage>& watcher = {});

/// A language to start from: mild random weights, and unless `trees` is given, the Bernoulli law of the
/// sentences' mean length. With `words` = 0 the vocabulary ends at the largest token.
Language random_start(const Sentences& sentences, std::int64_t symbols, std::int64_t words,
                      const std::optional<TreeLaw>& trees, std::uint64_t seed);

}  // namespace randlang::inference
