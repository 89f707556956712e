#pragma once

#include "inference/cuda/card.cuh"
#include "inference/effort.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang::inference::cuda {

/// Keeps the host only a little ahead of the card, so that progress is true and an interrupt is soon obeyed.
class Pace {
 public:
  /// For `work` in the unit of Effort, on a card that is `speed` times as fast as a core.
  Pace(const Model& model, double work, double speed) : model_(model), speed_(speed), left_(work) {
    if (meter_) meter_->expect(work / speed);
  }
  ~Pace() {
    if (meter_) meter_->expect(-left_ / speed_);
  }
  Pace(const Pace&) = delete;

  /// Follows the launch of some cells.
  void step(double cells, double splits) {
    const double work = std::min(cells * (Effort::cell(model_) + splits), left_);
    left_ -= work;
    if (meter_) meter_->spend(work / speed_);
    if (++steps_ % kStepsAhead > 0) return;
    wait();
    poll_interrupt();
  }

 private:
  static constexpr int kStepsAhead = 32;

  const Model& model_;
  Meter* const meter_ = Meter::current();
  double speed_, left_;
  std::size_t steps_ = 0;
};

}  // namespace randlang::inference::cuda
