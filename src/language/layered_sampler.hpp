#pragma once

#include <vector>

#include "randlang/language/source.hpp"
#include "randlang/rules/layered.hpp"

namespace randlang {

/// What the samplers of a layered grammar share. It must not outlive the grammar, nor a sampler it.
///
/// Trees grow a stage at a time. A stage is the choice of the root, a layer, or two small layers with equal
/// weights, whose outcomes are all written out so that one look-up gives a node's grandchildren. The stages,
/// and how each uses random bits, define the sentences of a seed.
class LayeredTables {
 public:
  explicit LayeredTables(const LayeredGrammar& grammar);
  std::unique_ptr<Sampler> sampler() const;

  /// A row is one outcome of one head: a rule, or a rule with one for each of its children.
  struct Stage {
    struct Slot {
      std::uint64_t keep;   // out of 2^64
      std::uint32_t other;  // the slot's alias
    };

    std::size_t level = 0;               // 0 for the choice of the root, and t + 1 for layer t
    std::uint64_t choices = 0;           // the equally likely rows of each head; 0 if `slots` are needed
    std::size_t per_word = 1;            // how many such choices one random number makes
    std::size_t width = 0, longest = 0;  // the symbols of a row, or 0 if that varies; and the most
    std::vector<std::uint32_t> firsts, offsets;  // as in a RuleLayer
    std::vector<Slot> slots;
    Tokens symbols;                    // of the rows, with room to read a little past the last
    std::vector<std::uint32_t> rules;  // for two layers: each row's upper rule, and then its lower ones
  };

 private:
  const LayeredGrammar* grammar_;
  std::vector<Stage> stages_;
};

}  // namespace randlang
