#include "randlang/numeric/collapse.hpp"

#include <boost/test/unit_test.hpp>
#include <cmath>
#include <stdexcept>

using namespace randlang;

namespace {

// A step at 0.3 with nu = 1.5 and power 0.25. Each of four replicas scales one size's curve a little.
std::vector<CollapsePoint> planted_step() {
  std::vector<CollapsePoint> points;
  for (int doubling = 0; doubling < 4; ++doubling) {
    const double size = 8 << doubling;
    for (int k = 0; k < 9; ++k) {
      const double control = 0.05 + 0.06 * k;
      const double y = std::pow(size, 0.25) * (2 + std::tanh((control - 0.3) * std::pow(size, 1 / 1.5)));
      std::vector<double> samples(4, y);
      samples[doubling] *= 1.01;
      points.push_back({size, control, {1.0025 * y, 0.004 * y}, samples, {0, 1, 2, 3}});
    }
  }
  return points;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(collapse)

BOOST_AUTO_TEST_CASE(a_planted_transition_is_recovered) {
  const Collapse fit = fit_collapse(planted_step());
  BOOST_CHECK(fit.collapses);
  BOOST_CHECK_SMALL(fit.critical.value - 0.3, fit.critical.error);
  BOOST_CHECK_SMALL(fit.nu.value - 1.5, fit.nu.error);
  BOOST_CHECK_SMALL(fit.power.value - 0.25, fit.power.error);
  BOOST_CHECK_LT(fit.nu.error, 0.1);
}

BOOST_AUTO_TEST_CASE(malformed_points_are_refused) {
  auto points = planted_step();
  points[0].replicas.pop_back();
  BOOST_CHECK_THROW(fit_collapse(points), std::invalid_argument);
  BOOST_CHECK_THROW(fit_collapse({}), std::invalid_argument);
}

BOOST_AUTO_TEST_SUITE_END()
