#pragma once

#include "inference/entropy/parts.hpp"

namespace randlang::inference::entropies {

/// Subtrees laid end to end, to be scored in one batch and then read in the same order.
class Subtrees {
 public:
  void add(const Part& part, const Subtree& subtree);
  bool empty() const { return costs_.empty(); }
  double work(const SentenceScorer& scorer, int threads) const { return scorer.work(offsets_, threads); }

  /// Takes bounds where a value is not proven.
  void score(const SentenceScorer& scorer, int threads);
  /// Also finds the posterior of each head.
  void score_in_chart(const Language& language, int threads);

  struct Score {
    double ambiguity;  ///< the middle of its bounds
    double width;      ///< half their distance
    /// −log P(its head | its words), if that was found.
    std::optional<double> head;
  };
  Score next();

 private:
  std::vector<std::int32_t> words_;
  std::vector<std::int64_t> offsets_{0};
  std::vector<double> costs_, head_surprisals_;
  std::vector<Symbol> heads_;
  Bounds logs_;
  std::size_t next_ = 0;
};

}  // namespace randlang::inference::entropies
