#pragma once

// What each method hands to an observable.

#include <array>

#include "measure/probe.hpp"
#include "randlang/measure/catalogue.hpp"
#include "randlang/measure/exact.hpp"

namespace randlang {

class LayerProbe;
using Report = Observable::Report;

/// The reading of one corpus: it owns the probes that the selected observables attach, and feeds them.
class Survey {
 public:
  /// Refuses counts whose likely size does not fit in memory.
  Survey(const Outline& outline, const Selection& selection, bool derivations);

  const Outline outline;
  const Selection selection;
  const bool derivations;
  bool binary() const { return derivations && !outline.list; }
  /// About how many distinct items a random grammar's corpus will have; 0 for other sources.
  struct {
    double heads = 0, rules = 0, word_rules = 0, words = 0;
  } likely;

  /// The probe will hold about as much as a Tally of so many `entries`.
  template <class Kind, class... Arguments>
  Kind* attach(double entries, const Arguments&... arguments) {
    entries_ += entries;
    return static_cast<Kind*>(probes_.emplace_back(std::make_unique<Kind>(arguments...)).get());
  }
  /// The count of a layer's rules, which observables share. Null without derivations, or without that layer.
  LayerProbe* layer(Layer which);

  void add(const Corpus& corpus, const Progress& progress = {});
  Measurements report() const;

 private:
  std::vector<std::unique_ptr<Probe>> probes_;
  std::vector<Report> reports_;
  std::array<LayerProbe*, 2> layers_{};
  double entries_ = 0;
  std::uint64_t sentences_ = 0, tokens_ = 0, branchings_ = 0;
};

/// Shares that sum to 1.
using Law = std::vector<double>;

/// Sums a table of shape (outer, size, inner) over its middle axis.
Law sum_over(std::span<const double> table, std::size_t size, std::size_t inner);
double entropy_of(const Law& law);
Curve frequencies_of(const Law& law);
double sum_of_squares(std::span<const double> values);

struct ExactInput {
  const RuleShares& shares;
  std::optional<double> tokens, branchings;  ///< both or neither
  int distance, threads;

  const Grammar& grammar() const { return shares.language.grammar(); }
  /// The (N, N) law of a branching's two children.
  const Law& siblings() const;
  mutable Law known_siblings{};
};

/// The branching rules of a corpus of the fast method.
struct RuleUses {
  double width;  ///< of a row
  Curve growth;
  double distinct_in_first_tenth;
  std::span<const std::uint64_t> counts;
  double log_weight, surprise, chance;  ///< the means of X, −log P and P
};

}  // namespace randlang
