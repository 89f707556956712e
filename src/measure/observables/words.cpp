// The counts of single words.

#include "measure/counts.hpp"
#include "measure/observable.hpp"
#include "measure/sentence_errors.hpp"

namespace randlang {
namespace {

constexpr CountNames kWords{"distinct_words", "heaps", "word_spectrum"};

struct WordProbe : Probe {
  explicit WordProbe(const Outline& outline)
      : tally({outline.words, 1, 1}, outline.tokens), passages(outline) {}

  void add(const Slice& slice) override {
    ids.resize(slice.words.size());
    tally.add(slice.words, ids.data());
    distinct.add(passages.ends(slice.word_ends), ids, tally.distinct());
  }

  Tally tally;
  Passages passages;
  Buffer<Tally::Id> ids;
  DistinctError distinct;
};

Report sampled_words(Survey& survey) {
  return [probe = survey.attach<WordProbe>(survey.likely.words, survey.outline)](Measurements& out) {
    report_counts(out, kWords, probe->tally, probe->distinct.error());
    const Curve& counts = out.curves[kWords.spectrum];
    out.curves["zipf"] = ranked(counts);
    put(out, "word_entropy", counted_entropy(counts));
  };
}

void exact_words(const ExactInput& input, Measurements& out) {
  Law law = sum_over(input.shares.surface.shares, input.grammar().symbols(), input.grammar().words());
  out.numbers["word_entropy"] = entropy_of(law);
  if (input.tokens) report_poisson(out, kWords, law, *input.tokens, input.threads);
  std::ranges::sort(law, std::greater());
  for (const std::uint64_t rank : log_marks(law.size())) {
    out.curves["zipf"].add(rank, input.tokens.value_or(1) * law[rank - 1]);
  }
}

}  // namespace

Observable words_observable() {
  using enum Quantity::Kind;
  return {.name = "words",
          .quantities = {{"distinct_words", "distinct words", "", "n_*", number, "", "", true},
                         {"heaps_slope", "Heaps exponent", "", "b"},
                         {.name = "word_entropy",
                          .label = "entropy of a word",
                          .symbol = "H_s(1)",
                          .averaging = Quantity::Averaging::counted},
                         {"heaps", "Heaps' curve", "distinct words", "n_*", curve, "tokens", "", true},
                         {"zipf", "Zipf's curve", "uses of the word", "f", curve, "rank", "", true},
                         {"word_spectrum", "n_k", "words", "n_k", spectrum, "uses", "", true}},
          .sampled = sampled_words,
          .exact = exact_words,
          .derivations = false};
}

}  // namespace randlang
