#include "randlang/inference/windows.hpp"

#include <boost/test/unit_test.hpp>
#include <cmath>

namespace randlang::inference {

BOOST_AUTO_TEST_SUITE(windows)

BOOST_AUTO_TEST_CASE(all_windows_of_a_length_sum_to_one) {
  constexpr int kWidth = 6, kWindows = 729;
  std::vector<std::int32_t> rows;
  for (int window = 0; window < kWindows; ++window) {
    for (int k = 0, digits = window; k < kWidth; ++k, digits /= 3) rows.push_back(digits % 3);
  }
  for (const TreeLaw& trees : {TreeLaw(Bernoulli{}), TreeLaw(Bernoulli(0.6, 2, 4)), TreeLaw(Balanced{2})}) {
    const Language language(Grammar::random({3, 0.1, 2, 0.1, 1}), trees);
    const Buffer<double> logs = WindowScorer(language).log_probs(rows, kWidth, 3);
    double total = 0, log = 0;
    for (std::size_t i = 0; i < logs.size(); ++i) {
      log = logs[i] + (i % kWidth > 0 ? log : 0);
      if (i % kWidth == kWidth - 1) total += std::exp(log);
    }
    BOOST_TEST(std::abs(total - 1) < 1e-5);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace randlang::inference
