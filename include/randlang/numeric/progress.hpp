#pragma once

#include <atomic>
#include <functional>

namespace randlang {

/// Is told the work done and the work in all, in a unit that is proportional to time. It may throw to stop.
using Progress = std::function<void(double done, double total)>;

/// Counts the work of the calls that a thread makes while it lives, and reports on that thread whenever they
/// poll for interrupts. Work is planned as a whole and begun in parts. A part may prove dearer than planned,
/// and the parts to come are then expected to be dearer alike.
class Meter {
 public:
  explicit Meter(Progress progress);
  ~Meter();
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;

  /// This thread's newest meter, or null.
  static Meter* current();

  /// At least this much planned work has yet to begin.
  void plan(double work);
  void report() const;
  /// Reports that all is done.
  void finish() const;

  // For any thread.

  /// A part of the planned work begins.
  void begin(double planned) { begun_ += planned; }
  /// What the parts that have begun really cost changes by this much.
  void expect(double work) { expected_ += work; }
  void spend(double work) { spent_ += work; }

 private:
  Progress progress_;
  Meter* outer_;
  double planned_ = 0;
  std::atomic<double> begun_ = 0, expected_ = 0, spent_ = 0;
};

/// The progress of a part of a job, which takes it from `before` to `before + size` out of `total`.
Progress part_of(const Progress& whole, double before, double size, double total);

}  // namespace randlang
