#include <atomic>
#include <boost/test/unit_test.hpp>
#include <cmath>
#include <stdexcept>

#include "numeric/exponentials.hpp"
#include "randlang/numeric/linear.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/memory.hpp"
#include "randlang/numeric/parallel.hpp"

using namespace randlang;

BOOST_AUTO_TEST_SUITE(numeric)

BOOST_AUTO_TEST_CASE(exponentials_match_the_standard_library) {
  std::vector<double> values(1003), out(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = 1.39 * i - 700;
  exponentials(values, 0, out.data());
  for (std::size_t i = 0; i < values.size(); ++i) BOOST_CHECK_SMALL(out[i] / std::exp(values[i]) - 1, 1e-15);
}

BOOST_AUTO_TEST_CASE(log_sum_exp_spans_any_range) {
  BOOST_CHECK_CLOSE(log_sum_exp(std::vector{5000.0, -kInfinity, 5000.0, 0.0}), 5000 + std::log(2), 1e-13);
  BOOST_CHECK_EQUAL(log_sum_exp(std::vector{-kInfinity}), -kInfinity);
}

BOOST_AUTO_TEST_CASE(lu_solves_both_ways) {
  const Lu lu(std::vector{0.0, 2.0, 4.0, 1.0}, 2);
  BOOST_CHECK(lu.solve(std::vector{4.0, 6.0}) == (std::vector{1.0, 2.0}));
  BOOST_CHECK(lu.solve_transposed(std::vector{8.0, 4.0}) == (std::vector{1.0, 2.0}));
}

BOOST_AUTO_TEST_CASE(parallel_for_runs_each_task_once_and_rethrows) {
  std::atomic<std::size_t> sum = 0;
  parallel_for(1000, 3, [&](std::size_t task, int /*worker*/) { sum += task; });
  BOOST_CHECK_EQUAL(sum, 499500U);
  const auto fail = [](std::size_t task, int /*worker*/) {
    if (task == 500) throw std::range_error("task");
  };
  BOOST_CHECK_THROW(parallel_for(1000, 3, fail), std::range_error);
}

BOOST_AUTO_TEST_CASE(an_array_past_memory_is_refused) {
  BOOST_CHECK_THROW(Buffer<double>(std::size_t{1} << 50), std::invalid_argument);
}

BOOST_AUTO_TEST_SUITE_END()
