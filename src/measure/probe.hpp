#pragma once

#include <memory>
#include <span>
#include <vector>

#include "randlang/language/language.hpp"
#include "randlang/measure/measure.hpp"
#include "randlang/measure/tally.hpp"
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
struct Outline {
  Symbol symbols, words;
  double tokens;                       ///< about how many
  double sentences;                    ///< likewise
  const Language* language = nullptr;  ///< null where there are no weights to look up
  std::uint64_t seed = 0;
  int threads = 0;
};

inline Outline outline_of(const Corpus& corpus) {
  return {corpus.symbols, corpus.words, 1.0 * corpus.token_count(), 1.0 * corpus.sentences()};
}

inline void require_derivations(const Corpus& corpus) {
  require(corpus.derivations, "this corpus has no derivations: sample it with derivations=True");
}

/// Reads a corpus slice by slice. Probes share nothing, so they run side by side.
class Probe {
 public:
  virtual ~Probe() = default;
  virtual void add(const Slice& slice) = 0;
};

/// The branching rules a → b c, or the word rules a → B.
enum class Layer { hidden, surface };

inline void put(Measurements& out, const std::string& name, Estimate estimate) {
  out.numbers[name] = estimate.value;
  out.numbers[name + "_error"] = estimate.error;
}

inline void put(Measurements& out, const std::string& name, CountedEntropy entropy) {
  out.numbers[name] = entropy.value;
  out.numbers[name + "_bias"] = entropy.bias;
}

}  // namespace randlang
