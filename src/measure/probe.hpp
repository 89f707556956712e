#pragma once

#include <memory>
#include <span>
#include <vector>

#include "randlang/language/language.hpp"
#include "randlang/measure/measure.hpp"
#include "randlang/measure/tally.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/estimate.hpp"
#include "randlang/rules/rule_list.hpp"

namespace randlang {

/// A run of whole sentences, short enough to stay in cache. Without derivations only the words are set.
/// In a list that is not binary there are no shapes, and a branching is {head, number of the rule, 0}.
struct Slice {
  std::uint64_t first = 0;  ///< the number of sentences before it
  std::vector<std::size_t> word_ends, rule_ends;
  std::span<const Symbol> words;
  std::span<const Rule> rules;
  std::span<const std::uint8_t> shapes;
  /// The word rules in use: hidden[i] → emitted[i]. In binary derivations every word has one.
  std::span<const Symbol> hidden, emitted;
  std::span<const std::size_t> emitted_ends;
};

/// The rules of sentence i, apart from word rules and the choice of its root.
std::size_t branchings_of(const Corpus& corpus, std::size_t i);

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
  const RuleList* list = nullptr;  ///< set if the derivations are in its rules, and these are not binary
  const Source* source = nullptr;  ///< null for a corpus whose language is not known
};

inline const RuleList* list_of(const Corpus& corpus) { return corpus.binary() ? nullptr : corpus.list.get(); }

inline Outline outline_of(const Corpus& corpus) {
  return {corpus.symbols, corpus.words, 1.0 * corpus.token_count(), 1.0 * corpus.sentences(), nullptr, 0, 0,
          list_of(corpus)};
}

inline void require_derivations(const Corpus& corpus) {
  require(corpus.derivations, "this corpus has no derivations: sample it with derivations=True");
}

inline void require_binary(const Corpus& corpus) {
  require_derivations(corpus);
  require(corpus.binary(), "this needs binary derivations, in which every rule is A -> B C or A -> word");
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
