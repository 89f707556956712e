#include "randlang/inference/bounds.hpp"

#include <boost/test/unit_test.hpp>

namespace randlang::inference {

BOOST_AUTO_TEST_CASE(bounds_hold_the_chart_on_any_threads) {
  const Grammar grammar = Grammar::random({20, 0.02, 200, 0.05, 1});
  for (const TreeLaw& trees : {TreeLaw(FixedLength{7}), TreeLaw(Balanced{3})}) {
    const Language language(grammar, trees);
    const Corpus corpus = sample(language, {.sentences = 12});
    const SentenceScorer scorer(language);
    const Bounds bounds = scorer.log_prob_bounds(corpus, 2);
    const Buffer<double> chart = scorer.chart().log_prob(corpus);
    BOOST_TEST((bounds.lower == scorer.log_prob_bounds(corpus, 1).lower));
    for (std::size_t i = 0; i < chart.size(); ++i) {
      constexpr double kChartRounding = 8e-5;  // 1e-5 a word
      BOOST_TEST(bounds.lower[i] <= chart[i] + kChartRounding);
      BOOST_TEST(bounds.upper[i] >= chart[i] - kChartRounding);
      BOOST_TEST(bounds.upper[i] - bounds.lower[i] < 0.01);
    }
  }
}

}  // namespace randlang::inference
