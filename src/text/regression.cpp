#include "text/regression.hpp"

#include <numeric>

#include "randlang/numeric/linear.hpp"

namespace randlang {
namespace {

double dot(const Regression::Column& a, const Regression::Column& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace

Regression::Regression(const std::vector<Column>& columns, const Column& y) {
  const std::size_t size = columns.size();
  std::vector<double> gram;
  for (const Column& a : columns) {
    for (const Column& b : columns) gram.push_back(dot(a, b));
  }
  const std::vector<double> inverse = Lu(gram, size).inverse();
  Column residuals = y;
  for (std::size_t j = 0; j < size; ++j) {
    Column& row = weights.emplace_back(y.size());
    for (std::size_t k = 0; k < size; ++k) {
      for (std::size_t i = 0; i < y.size(); ++i) row[i] += inverse[j * size + k] * columns[k][i];
    }
    coefficients.push_back(dot(row, y));
    unit_variances.push_back(inverse[j * size + j]);
    for (std::size_t i = 0; i < y.size(); ++i) residuals[i] -= coefficients[j] * columns[j][i];
  }
  squares = dot(residuals, residuals);
  freedom = static_cast<double>(y.size()) - static_cast<double>(size);
}

}  // namespace randlang
