// Francis's QR algorithm with double shifts, for the eigenvalues alone. A library's general solver would take
// longer to compile than any other file here, and could not be interrupted.

#include "numeric/eigenvalues.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <utility>

#include "randlang/numeric/error.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang {
namespace {

/// A matrix under similarity transformations. Only the block from `begin_` to `end_` is kept up to date.
class Reduction {
 public:
  Reduction(std::vector<double> matrix, std::size_t size)
      : entries_(std::move(matrix)), sums_(size), size_(size), end_(size) {
    negligible_ = std::numeric_limits<double>::epsilon() *
                  std::sqrt(std::inner_product(entries_.begin(), entries_.end(), entries_.begin(), 0.0));
  }

  double radius() {
    make_hessenberg();
    double largest = 0;
    for (std::size_t sweeps = 0; end_ > 0;) {
      for (begin_ = end_ - 1; begin_ > 0 && std::abs(at(begin_, begin_ - 1)) > negligible_;) --begin_;
      if (begin_ > 0) at(begin_, begin_ - 1) = 0;
      if (end_ - begin_ > 2) {
        require(++sweeps < 1000 + 40 * size_, "the eigenvalues of this matrix did not converge");
        sweep(sweeps);
      } else {
        largest = std::max(largest, end_ - begin_ == 1 ? std::abs(at(begin_, begin_)) : radius_of_pair());
        end_ = begin_;
        sweeps = 0;
      }
    }
    return largest;
  }

 private:
  double& at(std::size_t row, std::size_t column) { return entries_[row * size_ + column]; }

  /// Applies to both sides the reflection, among the coordinates from `first` on, that turns v onto that one.
  template <std::size_t Extent>
  void reflect(std::span<double, Extent> v, std::size_t first) {
    double scale = 0;
    for (const double entry : v.subspan(1)) scale += std::abs(entry);
    if (scale == 0) return;
    scale += std::abs(v[0]);
    for (double& entry : v) entry /= scale;
    const double length =
        std::copysign(std::sqrt(std::inner_product(v.begin(), v.end(), v.begin(), 0.0)), v[0]);
    v[0] += length;
    const double factor = 1 / (length * v[0]);

    const std::size_t left = first > begin_ ? first - 1 : first, width = end_ - left;
    std::fill_n(sums_.begin(), width, 0.0);
    for (std::size_t i = 0; i < v.size(); ++i)
      add_multiple(factor * v[i], &at(first + i, left), sums_.data(), width);
    for (std::size_t i = 0; i < v.size(); ++i) add_multiple(-v[i], sums_.data(), &at(first + i, left), width);
    for (std::size_t i = 1; left < first && i < v.size(); ++i) at(first + i, left) = 0;

    for (std::size_t row = begin_; row < std::min(first + v.size() + 1, end_); ++row) {
      double* entries = &at(row, first);
      add_multiple(-factor * std::transform_reduce(v.begin(), v.end(), entries, 0.0), v.data(), entries,
                   v.size());
    }
  }

  static void add_multiple(double factor, const double* __restrict from, double* __restrict to,
                           std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) to[i] += factor * from[i];
  }

  void make_hessenberg() {
    std::vector<double> below;
    for (std::size_t column = 0; column + 2 < size_; ++column) {
      poll_interrupt();
      below.clear();
      for (std::size_t row = column + 1; row < size_; ++row) below.push_back(at(row, column));
      reflect(std::span(below), column + 1);
    }
  }

  /// One step, shifted by the eigenvalues of the last two rows. Every tenth takes others, to break a cycle.
  void sweep(std::size_t number) {
    poll_interrupt();
    const std::size_t last = end_ - 1, top = begin_;
    double a = at(last - 1, last - 1), d = at(last, last), bc = at(last - 1, last) * at(last, last - 1);
    if (number % 10 == 0) {
      const double size = std::abs(at(last, last - 1)) + std::abs(at(last - 1, last - 2));
      a = d = d + size * std::cos(number);
      bc = -std::pow(size * std::sin(number), 2);
    }
    // The first column of the product of the two shifted matrices.
    const double from_a = at(top, top) - a, from_d = at(top, top) - d, below = at(top + 1, top);
    std::array v{from_a * from_d - bc + at(top, top + 1) * below,
                 below * (from_a + (at(top + 1, top + 1) - d)), below * at(top + 2, top + 1)};
    for (std::size_t first = top; first + 1 < last; ++first) {
      reflect(std::span(v), first);
      v = {at(first + 1, first), at(first + 2, first), first + 3 <= last ? at(first + 3, first) : 0};
    }
    reflect(std::span(v).first<2>(), last - 1);
  }

  double radius_of_pair() {
    const double a = at(begin_, begin_), d = at(begin_ + 1, begin_ + 1), mean = (a + d) / 2;
    const double discriminant = (a - d) * (a - d) / 4 + at(begin_, begin_ + 1) * at(begin_ + 1, begin_);
    return discriminant < 0 ? std::sqrt(mean * mean - discriminant)
                            : std::abs(mean) + std::sqrt(discriminant);
  }

  std::vector<double> entries_, sums_;
  std::size_t size_, begin_ = 0, end_;
  double negligible_ = 0;
};

}  // namespace

double spectral_radius(std::vector<double> matrix, std::size_t size) {
  require(matrix.size() == size * size, "the matrix is not square");
  return Reduction(std::move(matrix), size).radius();
}

}  // namespace randlang
