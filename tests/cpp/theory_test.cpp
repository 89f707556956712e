#include <boost/test/unit_test.hpp>
#include <cmath>
#include <numbers>
#include <numeric>

#include "randlang/numeric/special.hpp"
#include "randlang/theory/closed_forms.hpp"
#include "randlang/theory/quenched.hpp"
#include "randlang/theory/row_average.hpp"
#include "randlang/theory/spectrum.hpp"

using namespace randlang;
using namespace randlang::theory;

namespace {

double uses_in(const std::vector<double>& counts) {
  double uses = 0;
  for (std::size_t k = 1; k <= counts.size(); ++k) uses += k * counts[k - 1];
  return uses;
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
