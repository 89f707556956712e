#pragma once

#include <array>
#include <vector>

#include "randlang/numeric/fits.hpp"

namespace randlang {

/// The least-squares fit of y = e^(power s) f((t − centre) e^(stretch s)), where s is a log size. f is a
/// polynomial in the asinh of its argument, which suits the straight and level tails of a scaling function.
class MasterCurve {
 public:
  using Column = LeastSquares::Column;
  enum Parameter { kCentre, kStretch, kPower };
  using Parameters = std::array<double, 3>;
  using Free = std::array<bool, 3>;

  /// t and s should run over about [−1, 1]. Residuals are multiplied by `weight`.
  struct Data {
    Column t, s, y, weight;
  };

  /// Fits f alone. The data must outlive the curve.
  MasterCurve(const Data& data, const Parameters& parameters, int degree);

  /// The nearest minimum in the free parameters, by Levenberg and Marquardt's method.
  MasterCurve refined(const Free& free) const;

  const Parameters& parameters() const { return parameters_; }
  int degree() const { return degree_; }
  /// The sum of the squares of the weighted residuals; infinite if f is not determined.
  double squares() const { return squares_; }
  double argument(std::size_t point) const;
  double operator()(double argument) const;

  /// The weighted model's derivatives: by each free parameter in turn, and then by the coefficients of f.
  std::vector<Column> jacobian(const Free& free) const;

  /// Beyond these, the sizes share no range of the argument, or the centre lies far outside the data.
  static constexpr double kMostCentre = 2, kMostStretch = 6;

 private:
  double place(double argument) const;

  const Data* data_;
  Parameters parameters_;
  int degree_;
  double low_ = 0, high_ = 0, squares_ = 0;
  std::vector<Column> basis_;
  Column coefficients_, residuals_;
};

}  // namespace randlang
