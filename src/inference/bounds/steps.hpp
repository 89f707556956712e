#pragma once

#include <algorithm>

#include "randlang/numeric/parallel.hpp"
#include "randlang/numeric/progress.hpp"
#include "randlang/weights/rows.hpp"

namespace randlang::inference::bounds {

/// Counts the work on one task. A step is about one visit to a listed rule. Limits are set in steps and never
/// in time, so that no result depends on the machine or on the threads.
class Steps {
 public:
  /// Of one split in the dense chart, which is the unit of a Meter.
  static double of_dense_split(Symbol symbols) { return 1 + 0.004 * symbols * symbols; }

  /// Announces tasks that are expected to take this many steps in all. A null meter counts nothing.
  static void plan(Meter* meter, Symbol symbols, double steps) {
    if (meter) meter->plan(steps / of_dense_split(symbols));
  }

  Steps(Meter* meter, Symbol symbols, double planned)
      : meter_(meter), unit_(1 / of_dense_split(symbols)), expected_(planned) {
    if (!meter_) return;
    meter_->begin(unit_ * planned);
    meter_->expect(unit_ * planned);
  }
  Steps(const Steps&) = delete;
  Steps& operator=(const Steps&) = delete;
  ~Steps() { tell(taken_); }

  double taken() const { return taken_; }
  void take(double steps) {
    taken_ += steps;
    if (taken_ < told_ + 1e5) return;
    tell(std::max(expected_, 1.25 * taken_));
    poll_interrupt();
  }

 private:
  void tell(double expected) {
    if (meter_) {
      meter_->expect(unit_ * (expected - expected_));
      meter_->spend(unit_ * (taken_ - told_));
    }
    expected_ = expected;
    told_ = taken_;
  }

  Meter* meter_;
  double unit_, expected_, taken_ = 0, told_ = 0;
};

}  // namespace randlang::inference::bounds
