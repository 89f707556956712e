#pragma once

#include "inference/bounds/chart.hpp"
#include "inference/bounds/interval.hpp"

namespace randlang::inference::bounds {

/// One thread's search for close bounds on the log probability of a sentence.
class Search {
 public:
  struct Beams {
    int first, last;   ///< their widths, in bits
    double allowance;  ///< of the first pass that one guides, in a sentence's usual steps
  };

  /// A `hasty` one gives up on a sentence that a narrow beam cannot parse, for the chart to take it.
  Search(const Index& index, const Language& language, bool hasty = false);

  /// False if the vocabulary, the tree law or the root plainly rules the sentence out.
  static bool is_possible(const Language& language, std::span<const Symbol> words);
  /// The spans of a sentence, and the splits of them all.
  static double spans(const Language& language, std::size_t length);
  static double splits(const Language& language, std::size_t length);
  /// The steps that a sentence of the language is likely to take.
  static double usual_steps(const Language& language, std::size_t length);

  /// Makes ever finer passes, until the bounds close or about `limit` steps are taken.
  Interval tighten(std::span<const Symbol> words, Steps& steps, double limit);
  /// The same for the best derivation. `tree` becomes one whose log probability is the lower bound.
  Interval best(std::span<const Symbol> words, Steps& steps, double limit, std::vector<Node>& tree);
  /// Improves bounds that did not close, by passes that need no good derivation, in about `limit` more steps.
  Interval salvage(std::span<const Symbol> words, Interval known, Steps& steps, double limit);
  /// A lower bound from one derivation that takes no search, and is poor. It is appended to `tree`.
  double plain_bound(std::span<const Symbol> words, std::vector<Node>& tree) const;

 private:
  /// With a `tree`, the bounds are on the best derivation.
  Interval climb(std::span<const Symbol> words, Beams beams, Steps& steps, double limit,
                 std::vector<Node>* tree);
  /// The same for a sentence of one word, from the word's rule under every root.
  Interval lone_word(Symbol word, std::vector<Node>* tree) const;
  /// Takes in bounds on the sum over derivations, which leaves out the probability of the tree.
  void narrow(Interval& interval, double low, double high, std::size_t length) const;
  double plain_derivation(std::span<const Symbol> words, bool is_root, std::vector<Node>& tree) const;

  const Index& index_;
  const Language& language_;
  const bool hasty_;
  Chart chart_;
};

}  // namespace randlang::inference::bounds
