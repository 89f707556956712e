#pragma once

#include <stdexcept>

#include "randlang/numeric/error.hpp"

// Predictions from the parameters alone. "Eq n" refers to arXiv 2606.28105; docs/theory.md has the map.
namespace randlang::theory {

/// The parameters are valid, but the formula asked for does not apply to them.
class OutOfRange : public std::domain_error {
 public:
  using std::domain_error::domain_error;
};

template <class... Parts>
void require_range(bool condition, const Parts&... parts) {
  if (!condition) throw OutOfRange(message(parts...));
}

/// A computed number as such a message shows it: to four digits.
struct Rounded {
  double value;
};
std::ostream& operator<<(std::ostream& out, Rounded number);

/// The K weights of one head: e^X, with X normal of variance 1/(2 eps). Both layers obey the same formulas.
class Row {
 public:
  /// The N² branching rules of a head, for 2 ≤ N ≤ 1e100.
  static Row hidden(double N, double x);
  /// The T word rules of a head, for 2 ≤ T ≤ 1e100.
  static Row surface(double T, double y);

  /// N or T.
  double size() const { return size_; }
  /// x or y.
  double temperature() const { return temperature_; }
  /// The symbols that a rule writes: 2 or 1.
  int children() const { return children_; }

  double K() const { return children_ == 2 ? size_ * size_ : size_; }
  double log_K() const;
  double eps() const;
  /// The standard deviation of X.
  double sigma() const;
  /// x, or y/2: what stands for x when a formula of the hidden layer is carried to the surface.
  double x() const { return temperature_ * children_ / 2; }

 private:
  Row(double size, double temperature, int children);
  double size_, temperature_;
  int children_;
};

/// A row, the number N of heads that have one, and the number n of rule uses: branchings or words.
struct RowUsage {
  RowUsage(const Row& row, double N, double n);
  Row row;
  double N, n;
};

}  // namespace randlang::theory
