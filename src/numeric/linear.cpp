#include "randlang/numeric/linear.hpp"

#include <Eigen/LU>

#include "randlang/numeric/error.hpp"
#include "randlang/numeric/memory.hpp"

namespace randlang {

using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Vector = Eigen::Map<Eigen::VectorXd>;
using ConstVector = Eigen::Map<const Eigen::VectorXd>;

struct Lu::Factors {
  Eigen::PartialPivLU<Eigen::MatrixXd> lu;
};

Lu::Lu(std::span<const double> matrix, std::size_t size) {
  require(matrix.size() == size * size, "the matrix is not square");
  require_memory(2.0 * matrix.size_bytes(), "a linear solve");
  auto factors = std::make_shared<Factors>();
  factors->lu.compute(Eigen::Map<const RowMajor>(matrix.data(), size, size));
  factors_ = std::move(factors);
}

std::vector<double> Lu::solve(std::span<const double> b) const {
  std::vector<double> x(b.size());
  Vector(x.data(), x.size()) = factors_->lu.solve(ConstVector(b.data(), b.size()));
  return x;
}

std::vector<double> Lu::solve_transposed(std::span<const double> b) const {
  std::vector<double> x(b.size());
  Vector(x.data(), x.size()) = factors_->lu.transpose().solve(ConstVector(b.data(), b.size()));
  return x;
}

}  // namespace randlang
