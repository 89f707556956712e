#include "randlang/inference/sentences.hpp"

#include "randlang/numeric/error.hpp"

namespace randlang::inference {
namespace {

Sentences::Tokens view(const Corpus& corpus) {
  if (const auto* narrow = std::get_if<Buffer<std::uint16_t>>(&corpus.tokens)) return std::span(*narrow);
  const auto& wide = std::get<Buffer<Symbol>>(corpus.tokens);
  return std::span(reinterpret_cast<const std::int32_t*>(wide.data()), wide.size());
}

}  // namespace

Sentences::Sentences(Tokens tokens, std::span<const std::int64_t> offsets)
    : tokens(tokens), offsets(offsets) {
  const auto count = std::visit([](auto all) { return std::ssize(all); }, tokens);
  require(!offsets.empty() && offsets[0] == 0 && offsets.back() == count && std::ranges::is_sorted(offsets),
          "offsets must rise from 0 to the number of tokens");
}

Sentences::Sentences(const Corpus& corpus, bool given_trees) : Sentences(view(corpus), corpus.offsets) {
  if (!given_trees) return;
  require(corpus.derivations, "this corpus has no trees: sample it with derivations=True");
  require(corpus.binary(), "given trees must be binary, and those of this corpus's rules are not");
  require(corpus.shapes.size() + size() == 2 * corpus.token_count(), "an empty sentence has no tree");
  shapes = corpus.shapes;
}

void Sentences::read(std::size_t i, Symbol words, std::span<Symbol> out, std::size_t first) const {
  const auto number = [&](std::int64_t token) {
    if (token >= 0 && token < words) return static_cast<Symbol>(token);
    if (token == kMasked && masks) return words;
    if (token == kUnknown && unknowns) return words + 1;
    refuse("sentence ", i, " holds ", token, ", but words go from 0 to ", std::int64_t{words} - 1);
  };
  std::visit(
      [&](auto all) {
        std::ranges::transform(all.subspan(offsets[i] + first, out.size()), out.begin(), number);
      },
      tokens);
}

}  // namespace randlang::inference
