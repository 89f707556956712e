#pragma once

#include "measure/sentence_errors.hpp"
#include "randlang/numeric/random.hpp"

namespace randlang {

/// Whether these are long, warm, random rows. Their mean Σ P² rests on the rare ones whose heaviest weight is
/// far above the next.
bool has_rare_rows(const Rows& rows);

/// Such a row's Σ P², averaged over its heaviest weight given all the others. Over the ensemble it has the
/// same mean, and a tail that a few thousand rows can bound.
double integrate_heaviest(const Rows& rows, Symbol head, const RowSummary& row);

/// Means over the rules of a corpus of X, of −log P, and of Σ P² in the rule's row. The mean of P itself
/// would do for the last, but in a long, warm row it hangs on rules too rare to be drawn. Each distinct rule
/// is looked up once, and each head normalised once.
class Scores {
 public:
  /// The last two are taken from a random `share` of the rules used: 1 for all, 0 for none.
  Scores(const Rows& rows, double share, const Outline& outline, std::uint64_t key);

  /// `ids` are the slice's rules in `tally`, and `ends` the ends of its sentences among them.
  void add(const Tally& tally, std::span<const std::size_t> ends, std::span<const Tally::Id> ids);

  /// Fills `heat` as well. Call it before the first slice.
  void track_heat() { tracks_heat_ = true; }

  bool met_every_row() const { return heads_.distinct() == rows_.heads(); }

  Ratio log_weight, surprise, participation;
  Ratio integrated_participation;  ///< by integrate_heaviest where branching rules have rare rows
  Ratio heat;                      ///< the square of X less its mean in the row

 private:
  struct Score {
    double log_weight, surprise, participation, integrated;
  };

  struct Row {
    double log_sum, mean_log_weight, participation, integrated;
  };

  void weigh_new(std::span<const Rule> rules);
  void normalise(std::span<const Rule> rules, std::span<const Tally::Id> chosen);
  void add_sample(const Tally& tally, std::span<const std::size_t> ends, std::span<const Tally::Id> ids);
  void add_sentence(std::span<const Tally::Id> ids, bool weights, bool rows);
  double gap();

  const Rows& rows_;
  double share_;
  int threads_;
  bool tracks_heat_ = false;
  Stream random_;
  double next_;  // the position of the next rule of the sample, from the start of the slice
  Tally heads_;
  Buffer<Row> summaries_;   // by the id of the head
  Buffer<Score> scores_;    // by the id of the rule
  Buffer<double> squares_;  // likewise, for `heat`
};

}  // namespace randlang
