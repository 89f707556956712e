#include "randlang/measure/measure.hpp"

#include <algorithm>
#include <cmath>

#include "measure/observable.hpp"

namespace randlang {
namespace {

// How many of the first sentences it takes to hold n branchings, and how many they hold.
std::pair<std::size_t, std::uint64_t> sentences_holding(const Corpus& corpus, std::uint64_t n) {
  std::size_t count = 0;
  std::uint64_t seen = 0;
  while (seen < n && count < corpus.sentences()) seen += branchings_of(corpus, count++);
  return {count, seen};
}

// The size of a part. CorpusStream's would leave the cache before they are read, which halves the speed.
std::uint64_t part_size(double wanted, double words_each = 1) {
  return static_cast<std::uint64_t>(std::ceil(std::min(wanted, 0x1p18 / words_each)));
}

void stream_request(Survey& survey, const Source& source, Request part, const Progress& progress) {
  const bool by_sentences = part.sentences.has_value();
  auto& size = by_sentences ? part.sentences : part.tokens;
  for (std::uint64_t left = size.value_or(0); left > 0;) {
    size = part_size(left, by_sentences ? std::max(1.0, source.mean_length()) : 1);
    const Corpus corpus = sample(source, part);
    survey.add(corpus, progress);
    part.first += corpus.sentences();
    left -= std::min<std::uint64_t>(left, by_sentences ? corpus.sentences() : corpus.token_count());
  }
}

void stream_branchings(Survey& survey, const Source& source, Request part, std::uint64_t wanted,
                       const Progress& progress) {
  const double mean = source.mean_length(), words_each = mean / (mean - 1);
  double words = 0;
  for (std::uint64_t found = 0; found < wanted;) {
    require(words < 1e7 + 1e3 * words_each * (found + 1), "only ", found, " branchings came in ", words,
            " words, since this language's mean length rests on very rare sentences: give tokens instead");
    part.tokens = part_size(std::max(words_each * (wanted - found), words / 16));
    Corpus corpus = sample(source, part);
    const auto [sentences, branchings] = sentences_holding(corpus, wanted - found);
    corpus.truncate(sentences);
    survey.add(corpus, progress);
    part.first += corpus.sentences();
    words += corpus.token_count();
    found += branchings;
  }
}

}  // namespace

Measurements measure(const Source& source, const Request& request, const Selection& selection,
                     const Progress& progress) {
  require(request.sentences.has_value() + request.tokens.has_value() + selection.branchings.has_value() == 1,
          "give one of tokens, sentences and branchings");
  require(request.sentences != 0 && request.tokens != 0, "there is nothing to measure in an empty corpus");
  source.sampler();  // A source that cannot be sampled gives its own reason first.
  const double mean = source.mean_length();
  require(!selection.branchings || mean > 1, "branchings needs a mean sentence length above 1");
  const double tokens = selection.branchings ? *selection.branchings * mean / (mean - 1)
                        : request.tokens     ? *request.tokens
                                             : request.sentences.value_or(0) * mean;
  const double sentences = request.sentences ? *request.sentences : tokens / mean;
  const auto* language = dynamic_cast<const Language*>(&source);
  Request part = request;
  part.derivations =
      selection.branchings || std::ranges::any_of(observables(selection), &Observable::derivations);
  Survey survey({source.symbols(), source.words(), tokens, sentences, language, request.seed, request.threads,
                 list_of(source.blank(true)), &source},
                selection, part.derivations);

  if (selection.branchings) {
    stream_branchings(survey, source, part, *selection.branchings, progress);
  } else {
    stream_request(survey, source, part, progress);
  }
  return survey.report();
}

Measurements measure(const Corpus& corpus, const Selection& selection, int threads) {
  require(corpus.token_count() > 0, "there is nothing to measure in an empty corpus");
  if (selection.branchings) {
    require_derivations(corpus);
    const std::uint64_t held = sentences_holding(corpus, *selection.branchings).second;
    require(held >= *selection.branchings, "the corpus has only ", held, " branchings, not ",
            *selection.branchings);
  }
  Outline outline = outline_of(corpus);
  outline.threads = threads;
  Survey survey(outline, selection, corpus.derivations);
  survey.add(corpus);
  return survey.report();
}

}  // namespace randlang
