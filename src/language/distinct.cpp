#include "language/distinct.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "randlang/numeric/error.hpp"
#include "randlang/numeric/parallel.hpp"
#include "randlang/numeric/random.hpp"

namespace randlang {
namespace {

constexpr double kBatchWords = 1 << 20;
// Repeats of this many words in a row are always borne.
constexpr double kPatientWords = 1 << 24;

// Never 0.
template <class T>
std::uint64_t hash_of_words(const T* words, std::size_t length) {
  constexpr std::size_t kEach = 8 / sizeof(T);
  std::uint64_t hash = derive(0, length);
  std::size_t i = 0;
  for (std::uint64_t bits = 0; i + kEach <= length; i += kEach) {
    std::memcpy(&bits, words + i, 8);
    hash = mix(hash ^ bits);
  }
  for (; i < length; ++i) hash = mix(hash ^ words[i]);
  return std::max<std::uint64_t>(hash, 1);
}

void require_at_most(double most, double wanted) {
  require(wanted <= most, "this language has at most ", most, " different sentences, and ", wanted,
          " are needed, counting those before `first`");
}

}  // namespace

void require_enough_sentences(const Source& source, const Request& request) {
  const double known =
      static_cast<double>(request.first) + static_cast<double>(request.sentences.value_or(0));
  require_at_most(source.most_sentences(), known);
  const double likely = known + request.tokens.value_or(0) / std::max(1.0, source.mean_length());
  require_memory(48 * std::min(likely, source.most_sentences()),
                 message("telling ", std::round(likely), " sentences apart"));
}

DistinctSentences::DistinctSentences(const Source& source)
    : source_(&source),
      most_(source.most_sentences()),
      patience_(std::max(1000.0, kPatientWords / std::max(1.0, source.mean_length()))) {}

void DistinctSentences::reserve(std::uint64_t hashes) {
  if (2 * hashes <= seen_.size()) return;
  Buffer<std::uint64_t> old(std::bit_ceil(2 * hashes), 0);
  old.swap(seen_);
  for (std::size_t i = 0; i < old.size(); ++i) {
    if (i % (1 << 20) == 0) poll_interrupt();
    if (old[i] != 0) is_new(old[i]);
  }
}

bool DistinctSentences::is_new(std::uint64_t hash) {
  for (std::size_t at = hash;; ++at) {
    std::uint64_t& slot = seen_[at & (seen_.size() - 1)];
    if (slot == hash) return false;
    if (slot == 0) return slot = hash, true;
  }
}

// The last of K equally likely sentences keeps away for 40 K draws with probability e^−40, and all K come
// within far fewer than 1000 K. The second limit stops a language whose new sentences grow ever rarer.
void DistinctSentences::require_progress() const {
  require_at_most(most_, found_ + 1.0);
  require(drawn_ - last_new_ < patience_ + 40.0 * found_ && drawn_ < 4 * patience_ + 1000.0 * found_, "only ",
          found_, " different sentences came in ", drawn_,
          " draws: this language has too few, or its others are too rare, to give as many as are needed");
}

void DistinctSentences::fill(Corpus& out, const Request& part) {
  const double mean = std::max(1.0, source_->mean_length());
  const std::uint64_t end = part.first + part.sentences.value_or(0);
  std::uint64_t words = 0;
  const auto done = [&] {
    return part.tokens ? words >= *part.tokens : found_ >= end || part.sentences == 0;
  };
  std::vector<std::uint64_t> hashes;
  std::vector<std::size_t> chosen;
  while (!done()) {
    const double missing = (end - std::min(end, found_)) + (part.tokens.value_or(0) - words) / mean;
    // Batches grow with the repeats so far. What is left of the last one is drawn again by the next part.
    const auto count = static_cast<std::uint64_t>(
        std::ceil(std::min(missing + (drawn_ - found_) / 4.0, kBatchWords / mean)));
    const Corpus batch = sample(*source_, {.sentences = count,
                                           .seed = part.seed,
                                           .first = drawn_,
                                           .derivations = part.derivations && found_ + count > part.first,
                                           .threads = part.threads});
    reserve(found_ + count);
    hashes.resize(count);
    std::visit(
        [&](const auto& all) {
          for (std::size_t i = 0; i < count; ++i)
            hashes[i] = hash_of_words(all.data() + batch.offsets[i], batch.length(i));
        },
        batch.tokens);
    chosen.clear();
    for (std::size_t i = 0; i < count && !done(); ++i) {
      if (i + 16 < count) __builtin_prefetch(&seen_[hashes[i + 16] & (seen_.size() - 1)]);
      ++drawn_;
      if (!is_new(hashes[i])) {
        require_progress();
        continue;
      }
      last_new_ = drawn_;
      if (found_++ < part.first) continue;
      chosen.push_back(i);
      words += part.tokens ? batch.length(i) : 0;
    }
    out.append(batch, chosen);
    poll_interrupt();
  }
}

}  // namespace randlang
