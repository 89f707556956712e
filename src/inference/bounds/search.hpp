#pragma once

#include "inference/bounds/chart.hpp"
#include "randlang/numeric/log_sum.hpp"

namespace randlang::inference::bounds {

/// Bounds on a log.
struct Interval {
  double low = -kInfinity, high = kInfinity;

  /// Whether the two are within kPrecision for each word.
  bool closed(std::size_t length) const;
};

/// One thread's search for close bounds on the log probability of a sentence.
class Search {
 public:
  Search(const Index& index, const Language& language);

  /// Whether the tree law allows this length.
  static bool has_trees(const Language& language, std::size_t length);
  /// The spans of a sentence, and the splits of them all.
  static double spans(const Language& language, std::size_t length);
  static double splits(const Language& language, std::size_t length);
  /// The steps that a sentence of the language is likely to take.
  static double usual_steps(const Language& language, std::size_t length);

  /// Makes ever finer passes, until the bounds close or about `limit` steps are taken.
  Interval tighten(std::span<const Symbol> words, Steps& steps, double limit);
  /// Improves bounds that did not close, by passes that need no good derivation, in about `limit` more steps.
  Interval salvage(std::span<const Symbol> words, Interval known, Steps& steps, double limit);

 private:
  /// Takes in bounds on the sum over derivations, which leaves out the probability of the tree.
  void narrow(Interval& interval, double low, double high, std::size_t length) const;
  double plain_derivation(std::span<const Symbol> words) const;

  const Index& index_;
  const Language& language_;
  Chart chart_;
};

}  // namespace randlang::inference::bounds
