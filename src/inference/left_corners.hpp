#pragma once

#include <optional>
#include <vector>

#include "inference/model.hpp"
#include "randlang/rules/closure.hpp"

namespace randlang::inference {

/// The linear map from the symbols that are due to begin at a position to the symbols that then begin there
/// too, as left children. Whatever the right children yield is summed out.
class Descent {
 public:
  struct Step {
    Symbol parent, child;
    Wide weight;
  };

  /// With `repeat`, any number of steps is taken, 0 included; otherwise exactly one.
  Descent(std::size_t symbols, const std::vector<Step>& steps, bool repeat);

  void apply(std::span<Wide> due) const;

 private:
  Wide gather(std::span<const Wide> values, Symbol child) const;
  void estimate(std::span<Wide> due) const;

  Groups<Entry> parents_;
  std::optional<Closure> closure_;
};

/// What the probability of a prefix needs beyond the rules.
struct Descents {
  explicit Descents(const Model& model);

  /// The maps under limits on the length: any number of steps or one, down to left children, up from right
  /// children, and down to either child.
  enum : std::uint8_t { kLeftClosure, kLeftStep, kUpClosure, kUpStep, kDownClosure, kDownStep };

  /// One descent of any depth; for balanced trees, a single step down to each height; under limits, as above.
  std::vector<Descent> maps;
  /// The sum of the weights of all sentences.
  Wide total;
};

}  // namespace randlang::inference
