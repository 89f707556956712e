#include "inference/evidence/valid_pieces.hpp"

#include <algorithm>
#include <bit>
#include <vector>

#include "randlang/numeric/error.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/parallel.hpp"
#include "randlang/numeric/progress.hpp"

namespace randlang::inference {
namespace {

// A set of the places between words, a bit for each.
using PlaceSet = std::span<std::uint64_t>;

template <class Visit>
void each_place(std::span<const std::uint64_t> places, const Visit& visit) {
  for (std::size_t block = 0; block < places.size(); ++block) {
    for (auto bits = places[block]; bits; bits &= bits - 1) visit(64 * block + std::countr_zero(bits));
  }
}

void add_place(PlaceSet places, std::size_t place) { places[place / 64] |= std::uint64_t{1} << place % 64; }

void add_places(PlaceSet places, std::span<const std::uint64_t> more) {
  for (std::size_t block = 0; block < places.size(); ++block) places[block] |= more[block];
}

// The stretches of a sentence that the symbols of one depth derive. It starts at the words.
class DerivedPieces {
 public:
  explicit DerivedPieces(std::span<const Symbol> words) : words_(words), blocks_(words.size() / 64 + 1) {}

  /// Moves up to the heads of the next layer.
  void rise(const RuleLayer& layer) {
    Buffer<std::uint64_t> above(words_.size() * layer.heads() * blocks_, 0);
    std::vector<std::uint64_t> reached(blocks_), next(blocks_);
    for (std::size_t start = 0; start < words_.size(); ++start) {
      poll_interrupt();
      for (Symbol head = 0; head < layer.heads(); ++head) {
        for (std::uint32_t rule = layer.firsts[head]; rule < layer.firsts[head + 1]; ++rule) {
          if (layer.log_weights[rule] == -kInfinity) continue;
          std::ranges::fill(reached, 0);
          extend(reached, start, layer.body(rule)[0]);
          for (const Symbol child : layer.body(rule).subspan(1)) {
            std::ranges::fill(next, 0);
            each_place(reached, [&](std::size_t place) { extend(next, place, child); });
            reached.swap(next);
          }
          add_places({&above[(start * layer.heads() + head) * blocks_], blocks_}, reached);
        }
      }
    }
    ends_.swap(above);
    symbols_ = layer.heads();
  }

  /// The most words in pieces that do not overlap.
  std::size_t most_covered() const {
    std::vector<std::size_t> from(words_.size() + 1);
    for (std::size_t start = words_.size(); start-- > 0;) {
      from[start] = from[start + 1];
      for (Symbol symbol = 0; symbol < symbols_; ++symbol) {
        each_place(ends(start, symbol),
                   [&](std::size_t end) { from[start] = std::max(from[start], end - start + from[end]); });
      }
    }
    return from[0];
  }

  bool derives_all(Symbol symbol) const { return (ends(0, symbol).back() >> words_.size() % 64 & 1) != 0; }

 private:
  std::span<const std::uint64_t> ends(std::size_t start, Symbol symbol) const {
    return {&ends_[(start * symbols_ + symbol) * blocks_], blocks_};
  }

  void extend(PlaceSet places, std::size_t start, Symbol symbol) const {
    if (start == words_.size()) return;
    if (symbols_ > 0) {
      add_places(places, ends(start, symbol));
    } else if (words_[start] == symbol) {
      add_place(places, start + 1);
    }
  }

  std::span<const Symbol> words_;
  std::size_t blocks_;
  Symbol symbols_ = 0;  // 0 at the words, which need no table
  Buffer<std::uint64_t> ends_;
};

}  // namespace

Buffer<double> valid_pieces(const LayeredGrammar& grammar, const Sentences& sentences, int threads) {
  const std::size_t depth = grammar.depth();
  double longest = 0, total = 0, heads = 0;
  for (std::size_t i = 0; i < sentences.size(); ++i) {
    longest = std::max<double>(longest, sentences.length(i));
    total += sentences.length(i);
  }
  for (const RuleLayer& layer : grammar.layers()) heads = std::max<double>(heads, layer.heads());
  const double workers = std::min<double>(thread_count(threads), sentences.size());
  require_memory(workers * heads * longest * (longest / 4 + 16),
                 message("a sentence of ", longest, " words"));
  Meter* const meter = Meter::current();
  if (meter) {
    meter->plan(total);
    meter->begin(total);
    meter->expect(total);
  }
  Buffer<double> shares(sentences.size() * depth, 0);
  parallel_for(sentences.size(), threads, [&](std::size_t i, int) {
    std::vector<Symbol> words(sentences.length(i));
    if (words.empty()) return;
    sentences.read(i, grammar.words(), words);
    DerivedPieces pieces(words);
    for (std::size_t t = depth; t-- > 0;) {
      pieces.rise(grammar.layers()[t]);
      if (t > 0) shares[i * depth + t] = static_cast<double>(pieces.most_covered()) / words.size();
    }
    for (Symbol root = 0; root < grammar.symbols(0); ++root) {
      if (grammar.log_root()[root] > -kInfinity && pieces.derives_all(root)) shares[i * depth] = 1;
    }
    if (meter) meter->spend(words.size());
  });
  return shares;
}

}  // namespace randlang::inference
