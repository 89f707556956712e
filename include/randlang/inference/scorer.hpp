#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "randlang/inference/sentences.hpp"
#include "randlang/language/language.hpp"
#include "randlang/language/rule_language.hpp"

namespace randlang::inference {

/// Trees of sentences. A sentence that has none is an empty entry, with log probability −∞.
struct Parses {
  Corpus trees;                         ///< for a rule list, in its own rules
  std::vector<double> log_prob;         ///< of each tree together with its words
  std::vector<Derivation> derivations;  ///< for a rule list, each tree in the list's own rules
};

/// How often each rule is used, on average over the posterior, summed over the possible sentences.
struct Counts {
  Buffer<double> rules;  ///< (N, N, N), or one for each rule of a list
  Buffer<double> words;  ///< (N, T); empty for a rule list
  Buffer<double> root;   ///< (N); empty for a rule list
  Buffer<double> log_prob;
};

/// Where the symbols of one sentence lie: one item for each span and symbol of positive probability.
struct Posterior {
  double log_prob = 0;
  Buffer<double> root;
  Buffer<std::int32_t> spans;  ///< rows (start, end, symbol), sorted; the span is words start .. end − 1
  Buffer<double> probabilities;
};

/// Numbers in the memory of a CUDA card, ready for any stream. They are freed with the last copy of `data`.
struct DeviceArray {
  std::shared_ptr<double> data;
  std::size_t size;
  int card;
};

class Backend;

/// Exact inference for one language. It packs the rules on first use and keeps them, so make it once.
/// Any thread may use it, copies share their data, and no result depends on the number of threads.
///
/// Work starts in single precision and is redone in a wider form wherever underflow could matter, so a log
/// probability of −∞ means impossible. Logs are natural. A Meter follows the work of any call.
class Scorer {
 public:
  /// With `given_trees` the tree law plays no part: sentences bring their trees, and results are conditional
  /// on them. Otherwise the global measure is refused unless the trees are balanced.
  explicit Scorer(const Language& language, bool given_trees = false);
  explicit Scorer(const RuleLanguage& language);

  /// A copy whose log_prob, next_token, token_log_probs and expected_counts run on "cpu", on this thread's
  /// CUDA card, "cuda", or on "cuda:1" and so on. A card needs a dense scorer without given trees.
  Scorer on(std::string_view device) const;

  Symbol symbols() const;
  Symbol words() const;
  /// Whether work starts in the dense chart, as it does for a dense grammar and for a dense list of rules.
  bool dense() const;
  /// In proportion to the time that log_prob takes on sentences with these offsets.
  double work(std::span<const std::int64_t> offsets, int threads = 0) const;

  Buffer<double> log_prob(const Sentences& sentences, int threads = 0) const;

  /// For each sentence, length + 1 rows of words() + 1: row i is the law of what follows the first i words,
  /// with the end of the sentence last. Rows after an impossible prefix are 0. The first row sums to the
  /// probability that a derivation ends, and the others to 1.
  Buffer<double> next_token(const Sentences& sentences, bool logs = false, int threads = 0) const;
  /// The log of the entry that the sentence itself takes in each of those rows.
  Buffer<double> token_log_probs(const Sentences& sentences, int threads = 0) const;

  /// For a scorer on a card: next_token's rows, left there, and a copy of any other result.
  DeviceArray next_token_on_device(const Sentences& sentences, bool logs = false, int threads = 0) const;
  DeviceArray to_device(std::span<const double> values) const;

  /// For each masked token in order, a row of words(): its law given the unmasked words of its sentence.
  /// The rows of an impossible sentence are 0.
  Buffer<double> fill_masks(const Sentences& sentences, int threads = 0) const;
  /// For a single sentence.
  Posterior posterior(const Sentences& sentence) const;
  Counts expected_counts(const Sentences& sentences, int threads = 0) const;

  Parses best_parses(const Sentences& sentences, int threads = 0) const;
  /// `samples` trees for each sentence in turn, from its posterior.
  Parses sample_parses(const Sentences& sentences, std::size_t samples, std::uint64_t seed,
                       int threads = 0) const;

  struct Engine;
  Engine& engine() const { return *engine_; }

 private:
  const Backend& card() const;

  std::shared_ptr<Engine> engine_;
  const Backend* backend_ = nullptr;  // the engine's
};

}  // namespace randlang::inference
