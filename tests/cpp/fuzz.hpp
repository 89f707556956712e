#pragma once

#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

#include "randlang/numeric/random.hpp"

namespace randlang::fuzz {

/// `usual`, unless RANDLANG_FUZZ_ROUNDS asks for another number.
inline std::size_t rounds(std::size_t usual) {
  const char* given = std::getenv("RANDLANG_FUZZ_ROUNDS");
  return given ? std::stoull(given) : usual;
}

/// Makes inputs by a few random edits to valid samples. Input i is the same on every run.
class Mutator {
 public:
  /// `tokens` are pieces of the format's syntax, to be dropped in anywhere. Neither list may be empty.
  Mutator(std::vector<std::string> samples, std::vector<std::string> tokens)
      : samples_(std::move(samples)), tokens_(std::move(tokens)) {}

  std::string input(std::uint64_t i) const {
    Stream random(derive(seed_key(0), i));
    std::string text = samples_[random.below(samples_.size())];
    for (std::uint64_t edits = 1 + random.below(1 + random.below(8)); edits > 0; --edits) edit(text, random);
    return text;
  }

  /// Calls check(input) on `count` inputs, each in memory of its exact size, so that a sanitizer sees a read
  /// past the end. A refusal (std::invalid_argument) is fine. Returns the number of inputs accepted.
  template <class Check>
  std::size_t run(std::size_t count, const Check& check) const {
    std::size_t accepted = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const std::string text = input(i);
      const std::vector<char> exact(text.begin(), text.end());
      try {
        check(std::string_view(exact.data(), exact.size()));
        ++accepted;
      } catch (const std::invalid_argument&) {  // NOLINT(bugprone-empty-catch)
      }
    }
    return accepted;
  }

 private:
  void edit(std::string& text, Stream& random) const {
    const std::size_t at = random.below(text.size() + 1), size = 1 + random.below(12);
    const std::string& token = tokens_[random.below(tokens_.size())];
    const std::string& other = samples_[random.below(samples_.size())];
    switch (random.below(8)) {
      case 0:
        text.replace(at, 1, 1, static_cast<char>(random()));
        break;
      case 1:
        text.erase(at, size);
        break;
      case 2:
        text.resize(at);
        break;
      case 3:
        text.insert(at, text.substr(random.below(text.size() + 1), 4 * size));
        break;
      case 4:
        text.insert(at, other.substr(random.below(other.size() + 1), 4 * size));
        break;
      case 5:
        text.replace(at, token.size(), token);
        break;
      default:
        text.insert(at, token);
    }
  }

  std::vector<std::string> samples_, tokens_;
};

}  // namespace randlang::fuzz
