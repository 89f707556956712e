#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "randlang/rules/names.hpp"

namespace randlang {

/// What counts as a token. It tells the scanner where a text without spaces can be cut.
enum class TextUnit { words, characters, tokens };

/// Takes runs of text, each followed by '\n', and gives a line for each: its tokens, parted by spaces.
using Segmenter = std::function<std::string(std::string_view runs)>;

/// Turns a stream of UTF-8 into numbered tokens, in memory that follows the vocabulary.
///
/// No token crosses ASCII white space, so the text is cut there into runs, and only the runs that have not
/// been seen lately go to the segmenter. Tokens are numbered in the order of their first use.
class Scanner {
 public:
  /// The most bytes that may follow each other with no place to cut.
  static constexpr std::size_t kLongestRun = std::size_t{16} << 20;

  /// Runs are remembered in `cache_bytes`, plus a few times the memory of the vocabulary.
  /// `name` is for messages.
  Scanner(std::string name, TextUnit unit, Segmenter segmenter,
          std::size_t cache_bytes = std::size_t{8} << 20);

  /// The tokens that `text` completes, valid until the next call. A text may be cut anywhere.
  std::span<const Symbol> feed(std::string_view text);
  /// The tokens still held back, at the end of a text. Another text may follow.
  std::span<const Symbol> finish() { return feed("\n"); }

  const NameTable& words() const& { return words_; }
  NameTable words() && { return std::move(words_); }

 private:
  std::size_t last_cut(std::string_view text) const;
  void find_runs(std::string_view text);
  void segment_new_runs();
  void spell_out();

  std::string name_;
  TextUnit unit_;
  Segmenter segmenter_;
  std::size_t cache_bytes_;
  std::string held_;
  NameTable words_, runs_;
  /// The tokens of run r are spellings_[ends_[r] .. ends_[r + 1]).
  std::vector<std::size_t> ends_{0};
  std::vector<Symbol> spellings_;
  Buffer<Symbol> found_, tokens_;
};

}  // namespace randlang
