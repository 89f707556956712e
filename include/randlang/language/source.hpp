#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "randlang/language/corpus.hpp"

namespace randlang {

/// Goes up with any release in which a seed gives other sentences.
inline constexpr int kStreamVersion = 1;

/// One thread's way to draw a source's sentences. It holds scratch memory, and must not outlive the source.
class Sampler {
 public:
  virtual ~Sampler() = default;

  /// Fills the empty corpus `out` with sentences first .. first + count − 1, and with their derivations if
  /// `out` asks for them. Sentence i takes all its randomness from derive(key, i).
  virtual void draw(std::uint64_t key, std::uint64_t first, std::size_t count, Corpus& out) = 0;
};

/// Owns the tables that a source's samplers share.
using SamplerFactory = std::function<std::unique_ptr<Sampler>()>;

/// A distribution over sentences with derivations. It never changes, and any thread may use it.
class Source {
 public:
  virtual ~Source() = default;

  virtual Symbol symbols() const = 0;
  virtual Symbol words() const = 0;
  /// Empty where symbols and words go by their numbers.
  virtual std::span<const std::string> symbol_names() const { return {}; }
  virtual std::span<const std::string> word_names() const { return {}; }

  /// An empty corpus to hold its sentences.
  virtual Corpus blank(bool derivations) const { return {symbols(), words(), derivations}; }

  virtual double mean_length() const = 0;
  /// It has at most this many different sentences.
  virtual double most_sentences() const { return std::numeric_limits<double>::infinity(); }
  /// Refused, with the reason, if this source cannot be sampled. The first call may build shared tables.
  virtual std::unique_ptr<Sampler> sampler() const = 0;
};

/// Which sentences to draw. Set exactly one of `sentences` and `tokens`.
struct Request {
  std::optional<std::uint64_t> sentences = std::nullopt;
  std::optional<std::uint64_t> tokens = std::nullopt;  ///< whole sentences until there are this many words
  std::uint64_t seed = 0;
  std::uint64_t first = 0;  ///< the index of the first sentence
  bool derivations = false;
  int threads = 0;
  /// Strikes each repeat from the seed's sentences, and numbers those that are left. All before `first` are
  /// drawn too. Refused if the source has too few sentences, or if new ones have all but ceased to come.
  bool distinct = false;
};

class DistinctSentences;

/// Sentence i depends on (source, seed, i) alone. A corpus too large for memory is refused at once.
Corpus sample(const Source& source, const Request& request);

/// The corpus of a request in consecutive parts of a few million words, so that memory stays bounded.
class CorpusStream {
 public:
  /// The source must outlive the stream.
  CorpusStream(const Source& source, const Request& request);
  CorpusStream(CorpusStream&&) = default;
  /// Empty after the last part.
  std::optional<Corpus> next();

 private:
  const Source* source_;
  Request rest_;
  std::shared_ptr<DistinctSentences> distinct_;
};

}  // namespace randlang
