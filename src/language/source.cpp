#include "randlang/language/source.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "language/assembler.hpp"
#include "language/distinct.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/parallel.hpp"
#include "randlang/numeric/random.hpp"

namespace randlang {
namespace {

// A piece is one task: large enough to fill vectors, small enough to stay in cache.
constexpr double kPieceTokens = 1 << 15;
constexpr double kPartTokens = 1 << 22;

// Words per sentence, for sizing; sentences that are mostly empty still take room.
double bulk(const Source& source) { return std::max(1.0, source.mean_length()); }

void validate(const Source& source, const Request& request) {
  require(request.sentences.has_value() != request.tokens.has_value(), "give either sentences or tokens");
  require(request.tokens.value_or(0) == 0 || source.mean_length() > 0,
          "every sentence of this language is empty");
  constexpr std::uint64_t kLimit = std::uint64_t{1} << 63;
  require(std::max({request.first, request.sentences.value_or(0), request.tokens.value_or(0)}) < kLimit,
          "first, sentences and tokens must be below 2^63");
}

void reserve(Corpus& corpus, double sentences, double tokens) {
  const double token_bytes = std::holds_alternative<Buffer<Symbol>>(corpus.tokens) ? 4 : 2;
  const double derivation_bytes =
      corpus.derivations * sizeof(Symbol) + corpus.binary() * (2 + sizeof(Rule)) + (corpus.list ? 8 : 0);
  // The margin usually spares a second copy; memory that is never touched costs nothing.
  const auto padded = [](double count) { return count + std::min(count, 200 * std::sqrt(count)); };
  require_memory(8 * padded(sentences) + (token_bytes + derivation_bytes) * padded(tokens),
                 message("a corpus of ", std::round(tokens), " words, held at once and not streamed,"));
  const auto room = static_cast<std::size_t>(padded(tokens));
  corpus.offsets.reserve(static_cast<std::size_t>(padded(sentences)) + 1);
  std::visit([&](auto& array) { array.reserve(room); }, corpus.tokens);
  if (corpus.derivations) corpus.hidden.reserve(room);
  if (corpus.list) corpus.steps.reserve(2 * room);
  if (!corpus.binary()) return;
  corpus.shapes.reserve(2 * room);
  corpus.rules.reserve(room);
}

}  // namespace

Corpus sample(const Source& source, const Request& request) {
  validate(source, request);
  const double mean = source.mean_length();
  Corpus corpus = source.blank(request.derivations);
  // The sentences still wanted; for a request in tokens, their expected number.
  const auto missing = [&]() -> std::uint64_t {
    if (!request.tokens) return request.sentences.value_or(0) - corpus.sentences();
    if (corpus.token_count() >= *request.tokens) return 0;
    return static_cast<std::uint64_t>(
        std::min(0x1p62, std::ceil((*request.tokens - corpus.token_count()) / mean)));
  };
  std::vector<std::unique_ptr<Sampler>> samplers(thread_count(request.threads));
  samplers[0] = source.sampler();
  if (request.distinct) require_enough_sentences(source, request);
  reserve(corpus, missing(), missing() * mean);

  if (request.distinct) {
    DistinctSentences(source).fill(corpus, request);
    return corpus;
  }
  const std::uint64_t key = seed_key(request.seed);
  const auto per_piece = static_cast<std::uint64_t>(std::ceil(kPieceTokens / bulk(source)));
  while (const std::uint64_t count = missing()) {
    const std::uint64_t first = request.first + corpus.sentences();
    Assembler assembler(corpus, request.tokens.value_or(std::numeric_limits<std::uint64_t>::max()));
    parallel_for((count + per_piece - 1) / per_piece, std::ssize(samplers),
                 [&](std::size_t task, int worker) {
                   if (assembler.full()) return;
                   if (!samplers[worker]) samplers[worker] = source.sampler();
                   auto piece = assembler.blank();
                   const std::uint64_t done = task * per_piece;
                   samplers[worker]->draw(key, first + done, std::min(per_piece, count - done), *piece);
                   assembler.add(task, std::move(piece));
                 });
  }
  return corpus;
}

CorpusStream::CorpusStream(const Source& source, const Request& request) : source_(&source), rest_(request) {
  validate(source, request);
  thread_count(request.threads);
  source.sampler();  // A source that cannot be sampled says so now, before any output.
  if (!request.distinct) return;
  require_enough_sentences(source, request);
  distinct_ = std::make_shared<DistinctSentences>(source);
}

std::optional<Corpus> CorpusStream::next() {
  const std::uint64_t left = rest_.tokens.value_or(rest_.sentences.value_or(0));
  if (left == 0) return std::nullopt;
  const auto at_most = [&](double size) {
    return std::min(left, static_cast<std::uint64_t>(std::ceil(size)));
  };
  const double sentences = kPartTokens / bulk(*source_);
  Request part = rest_;
  if (rest_.tokens) {
    part.tokens = at_most(sentences * source_->mean_length());
  } else {
    part.sentences = at_most(sentences);
  }
  Corpus corpus = distinct_ ? source_->blank(part.derivations) : sample(*source_, part);
  if (distinct_) distinct_->fill(corpus, part);
  rest_.first += corpus.sentences();
  if (rest_.tokens) {
    rest_.tokens = left - std::min<std::uint64_t>(left, corpus.token_count());
  } else {
    rest_.sentences = left - corpus.sentences();
  }
  return corpus;
}

}  // namespace randlang
