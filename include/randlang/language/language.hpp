#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "randlang/language/source.hpp"
#include "randlang/language/trees.hpp"
#include "randlang/weights/grammar.hpp"

namespace randlang {

struct UniformRoot {};

/// The symbol at the top of each tree: a fixed one, any one, or one drawn with N given probabilities.
using Root = std::variant<Symbol, UniformRoot, std::vector<double>>;

/// Both measures draw the tree from its law. `local` normalises each row and expands from the root down;
/// `global` weighs whole derivations on that tree by the product of their raw weights.
enum class Measure { local, global };

/// A grammar with a law for trees, a root and a measure. Copies share the sampling tables.
class Language : public Source {
 public:
  explicit Language(Grammar grammar, TreeLaw trees = Bernoulli{}, Root root = Symbol{0},
                    Measure measure = Measure::local);

  const Grammar& grammar() const { return grammar_; }
  const TreeLaw& trees() const { return trees_; }
  const Root& root() const { return root_; }
  Measure measure() const { return measure_; }
  /// The root's law as N probabilities.
  std::vector<double> root_probabilities() const;

  Symbol symbols() const override { return grammar_.symbols(); }
  Symbol words() const override { return grammar_.words(); }
  double mean_length() const override { return randlang::mean_length(trees_); }
  std::unique_ptr<Sampler> sampler() const override;

 private:
  struct Tables;

  Grammar grammar_;
  TreeLaw trees_;
  Root root_;
  Measure measure_;
  std::shared_ptr<Tables> tables_;
};

}  // namespace randlang
