#pragma once

#include "inference/tables.hpp"
#include "randlang/numeric/progress.hpp"

namespace randlang::inference {

/// Tells a Meter what one batch costs. The unit is one split in the model's fastest chart: only proportions
/// matter, since whoever shows progress times it.
class Effort {
 public:
  /// Of the inside pass over one sentence.
  static double of(const Model& model, std::size_t length) {
    const double n = model.shape == Shape::balanced ? std::min(length, model.length) : length;
    if (model.shape != Shape::any && n > 0) return (2 * n - 1) * cell(model) + n - 1;
    return n * (n + 1) / 2 * cell(model) + (n * n * n - n) / 6;
  }
  /// Of applying the rules, which takes N³ steps to a split's N². A vector is no quicker for having under 16.
  static double cell(const Model& model) { return model.list ? 4 : std::max<Symbol>(model.symbols, 16); }
  /// Of the outside pass, in inside passes.
  static constexpr double kOutside = 2;

  /// All work is counted `weight` times. A null meter counts nothing.
  Effort(const Model& model, Meter* meter, double planned, double weight)
      : model_(model), meter_(weight > 0 ? meter : nullptr), weight_(weight) {
    if (meter_) meter_->begin(weight * planned);
  }

  /// Announces the passes over a plan in one form of chart.
  void expect(const Plan& plan, Form form, bool outside) {
    if (!meter_) return;
    unit_ = weight_ * (form == Form::dense_double ? 2 : form == Form::sparse_wide && !model_.list ? 64 : 1);
    double work = 0;
    for (const Plan::Member& member : plan.members()) work += of(model_, member.length);
    change(unit_ * work * (1 + kOutside * outside));
  }

  void spend(std::span<const Cell> cells, double passes = 1) {
    if (!meter_ || cells.empty()) return;
    std::size_t splits = 0;
    if (model_.shape == Shape::any) {
      for (const Cell& one : cells) splits += one.splits;
    } else {
      splits = cells.size() * cells[0].splits;
    }
    const double work = unit_ * passes * (cells.size() * cell(model_) + splits);
    meter_->spend(work);
    left_ -= work;
  }

  /// Takes back what was announced and then not needed.
  void settle() {
    if (meter_) change(-left_);
  }

 private:
  void change(double work) {
    meter_->expect(work);
    left_ += work;
  }

  const Model& model_;
  Meter* meter_;
  double weight_, unit_ = 0, left_ = 0;
};

}  // namespace randlang::inference
