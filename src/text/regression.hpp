#pragma once

#include <vector>

namespace randlang {

/// The least-squares fit of y by a few columns.
struct Regression {
  using Column = std::vector<double>;

  Regression(const std::vector<Column>& columns, const Column& y);

  /// The residual sum of squares over the degrees of freedom; 0 if there are none.
  double scatter() const { return freedom > 0 ? squares / freedom : 0; }

  std::vector<double> coefficients;
  /// coefficients[j] = Σ_i weights[j][i] y[i].
  std::vector<Column> weights;
  /// The variance of each coefficient if the points are independent, with variance 1.
  std::vector<double> unit_variances;
  double squares = 0, freedom = 0;
};

}  // namespace randlang
