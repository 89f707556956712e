#pragma once

#include <array>

#include "randlang/language/source.hpp"
#include "randlang/rules/normal_form.hpp"

namespace randlang {

/// An alias table for each head of a normal form. A sampler must not outlive them.
class RuleTables {
 public:
  explicit RuleTables(const NormalForm& form);
  std::unique_ptr<Sampler> sampler() const;

 private:
  class RuleSampler;

  /// The children of a rule. A `right` that is no symbol tells a unary rule from a lexical one.
  struct Body {
    Symbol left, right;
  };
  struct Slot {
    std::uint64_t keep;
    Body bodies[2];
  };

  std::vector<std::uint32_t> firsts_;  // the slots of head a are firsts_[a] .. firsts_[a + 1] − 1
  std::vector<Slot> slots_;
  std::vector<std::array<std::uint32_t, 2>> numbers_;  // of each slot's two rules
  NormalForm form_;
  Symbol root_;
  double empty_;  // the probability of the empty sentence
};

}  // namespace randlang
