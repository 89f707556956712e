#pragma once

#include <span>
#include <vector>

#include "randlang/numeric/fits.hpp"

namespace randlang::inference::entropies {

/// Estimates the sum of y over a population from a random sample, given the population's sums of some
/// features: what a linear fit predicts for those sums, plus the sample's mean residual for each member.
/// So a poor fit adds noise, and no bias.
class Regression {
 public:
  using Column = LeastSquares::Column;

  /// Takes the features in order, and leaves out those that the sample cannot support. It must not be empty.
  Regression(const std::vector<Column>& features, const Column& y);

  bool uses(std::size_t feature) const;
  /// For `count` members, whose features have these sums.
  double total(std::span<const double> sums, double count) const;
  /// The weight of each y in that total.
  Column weights(std::span<const double> sums, double count) const;
  /// The variance of a sum with these weights, widened for a small sample.
  double variance(const Column& weights) const;

 private:
  std::vector<std::size_t> used_;
  std::vector<double> coefficients_, means_;
  std::vector<Column> solver_;  // coefficient j is solver_[j] · y
  double mean_residual_ = 0;
  Column squares_;  // of each residual, as if its point had been left out of the fit
};

}  // namespace randlang::inference::entropies
