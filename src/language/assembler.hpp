#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <vector>

#include "randlang/language/corpus.hpp"

namespace randlang {

/// Joins numbered pieces into one corpus, in order, as threads finish them. No thread waits for its turn:
/// a piece that comes early is parked, and copied by the thread that fills the gap.
class Assembler {
 public:
  /// Appends to `whole`, and stops at the sentence that brings it to `token_limit` words.
  Assembler(Corpus& whole, std::uint64_t token_limit) : whole_(&whole), token_limit_(token_limit) {}

  /// An empty corpus to draw into.
  std::unique_ptr<Corpus> blank();
  void add(std::size_t number, std::unique_ptr<Corpus> piece);
  bool full() const { return full_; }

 private:
  struct Place {
    std::unique_ptr<Corpus> piece;
    std::size_t sentence, token, node, rule, step;
  };
  Place claim(std::unique_ptr<Corpus> piece);
  void copy(const Place& place);

  Corpus* whole_;
  std::uint64_t token_limit_;
  std::atomic<bool> full_ = false;

  std::mutex order_;          // guards the members below, and the sizes of the arrays of `whole_`
  std::shared_mutex moving_;  // shared while copying, exclusive while an array moves to more memory
  std::size_t next_ = 0;
  std::map<std::size_t, std::unique_ptr<Corpus>> parked_;
  std::vector<std::unique_ptr<Corpus>> spare_;
};

}  // namespace randlang
