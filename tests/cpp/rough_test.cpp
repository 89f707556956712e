// The errors that the margins of rough_trials.hpp rest on, which differ between instruction sets.
#include "rough.hpp"

#include <boost/test/unit_test.hpp>

using namespace randlang;

BOOST_AUTO_TEST_SUITE(rough)

BOOST_AUTO_TEST_CASE(functions_keep_their_errors) {
  const RoughErrors errors = RANDLANG_DISPATCH(rough_errors_kernel)();
  BOOST_TEST(errors.log < 5e-7);
  BOOST_TEST(errors.log_of_uniform < 4.5e-6);
  BOOST_TEST(errors.exp < 1.5e-5);
  BOOST_TEST(errors.upper_quantile < 5e-6);
  BOOST_TEST(errors.central_quantile < 3e-6);
  BOOST_TEST(errors.tail < 3e-5);
}

BOOST_AUTO_TEST_CASE(edges_keep_their_error) {
  for (const Symbol N : {32, 20'000, 900'000, 1'000'000'000}) {
    BOOST_TEST(RANDLANG_DISPATCH(stray_edges_kernel)(RandomRows(2, N, N, true, 1.0)) == 0U);
  }
}

BOOST_AUTO_TEST_SUITE_END()
