#pragma once

#include <algorithm>
#include <vector>

#include "randlang/numeric/parallel.hpp"

namespace randlang {

/// (I − B)⁻¹ = I + B + B² + … for a dense, row-major B ≥ 0; `Closure` is the sparse one. Elimination without
/// pivoting subtracts only on the diagonal, so that the smallest entries of a solution are as accurate as the
/// largest, and its pivots are all positive just if the branching process with mean offspring B dies out.
/// `Number` is a floating-point type, or one of wider range with +=, *, / and value().
template <class Number>
class Generations {
 public:
  /// A pivot must exceed `margin`.
  Generations(std::vector<Number> matrix, std::size_t size, double margin)
      : size_(size), B_(std::move(matrix)) {
    for (std::size_t k = 0; k < size; ++k) {
      if (k % 16 == 15) poll_interrupt();
      const auto gap = 1 - plain(at(k, k));
      dies_out_ = gap > margin;
      if (!dies_out_) return;
      const Number pivot = at(k, k) = Number(gap);
      for (std::size_t i = k + 1; i < size; ++i) {
        const Number factor = at(i, k) / pivot;
        for (std::size_t j = k + 1; factor && j < size; ++j) at(i, j) += factor * at(k, j);
      }
    }
  }

  bool dies_out() const { return dies_out_; }

  /// The x with x = b + B x, or with x = b + Bᵀ x. Needs dies_out().
  std::vector<Number> solve(std::vector<Number> x, bool transposed = false) const {
    const auto entry = [&](std::size_t i, std::size_t j) {
      return B_[transposed ? j * size_ + i : i * size_ + j];
    };
    const std::size_t first = std::ranges::find_if(x, [](Number value) { return bool(value); }) - x.begin();
    for (std::size_t i = first; i < size_; ++i) {
      for (std::size_t k = first; k < i; ++k) x[i] += entry(i, k) * x[k];
      x[i] = x[i] / entry(i, i);
    }
    for (std::size_t i = size_; i-- > 0;) {
      Number sum{};
      for (std::size_t j = i + 1; j < size_; ++j) sum += entry(i, j) * x[j];
      x[i] += sum / entry(i, i);
    }
    return x;
  }

 private:
  static auto plain(Number number) {
    if constexpr (std::is_floating_point_v<Number>) {
      return number;
    } else {
      return number.value();
    }
  }
  Number& at(std::size_t i, std::size_t j) { return B_[i * size_ + j]; }

  std::size_t size_;
  std::vector<Number> B_;
  bool dies_out_ = true;
};

}  // namespace randlang
