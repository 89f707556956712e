#include "numeric/alias.hpp"

#include <boost/test/unit_test.hpp>
#include <cmath>
#include <numeric>

using namespace randlang;

BOOST_AUTO_TEST_CASE(alias_slots_add_up_to_the_weights) {
  Stream random(1);
  Buffer<std::uint32_t> work;
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<double> weights(1 + random.below(200));
    for (double& weight : weights) weight = random.below(4) ? std::exp(trial % 30 * random.uniform()) : 0;
    weights[0] += 1;
    std::vector<double> keep = weights, yielded(weights.size());
    std::vector<std::uint32_t> alias(weights.size());
    build_alias(keep, alias, work);
    for (std::size_t i = 0; i < keep.size(); ++i) {
      yielded[i] += keep[i];
      yielded[alias[i]] += 1 - keep[i];
    }
    const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (std::size_t i = 0; i < keep.size(); ++i) {
      BOOST_REQUIRE_SMALL(yielded[i] / keep.size() - weights[i] / sum, weights[i] > 0 ? 1e-14 : 1e-300);
    }
  }
}
