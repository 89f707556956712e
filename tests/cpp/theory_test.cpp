#include <array>
#include <boost/test/unit_test.hpp>
#include <cmath>
#include <numbers>
#include <numeric>

#include "randlang/measure/averages.hpp"
#include "randlang/numeric/special.hpp"
#include "randlang/theory/closed_forms.hpp"
#include "randlang/theory/quenched.hpp"
#include "randlang/theory/row_average.hpp"
#include "randlang/theory/spectrum.hpp"
#include "weights/random_rows.hpp"

using namespace randlang;
using namespace randlang::theory;

namespace {

double uses_in(const std::vector<double>& counts) {
  double uses = 0;
  for (std::size_t k = 1; k <= counts.size(); ++k) uses += k * counts[k - 1];
  return uses;
}

// A row's Σ P², averaged over its heaviest weight given all the others. That weight is a normal above the
// second heaviest, and `rank` gets its place in that law, which should be uniform.
double participation_given_the_rest(const RandomRows& rows, Symbol head, double& rank) {
  std::array<double, 2> X{};
  rows.ranked(head, rows.edges(head, 1).data(), 1, X, nullptr);
  const RowSummary row = rows.summary(head);
  const double sigma = rows.law().sigma, second = X[1] / sigma, top = std::exp(X[0] - row.log_sum);
  rank = normal_tail(X[0] / sigma) / normal_tail(second);
  double sum = 0, mass = 0;
  for (int node = 0; node < 400; ++node) {
    // The nodes crowd towards the second heaviest, where the density falls fastest.
    const double t = (node + 0.5) / 100, z = second + t * t / 2, density = t * std::exp(-z * z / 2);
    const double weight = std::exp(sigma * z - row.log_sum), total = 1 - top + weight;
    sum += density * (row.participation - top * top + weight * weight) / (total * total);
    mass += density;
  }
  return sum / mass;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(predictions)

BOOST_AUTO_TEST_CASE(solvers_find_known_points) {
  const auto cosine = [](double x) { return std::cos(x); };
  BOOST_CHECK_CLOSE_FRACTION(find_root(cosine, {0, 1}, {3, cosine(3)}, 0), std::numbers::pi / 2, 1e-14);
  BOOST_CHECK_CLOSE_FRACTION(find_minimum(cosine, 1, 5).x, std::numbers::pi, 1e-7);
  const double w = lambert_w0_of_exp(900);
  BOOST_CHECK_CLOSE_FRACTION(w + std::log(w), 900, 1e-15);
}

BOOST_AUTO_TEST_CASE(corners_of_the_range_keep_their_identities) {
  for (const double N : {2.0, 1e100}) {
    for (const double x : {1e-6, 0.125, 1e6}) {
      const Row row = Row::hidden(N, x);
      const RowAverage mean = row_average(row);
      BOOST_CHECK_CLOSE_FRACTION(mean.mean_log_weight, (1 - mean.participation) / (2 * row.eps()), 1e-9);
      for (const double n : {2.0, 1e18})
        BOOST_CHECK_CLOSE_FRACTION(uses_in(spectrum({row, N, n}).counts), n, 1e-11);
    }
  }
  BOOST_CHECK_THROW(scaling_regime(58), OutOfRange);
  BOOST_CHECK_THROW(Row::hidden(1, 1), std::invalid_argument);
}

// Here the plain mean over rows rests on ones too rare to draw, whose heaviest weight is far above the next.
// Integrating that weight out leaves the mean as it is, and a variance that a few thousand rows can bound.
BOOST_AUTO_TEST_CASE(participation_of_long_warm_rows_matches_its_average) {
  for (const Symbol N : {1'000, 1'000'000, 1'000'000'000}) {
    std::vector<double> values, ranks;
    for (std::uint64_t seed = 0; seed < 3; ++seed) {
      const RandomRows rows(seed, N, N, true, 0.5);
      for (Symbol head = 0; head < 1000; ++head)
        values.push_back(participation_given_the_rest(rows, head, ranks.emplace_back()));
    }
    const Estimate mean = mean_over_grammars(values, {}), rank = mean_over_grammars(ranks, {});
    const double expected = row_average(Row::hidden(N, 0.5)).participation;
    BOOST_CHECK_LT(std::abs(mean.value - expected), 4 * mean.error);
    BOOST_CHECK_LT(mean.error, 0.1 * expected);
    BOOST_CHECK_LT(std::abs(rank.value - 0.5), 4 * rank.error);
  }
}

BOOST_AUTO_TEST_CASE(depth_profiles_describe_binary_trees) {
  for (const DepthProfile& trees : {DepthProfile::bernoulli(0.51), DepthProfile::balanced(5),
                                    DepthProfile::fixed_length(1), DepthProfile::fixed_length(200)}) {
    double nodes = 1;
    for (std::size_t depth = 0; depth < 100; ++depth) {
      BOOST_CHECK_CLOSE_FRACTION(trees.branchings[depth] + trees.leaves[depth], nodes, 1e-10);
      nodes = 2 * trees.branchings[depth];
    }
    const double leaves = std::accumulate(trees.leaves.begin(), trees.leaves.end(), 0.0);
    BOOST_CHECK_CLOSE_FRACTION(leaves, trees.mean_branchings + 1, 1e-10);
  }
}

BOOST_AUTO_TEST_CASE(quenched_spectra_account_for_every_use) {
  const Setting setting{Row::hidden(10, 0.05), Row::surface(30, 0.2), DepthProfile::balanced(2)};
  const QuenchedCounts counts = quenched_counts(setting, 6, 30);
  BOOST_CHECK_CLOSE_FRACTION(uses_in(counts.counts), 6, 1e-6);
  BOOST_CHECK_CLOSE_FRACTION(uses_in(counts.word_counts), 8, 1e-3);
  const std::vector<double> lengths{1, 6, 1000};
  BOOST_CHECK_CLOSE_FRACTION(quenched_growth(setting, lengths).distinct[1], counts.distinct, 1e-4);
}

BOOST_AUTO_TEST_SUITE_END()
