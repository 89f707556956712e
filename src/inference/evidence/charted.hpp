#pragma once

// Soft evidence and masks in the charts, for every language that is no FixedTree.

#include "inference/evidence/observed.hpp"
#include "inference/tracer.hpp"

namespace randlang::inference {

/// Sentences that own their words, which may be masks.
class OwnSentences {
 public:
  /// Appends sentence i, with masks after it up to `least` words.
  void add(const Sentences& sentences, std::size_t i, Symbol words, std::size_t least);
  void add_masks(std::size_t count);
  Sentences view() const;

 private:
  Buffer<std::int32_t> tokens_;
  Buffer<std::int64_t> offsets_{0};
};

/// The word rules by their heads.
class Spellings {
 public:
  explicit Spellings(const Model& model);

  /// One of a head's rules, in proportion to its weight, times the likelihood of its word if those are given.
  std::uint32_t draw(Symbol head, Stream& random, const std::vector<Entry>* likelihoods = nullptr) const;
  /// A tracer that reads a mask as any word.
  Tracer tracer(const Model& model, const Batch& batch) const;

 private:
  struct Spelling {
    Symbol word;
    std::uint32_t number;
    Wide weight;
  };
  Groups<Spelling> rules_;
};

Marginals chart_marginals(Scorer::Engine& engine, const Observed& observed, bool spans, int threads);

// The trees of an impossible observation are never started.

std::vector<Traced> chart_samples(Scorer::Engine& engine, const Observed& observed, const Draws& draws);
std::vector<Traced> chart_infill(Scorer::Engine& engine, const Sentences& sentences, const Draws& draws);
/// For a language whose sentences vary in length. See completion.cpp.
std::vector<Traced> chart_completions(Scorer::Engine& engine, const Sentences& prompts, const Draws& draws);

}  // namespace randlang::inference
