#pragma once

#include <optional>

#include "measure/scores.hpp"

namespace randlang {

/// Counts the rules of one layer, and does what else it is asked for before the first slice.
class LayerProbe : public Probe {
 public:
  /// With a `limit`, it stops after so many branchings.
  LayerProbe(Layer layer, const Outline& outline, std::optional<std::uint64_t> limit = std::nullopt);

  void track_distinct() { tracks_distinct_ = true; }
  /// Both need `rows`. The first fills scores->log_weight, and the second all the scores, from about `budget`
  /// rows; 0 chooses the budget.
  void weigh();
  void normalise(double budget);

  void add(const Slice& slice) override;
  /// The entropy of the symbols that `keep` marks, from their counts.
  CountedEntropy entropy(Rule keep) const { return counted_entropy(spectrum(tally.marginal(keep))); }

  const Rows* rows = nullptr;  ///< null if the source has no weights
  Tally tally;
  DistinctError distinct;
  std::unique_ptr<Scores> scores;

 private:
  void score(double share);

  bool hidden_, tracks_distinct_ = false;
  Outline outline_;
  std::optional<std::uint64_t> limit_;
  Passages passages_;
  Buffer<Tally::Id> ids_;
};

}  // namespace randlang
