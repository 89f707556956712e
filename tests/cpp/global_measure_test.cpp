#include <boost/test/unit_test.hpp>
#include <cmath>
#include <numeric>

#include "randlang/boltzmann/gaussian.hpp"
#include "randlang/boltzmann/partition.hpp"

using namespace randlang;

namespace {

Language boltzmann_language(double x, TreeLaw trees) {
  return Language(Grammar::random({.N = 9, .x = x, .T = 5, .y = 0.1, .seed = 1}), trees, UniformRoot{},
                  Measure::global);
}

double total(std::span<const double> values) { return std::accumulate(values.begin(), values.end(), 0.0); }

}  // namespace

BOOST_AUTO_TEST_SUITE(global_measure)

BOOST_AUTO_TEST_CASE(threads_change_neither_samples_nor_averages) {
  for (const double x : {0.3, 1e-5}) {
    for (const TreeLaw trees : {TreeLaw{Bernoulli{}}, TreeLaw{Balanced{4}}}) {
      const Language language = boltzmann_language(x, trees);
      const Corpus one = sample(language, {.tokens = 40'000, .derivations = true, .threads = 1});
      const Corpus two = sample(language, {.tokens = 40'000, .derivations = true, .threads = 2});
      BOOST_CHECK(one.rules == two.rules && one.tokens == two.tokens);
      const Thermodynamics exact = thermodynamics(language, one.shapes, {}, 2);
      BOOST_CHECK_EQUAL(exact.entropy, thermodynamics(language, one.shapes, {}, 1).entropy);
      BOOST_CHECK_CLOSE(total(exact.usage), one.rules.size(), 1e-9);
    }
  }
}

BOOST_AUTO_TEST_CASE(the_saddle_point_approaches_the_exact_sum) {
  const Language language = boltzmann_language(0.3, Bernoulli{});
  const SaddlePoint saddle(language, 150, 600);
  const double exact = log_partition(language, 150, 600, 2);
  BOOST_CHECK_SMALL(exact - saddle.log_partition - saddle.gaussian_correction.value_or(0), 0.005);
}

BOOST_AUTO_TEST_CASE(a_cold_corpus_weighs_no_more_than_its_saddle_point) {
  const Language language = boltzmann_language(1e-4, Bernoulli{});
  const SaddlePoint saddle(language, 3, 90);
  BOOST_CHECK_LE(log_partition(language, 3, 90), saddle.log_partition);
  BOOST_CHECK_CLOSE(total(saddle.word_usage()), 90, 1e-6);
}

BOOST_AUTO_TEST_CASE(a_signed_sum_on_balanced_trees_is_that_on_their_forest) {
  const GaussianGrammar grammar({.N = 5, .x = 0.3, .seed = 2});
  const std::vector<std::uint8_t> shape{1, 1, 0, 0, 1, 0, 0};
  BOOST_CHECK_CLOSE(grammar.partition(Balanced{2}, Symbol{0}, 1, 4).value(),
                    grammar.forest_partition(shape, Symbol{0}).value(), 1e-9);
  BOOST_CHECK_THROW(grammar.grammar(), std::invalid_argument);
}

BOOST_AUTO_TEST_SUITE_END()
