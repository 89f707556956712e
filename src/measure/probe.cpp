#include "measure/probe.hpp"

#include <algorithm>

#include "randlang/numeric/parallel.hpp"

namespace randlang {

void for_each_slice(const Corpus& corpus, std::uint64_t first,
                    const std::function<void(const Slice&)>& body) {
  constexpr std::size_t kSliceSize = 1 << 16;
  Slice slice;
  Buffer<Symbol> widened;
  for (std::size_t sentence = 0, rules_before = 0; sentence < corpus.sentences();) {
    poll_interrupt();
    slice.first = first + sentence;
    slice.word_ends.clear();
    slice.rule_ends.clear();
    const std::size_t words_before = corpus.offsets[sentence];
    std::size_t words = 0, rules = 0;
    for (; sentence < corpus.sentences() && words + slice.word_ends.size() < kSliceSize; ++sentence) {
      const std::size_t length = corpus.length(sentence);
      slice.word_ends.push_back(words += length);
      slice.rule_ends.push_back(rules += length - (length > 0));
    }
    if (const auto* narrow = std::get_if<Buffer<std::uint16_t>>(&corpus.tokens)) {
      widened.resize(words);
      std::copy_n(narrow->data() + words_before, words, widened.data());
      slice.words = widened;
    } else {
      slice.words = std::span(std::get<Buffer<Symbol>>(corpus.tokens)).subspan(words_before, words);
    }
    if (corpus.derivations) {
      slice.hidden = std::span(corpus.hidden).subspan(words_before, words);
      slice.rules = std::span(corpus.rules).subspan(rules_before, rules);
      slice.shapes = std::span(corpus.shapes).subspan(words_before + rules_before, words + rules);
    }
    body(slice);
    rules_before += rules;
  }
}

}  // namespace randlang
