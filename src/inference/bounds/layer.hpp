#pragma once

#include <cmath>
#include <vector>

#include "inference/bounds/ranks.hpp"
#include "inference/bounds/steps.hpp"

namespace randlang::inference::bounds {

/// A float that is at least `value`, and within 2^−22 of it. For values in the normal range of a float.
inline float rounded_up(double value) { return static_cast<float>(value * (1 + 0x1p-23)); }

/// Bounds on the sum of one row's weights.
struct Norm {
  double top = 0;      ///< the largest log weight
  double log_sum = 0;  ///< at most the log of Σ e^(X − top)
  double shrink = 1;   ///< takes an upper bound on a probability, even once rounded up, to a lower bound

  /// An upper bound on the log probability of the rule with this log weight.
  double log_high(double X) const { return (X - top) - log_sum; }
};

/// The rules of one head whose upper bounds reach a cut, in no order.
struct HeavyRow {
  struct Rule {
    Symbol left, right;
    float weight;  ///< an upper bound on its probability
  };

  Norm norm;
  std::vector<Rule> rules;
  double unlisted = 0;  ///< an upper bound on the probability of all the others together
  /// In a random row, no rule from rank 2^j on has a Norm::log_high above entry j.
  std::vector<double> ceilings;
};

/// How deep the index goes into the rules, or into the word rules. It is set from a few rows, and depends on
/// the grammar alone.
class Layer {
 public:
  /// The rows must outlive it.
  explicit Layer(const Rows& rows);

  /// One that lists up to this many times the rules, and whose normalisers are closer.
  Layer deepened(std::uint64_t times) const;

  const Rows& rows() const { return *rows_; }
  /// A rule is listed exactly if Norm::log_high reaches this.
  double log_cut() const { return log_cut_; }
  /// Above the probability of any unlisted rule.
  double cut() const { return cut_; }
  /// Estimates for an average row: its listed rules, and the probability of the others.
  double mean_listed() const { return mean_listed_; }
  double mean_unlisted() const { return mean_unlisted_; }

  HeavyRow read(Symbol head) const { return read(head, rows_->width()); }

 private:
  void choose_cut();
  HeavyRow read(Symbol head, std::uint64_t ranks) const;

  const Rows* rows_;
  std::uint64_t wanted_;  // listed rules in an average row
  std::uint64_t most_summed_;
  double sum_tolerance_;
  double log_cut_ = 0, cut_ = 0, mean_listed_ = 0, mean_unlisted_ = 0;
};

/// What is kept of a layer's rows beside their listed rules. It finds the others from the grammar.
struct ReadRows {
  struct Found {
    Symbol symbol;
    float weight;  ///< an upper bound on its probability
  };

  /// The unlisted rules on a line whose weights reach `least`.
  std::vector<Found> unlisted_on(const Layer& layer, const Line& line, double least, Steps& steps) const;

  std::vector<Norm> norms;       ///< by head
  std::vector<double> ceilings;  ///< the highest of all the rows'
};

}  // namespace randlang::inference::bounds
