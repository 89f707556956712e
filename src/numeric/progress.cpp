#include "randlang/numeric/progress.hpp"

#include <algorithm>
#include <utility>

namespace randlang {
namespace {

thread_local Meter* newest = nullptr;

}  // namespace

Meter::Meter(Progress progress) : progress_(std::move(progress)), outer_(std::exchange(newest, this)) {}
Meter::~Meter() { newest = outer_; }

Meter* Meter::current() { return newest; }

void Meter::plan(double work) { planned_ = std::max(planned_, begun_ + work); }

void Meter::report() const {
  const double spent = spent_, begun = begun_;
  if (progress_ && spent > 0) progress_(spent, std::max(spent, expected_ * planned_ / begun));
}

void Meter::finish() const {
  const double all = std::max<double>(spent_, 1);
  if (progress_) progress_(all, all);
}

Progress part_of(const Progress& whole, double before, double size, double total) {
  if (!whole) return {};
  // A part whose total grows does not take the job backwards.
  return [=, reached = 0.0](double done, double of) mutable {
    reached = std::max(reached, done / of);
    whole(before + size * reached, total);
  };
}

}  // namespace randlang
