#include "randlang/theory/row.hpp"

#include <cmath>

namespace randlang::theory {
namespace {

void check_size(const char* name, double size) {
  require(size >= 2 && size <= 1e100, name, " must be from 2 to 1e100, not ", size);
}

}  // namespace

std::ostream& operator<<(std::ostream& out, Rounded number) {
  const auto digits = out.precision(4);
  out << number.value;
  out.precision(digits);
  return out;
}

Row::Row(double size, double temperature, int children)
    : size_(size), temperature_(temperature), children_(children) {
  check_size(children == 2 ? "N" : "T", size);
  require(temperature >= 1e-6 && temperature <= 1e12, children == 2 ? "x" : "y",
          " must be from 1e-6 to 1e12, not ", temperature);
}

Row Row::hidden(double N, double x) { return {N, x, 2}; }

Row Row::surface(double T, double y) { return {T, y, 1}; }

double Row::log_K() const { return children_ * std::log(size_); }

double Row::eps() const { return temperature_ / std::log(size_); }

double Row::sigma() const { return std::sqrt(0.5 / eps()); }

RowUsage::RowUsage(const Row& row, double N, double n) : row(row), N(N), n(n) {
  check_size("N", N);
  require(n >= 1 && n <= 1e18, "n must be from 1 to 1e18, not ", n);
}

}  // namespace randlang::theory
