#pragma once

#include <algorithm>

#include "common.hpp"
#include "randlang/measure/measure.hpp"

namespace randlang::python {

using Results = nb::typed<nb::dict, nb::str, nb::any>;

/// The rows x and y, and the errors if the curve has them.
inline Array<double> to_array(const Curve& curve) {
  std::vector<double> rows = curve.x;
  rows.insert(rows.end(), curve.y.begin(), curve.y.end());
  rows.insert(rows.end(), curve.error.begin(), curve.error.end());
  return to_numpy(std::move(rows), {curve.error.empty() ? std::size_t{2} : std::size_t{3}, curve.x.size()});
}

inline Curve to_curve(const Input<double>& array) {
  require(array.ndim() == 2 && array.shape(0) >= 2, "a curve must be an array with the rows x and y");
  const double *x = array.data(), *y = x + array.shape(1);
  return {{x, y}, {y, y + array.shape(1)}};
}

inline Results to_dict(const Measurements& measurements) {
  Results results;
  for (const auto& [name, value] : measurements.numbers) results[name.c_str()] = value;
  for (const auto& [name, curve] : measurements.curves) results[name.c_str()] = to_array(curve);
  return results;
}

/// Runs a measurement without the GIL.
template <class Work>
Results measured(const Work& work) {
  return to_dict(without_gil(work));
}

}  // namespace randlang::python
