#include "measure/probe.hpp"

#include <algorithm>

#include "randlang/numeric/parallel.hpp"

namespace randlang {
namespace {

std::span<const std::uint32_t> steps_below_root(const Corpus& corpus, std::size_t i) {
  const auto steps = corpus.derivation(i);
  return steps.subspan(!steps.empty() && corpus.list->chooses_root());
}

// The derivations of a list that is not binary, as a slice holds them.
struct ListedRules {
  void read(const Corpus& corpus, std::size_t first, Slice& slice) {
    for (std::size_t i = 0; i < slice.word_ends.size(); ++i) {
      for (const std::uint32_t step : steps_below_root(corpus, first + i)) {
        const Production& rule = corpus.list->rules()[step];
        if (rule.is_word_rule()) {
          heads.push_back(rule.head);
          words.push_back(rule.body[0].id);
        } else {
          rules.push_back({rule.head, step, 0});
        }
      }
      slice.rule_ends[i] = rules.size();
      ends.push_back(words.size());
    }
    slice.rules = rules;
    slice.hidden = heads;
    slice.emitted = words;
    slice.emitted_ends = ends;
  }

  Buffer<Rule> rules;
  Buffer<Symbol> heads, words;
  std::vector<std::size_t> ends;
};

}  // namespace

std::size_t branchings_of(const Corpus& corpus, std::size_t i) {
  if (!list_of(corpus)) return corpus.length(i) - (corpus.length(i) > 0);
  return std::ranges::count_if(steps_below_root(corpus, i), [&](std::uint32_t step) {
    return !corpus.list->rules()[step].is_word_rule();
  });
}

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
    ListedRules listed;
    if (list_of(corpus)) {
      listed.read(corpus, slice.first - first, slice);
    } else if (corpus.derivations) {
      slice.emitted = slice.words;
      slice.emitted_ends = slice.word_ends;
      slice.hidden = std::span(corpus.hidden).subspan(words_before, words);
      slice.rules = std::span(corpus.rules).subspan(rules_before, rules);
      slice.shapes = std::span(corpus.shapes).subspan(words_before + rules_before, words + rules);
    }
    body(slice);
    rules_before += rules;
  }
}

}  // namespace randlang
