#pragma once

#include "randlang/language/source.hpp"

namespace randlang {

/// Refuses a request for more distinct sentences than a source is known to have, or than memory can tell
/// apart.
void require_enough_sentences(const Source& source, const Request& request);

/// Goes through the sentences of a seed in order, and passes on those that are new.
///
/// It remembers a 64-bit hash of each. So a repeat never passes, and among n sentences a new one is taken for
/// a repeat with probability n / 2^64.
class DistinctSentences {
 public:
  explicit DistinctSentences(const Source& source);

  /// Fills an empty corpus with a part of the request. Parts come in order.
  void fill(Corpus& out, const Request& part);

 private:
  void reserve(std::uint64_t hashes);
  bool is_new(std::uint64_t hash);
  void require_progress() const;

  const Source* source_;
  double most_, patience_;
  std::uint64_t drawn_ = 0, found_ = 0, last_new_ = 0;
  Buffer<std::uint64_t> seen_;  // by linear probing; 0 marks a free slot
};

}  // namespace randlang
