#include "randlang/text/word_order.hpp"

#include <algorithm>
#include <cmath>

#include "randlang/measure/measure.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/random.hpp"

namespace randlang {

std::vector<Symbol> shuffled(std::span<const Symbol> tokens, std::uint64_t seed) {
  std::vector<Symbol> result(tokens.begin(), tokens.end());
  Stream random(seed_key(seed));
  for (std::size_t i = 1; i < result.size(); ++i) std::swap(result[i], result[random.below(i + 1)]);
  return result;
}

Curve word_information(const WordCounts& words) {
  constexpr std::size_t kFewestTokens = 1000;
  constexpr double kMostTypes = 100;
  constexpr int kFurthest = 64;
  require(words.has_order(), "a list of counts does not tell the order of the words");
  require(words.opening().size() >= kFewestTokens, "too short: it needs at least ", kFewestTokens, " tokens");
  const WordCounts opening = WordCounts::of(words.opening());
  const auto length = static_cast<double>(opening.tokens());
  const auto common = static_cast<Symbol>(
      std::min({kMostTypes, std::sqrt(length) / 3, static_cast<double>(opening.types())}));

  const std::vector<Symbol> ranked = opening.by_rank();
  std::vector<Symbol> classes(ranked.size(), common), tokens = opening.opening();
  for (Symbol rank = 0; rank < common; ++rank) classes[ranked[rank]] = rank;
  for (Symbol& token : tokens) token = classes[token];
  Corpus corpus(1, common + 1);
  corpus.add_sentence(tokens);

  Curve curve =
      measure(corpus, {.groups = {"information"}, .distance = kFurthest}, 1).curves.at("word_information");
  // Each of two entropies is off by a χ² of common² degrees over 2 length, and by more where cells are
  // sparse.
  curve.error.assign(curve.x.size(), 1.5 * common / length);
  return curve;
}

}  // namespace randlang
