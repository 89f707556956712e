#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace randlang {

/// The LU factors, with partial pivoting, of a row-major square matrix A.
/// A singular matrix gives infinities or NaN, not an exception.
class Lu {
 public:
  Lu(std::span<const double> matrix, std::size_t size);

  /// The x with A x = b.
  std::vector<double> solve(std::span<const double> b) const;
  /// The x with Aᵀ x = b.
  std::vector<double> solve_transposed(std::span<const double> b) const;

 private:
  struct Factors;
  std::shared_ptr<const Factors> factors_;
};

}  // namespace randlang
