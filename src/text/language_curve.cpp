#include "randlang/text/language_curve.hpp"

#include <algorithm>

#include "randlang/numeric/error.hpp"

namespace randlang {
namespace {

/// The search for long sentences ends after this many, for each one wanted.
constexpr std::size_t kTries = 2000;

/// Sentences laid end to end, each cut one word after `place`.
struct Openings {
  std::vector<std::int32_t> words;
  std::vector<std::int64_t> offsets{0};
  std::size_t size() const { return offsets.size() - 1; }
};

Openings long_sentences(const Source& language, std::size_t place, std::size_t wanted, std::uint64_t seed,
                        int threads) {
  require_memory(32.0 * static_cast<double>(wanted) * static_cast<double>(place + 1), "the sentences");
  Openings found;
  for (std::size_t first = 0; found.size() < wanted; first += wanted) {
    require(first < kTries * wanted, "fewer than 1 sentence in ", kTries, " has ", place,
            " words: ask for shorter contexts");
    const Corpus corpus =
        sample(language, {.sentences = wanted, .seed = seed, .first = first, .threads = threads});
    for (std::size_t i = 0; i < wanted && found.size() < wanted; ++i) {
      if (corpus.length(i) < place) continue;
      for (const Symbol word : corpus.sentence(i)) found.words.push_back(static_cast<std::int32_t>(word));
      found.words.resize(found.offsets.back() + std::min(corpus.length(i), place + 1));
      found.offsets.push_back(std::ssize(found.words));
    }
  }
  require(found.words.size() > wanted * place, "no sentence goes on after ", place,
          " words, so only its end would be scored: ask for contexts below ", place);
  return found;
}

}  // namespace

ContextCurve language_curve(const Source& language, const inference::Scorer& scorer,
                            const std::vector<std::size_t>& contexts, std::size_t tokens, std::uint64_t seed,
                            int threads, const Progress& progress) {
  require(!contexts.empty() && std::ranges::is_sorted(contexts) && tokens > 1,
          "give rising contexts, and at least 2 tokens");
  const std::size_t place = contexts.back();
  Openings found = long_sentences(language, place, tokens, seed, threads);
  inference::Sentences masked(std::span<const std::int32_t>(found.words), found.offsets);
  masked.masks = true;
  std::vector<double> losses(contexts.size() * tokens);
  for (std::size_t k = contexts.size(); k-- > 0;) {
    progress(static_cast<double>(contexts.size() - 1 - k), static_cast<double>(contexts.size()));
    for (std::size_t i = 0; i < tokens; ++i) {
      std::fill_n(found.words.begin() + found.offsets[i], place - contexts[k], inference::kMasked);
    }
    const Buffer<double> log_probs = scorer.token_log_probs(masked, threads);
    for (std::size_t i = 0; i < tokens; ++i) {
      // Rounding can leave a certain token a loss just below 0.
      losses[k * tokens + i] = std::max(-log_probs[found.offsets[i] + i + place], 0.0);
    }
  }
  return mean_curve({contexts.begin(), contexts.end()}, losses, tokens);
}

}  // namespace randlang
