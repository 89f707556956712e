#pragma once

#include <memory>
#include <span>

#include "randlang/theory/evidence.hpp"

namespace randlang::theory {

/// What is to be expected of a head's next rule, in nats.
struct NextRule {
  double loss = 0;    ///< The entropy of the learner's forecast, which is also its mean loss
  double excess = 0;  ///< Over the mean loss of one who knows the row: what the rule will tell of the row
};

/// The best possible learner of a head's rules: it knows the ensemble of the row, but not the row.
/// Heads share its tables, which grow with use and change no result; then a call takes some microseconds.
/// It is for one thread at a time.
class Learner {
 public:
  explicit Learner(const Row& row);
  Learner(const Learner&) = delete;
  Learner& operator=(const Learner&) = delete;
  /// Leaves its tables to the next learner of the same row. A few tens of megabytes are kept in all.
  ~Learner();

  /// As theory::log_evidence, to about 10⁻⁸ for each use.
  double log_evidence(std::span<const Repeats> seen);
  NextRule next_rule(std::span<const Repeats> seen);

 private:
  class Posterior;
  std::unique_ptr<Posterior> posterior_;
};

}  // namespace randlang::theory
