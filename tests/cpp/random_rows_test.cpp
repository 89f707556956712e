#include "weights/random_rows.hpp"

#include <boost/test/unit_test.hpp>
#include <cmath>
#include <numbers>

#include "statistics.hpp"

using namespace randlang;

namespace {

constexpr std::size_t kRows = 10'000;

double tail(double z) { return 0.5 * std::erfc(z / std::numbers::sqrt2); }

// The distribution function of Gamma(shape): a Poisson sum, or for a large shape Wilson and Hilferty's form.
double gamma_below(double shape, double value) {
  if (shape > 200) return tail((1 - 1 / (9 * shape) - std::cbrt(value / shape)) * std::sqrt(9 * shape));
  double term = std::exp(-value), sum = 0;
  for (int k = 0; k < shape; term *= value / ++k) sum += term;
  return 1 - sum;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(random_rows)

BOOST_AUTO_TEST_CASE(normal_scores_invert_the_tail) {
  const RandomRows rows(0, 2, 2, true, 1.0);
  std::vector<Edge> edges;
  for (int step = 0; step <= 600; ++step) {
    const double z = 0.02 * step;
    edges.insert(edges.end(), {{tail(z), tail(-z)}, {tail(-z), tail(z)}});
  }
  const Buffer<double> X = rows.log_weights_at(edges);
  for (int i = 0; i < std::ssize(X); ++i) {
    const int step = i / 2;
    BOOST_REQUIRE_SMALL(X[i] / rows.law().sigma - (i % 2 ? -0.02 : 0.02) * step, 1e-14);
  }
}

BOOST_AUTO_TEST_CASE(gaps_between_the_edges_of_a_huge_row_are_independent_gammas) {
  // Up to rank 2^44 of 1e18 they are so to a part in 50,000.
  const RandomRows rows(1, 1'000'000'000, 1'000'000'000, true, 1.0);
  const Buffer<Edge> edges = rows.edges(0, kRows);
  const auto fifth = [&](std::size_t row, int j) {
    const Edge* edge = &edges[row * (rows.law().blocks + 1) + j];
    return static_cast<int>(5 *
                            gamma_below(RowLaw::step_to(j), 1e18 * (edge->above - (j ? edge[-1].above : 0))));
  };
  for (int j = 0; j < 44; ++j) {
    std::vector<double> counts(25);
    for (std::size_t row = 0; row < kRows; ++row) ++counts.at(5 * fifth(row, j) + fifth(row, j + 1));
    BOOST_CHECK_SMALL(misfit(counts, std::vector(25, kRows / 25.0)), 4.5);
  }
}

BOOST_AUTO_TEST_CASE(the_last_edges_have_the_moments_of_order_statistics) {
  const RandomRows rows(2, 1'000'000'000, 1'000'000'000, true, 1.0);
  const Buffer<Edge> edges = rows.edges(0, kRows);
  for (int j = 44; j < rows.law().blocks; ++j) {
    const double mean = std::ldexp(1e-18, j), deviation = std::sqrt(mean * (1 - mean) * 1e-18);
    double sum = 0, squares = 0;
    for (std::size_t row = 0; row < kRows; ++row) {
      const double score = (edges[row * (rows.law().blocks + 1) + j].above - mean) / deviation;
      sum += score;
      squares += score * score;
    }
    BOOST_CHECK_SMALL(sum / std::sqrt(kRows), 4.5);
    BOOST_CHECK_SMALL((squares - kRows) / std::sqrt(2 * kRows), 4.5);
  }
}

BOOST_AUTO_TEST_SUITE_END()
