#pragma once

#include "inference/model.hpp"
#include "randlang/inference/evidence.hpp"

namespace randlang::inference {

/// Likelihoods, or sentences with masks, read as one kind of thing. The source must outlive it.
class Observed {
 public:
  /// With a `length`, every observation must have that many positions.
  Observed(const Likelihoods& likelihoods, Symbol words, std::size_t length);
  Observed(const Sentences& sentences, Symbol words);

  std::size_t size() const { return offsets.size() - 1; }
  std::size_t length(std::size_t i) const { return offsets[i + 1] - offsets[i]; }
  /// Whether single precision will do.
  bool single() const { return !soft_ || soft_->values.index() == 0; }

  /// Refuses a value of these observations that is no likelihood.
  void check(std::size_t first, std::size_t count) const;
  /// The words whose likelihood is above 0, in order. It does not check them.
  void read(std::size_t i, std::size_t position, std::vector<Entry>& out) const;
  /// The rows of some observations, unchecked, in `spare` unless they can be used as they are. Each
  /// observation's product of likelihoods has been divided by e^shift. A likelihood that T cannot hold
  /// beside the largest of its row, which is then 1, is raised to the least normal number.
  template <class T>
  const T* rows(std::size_t first, std::size_t count, Buffer<T>& spare, std::vector<double>& shifts) const;

  const std::span<const std::int64_t> offsets;
  const Symbol words;

 private:
  const Likelihoods* soft_ = nullptr;
  const Sentences* hard_ = nullptr;
};

/// The likelihoods of a word as Sentences::read gives it: a mask has 1 for all, and an unknown word none.
void word_likelihoods(Symbol word, Symbol words, std::vector<Entry>& out);

/// A level of zeros, or with `zeroed` unset of any numbers, for `rows` nodes in all.
Marginals::Level blank_level(const Observed& observed, std::size_t rows, std::size_t nodes,
                             std::size_t symbols, bool zeroed);

inline void set_marginal(Marginals::Level& level, std::size_t row, Symbol symbol, double probability) {
  std::visit([&](auto& laws) { laws[row * level.symbols + symbol] = probability; }, level.laws);
}

inline Stream draw_stream(std::uint64_t seed, std::size_t observation, std::size_t sample) {
  return Stream(derive(derive(seed_key(seed), observation), sample));
}

}  // namespace randlang::inference
