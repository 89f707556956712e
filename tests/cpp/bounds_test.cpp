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

BOOST_AUTO_TEST_CASE(prefix_bounds_hold_the_chart_on_any_threads) {
  const Grammar grammar = Grammar::random({13, 0.02, 40, 0.05, 1});
  for (const TreeLaw& trees : {TreeLaw(Bernoulli(0.7)), TreeLaw(Balanced{2}), TreeLaw(Balanced{0})}) {
    const Language language(grammar, trees);
    const Corpus corpus = sample(language, {.sentences = 12});
    std::vector<std::int32_t> rows;
    for (std::size_t i = 0; i < corpus.sentences(); ++i) {
      for (const Symbol word : corpus.sentence(i)) rows.push_back(static_cast<std::int32_t>(word));
      rows.push_back(40);
    }
    rows.resize(21);
    const SentenceScorer scorer(language);
    const auto holds = [](const Scores& scores, const Scores& chart) {
      for (std::size_t i = 0; i < chart.value.size(); ++i) {
        BOOST_TEST(scores.lower[i] <= chart.value[i] + 2e-5);
        BOOST_TEST(scores.upper[i] >= chart.value[i] - 2e-5);
        BOOST_TEST(scores.width(i) < 0.1);
      }
    };
    holds(scorer.token_log_probs(corpus, 2, Route::bounds), scorer.token_log_probs(corpus));
    holds(scorer.window_log_probs(rows, 7, 2, Route::bounds), scorer.window_log_probs(rows, 7));
    holds(scorer.window_totals(rows, 7, 2, Route::bounds), scorer.window_totals(rows, 7));
    BOOST_TEST((scorer.next_token(corpus, false, 1, 2, Route::bounds).tokens ==
                scorer.next_token(corpus, false, 1).tokens));
  }
}

}  // namespace randlang::inference
