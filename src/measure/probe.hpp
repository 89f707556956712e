#pragma once

#include <memory>
#include <span>
#include <vector>

#include "randlang/language/language.hpp"
#include "randlang/measure/measure.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/estimate.hpp"

namespace randlang {

/// A run of whole sentences, short enough to stay in cache. Without derivations only the words are set.
struct Slice {
  std::uint64_t first = 0;  ///< the number of sentences before it
  std::vector<std::size_t> word_ends, rule_ends;
  std::span<const Symbol> words, hidden;
  std::span<const Rule> rules;
  std::span<const std::uint8_t> shapes;
};

/// Calls body(slice) over the corpus, whose first sentence has the number `first`.
void for_each_slice(const Corpus& corpus, std::uint64_t first, const std::function<void(const Slice&)>& body);

/// Calls body(sentence, begin, end) for each sentence, given the slice's word_ends or rule_ends.
template <class Body>
void for_each_sentence(const Slice& slice, std::span<const std::size_t> ends, const Body& body) {
  for (std::size_t i = 0; i < ends.size(); ++i) body(slice.first + i, i ? ends[i - 1] : 0, ends[i]);
}

/// What is known of a corpus before it is read.
struct Setting {
  Symbol symbols, words;
  double tokens;                       ///< about how many
  double sentences;                    ///< likewise
  const Language* language = nullptr;  ///< null where there are no weights to look up
  std::uint64_t seed = 0;
  int threads = 0;
};

inline Setting setting_of(const Corpus& corpus) {
  return {corpus.symbols, corpus.words, 1.0 * corpus.token_count(), 1.0 * corpus.sentences()};
}

inline void require_derivations(const Corpus& corpus) {
  require(corpus.derivations, "this corpus has no derivations: sample it with derivations=True");
}

/// One group of measurements. Probes share nothing, so they run side by side.
class Probe {
 public:
  virtual ~Probe() = default;
  virtual void add(const Slice& slice) = 0;
  virtual void report(Measurements& out) const = 0;
};

/// The branching rules a → b c, or the word rules a → B.
enum class Layer { hidden, surface };

/// Serves plan.rules, entropy, energy and, for the hidden layer, information and branchings.
std::unique_ptr<Probe> layer_probe(Layer layer, const Setting& setting, const Plan& plan);
std::unique_ptr<Probe> word_probe(const Setting& setting);
std::unique_ptr<Probe> block_probe(Layer layer, const Setting& setting, int longest);
std::unique_ptr<Probe> distance_probe(const Setting& setting, int distance);
std::unique_ptr<Probe> overlap_probe(const Setting& setting);
std::unique_ptr<Probe> symbol_probe(const Setting& setting);
/// The hidden entropy under the global measure.
std::unique_ptr<Probe> forest_probe(const Setting& setting);

inline void put(Measurements& out, const std::string& name, Estimate estimate) {
  out.numbers[name] = estimate.value;
  out.numbers[name + "_error"] = estimate.error;
}

}  // namespace randlang
