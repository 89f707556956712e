#include "randlang/language/corpus.hpp"

namespace randlang {

Corpus::Corpus(Symbol symbols, Symbol words, bool derivations)
    : symbols(symbols), words(words), derivations(derivations) {
  if (words > (1 << 16)) tokens = Buffer<Symbol>();
}

std::vector<Symbol> Corpus::sentence(std::size_t i) const {
  return std::visit(
      [&](const auto& all) {
        return std::vector<Symbol>(all.begin() + offsets[i], all.begin() + offsets[i + 1]);
      },
      tokens);
}

void Corpus::add_sentence(std::span<const Symbol> sentence) {
  std::visit([&](auto& all) { all.insert(all.end(), sentence.begin(), sentence.end()); }, tokens);
  offsets.push_back(offsets.back() + std::ssize(sentence));
}

void Corpus::truncate(std::size_t count) {
  offsets.resize(count + 1);
  const std::size_t leaves = token_count();
  std::visit([&](auto& all) { all.resize(leaves); }, tokens);
  if (!derivations) return;
  std::size_t trees = 0;
  for (std::size_t i = 0; i < count; ++i) trees += length(i) > 0;
  shapes.resize(2 * leaves - trees);
  rules.resize(leaves - trees);
  hidden.resize(leaves);
}

}  // namespace randlang
