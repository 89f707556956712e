#include <boost/test/unit_test.hpp>
#include <cmath>
#include <numeric>

#include "randlang/inference/entropy.hpp"
#include "randlang/inference/scorer.hpp"
#include "randlang/language/as_rule_list.hpp"

namespace randlang::inference {

BOOST_AUTO_TEST_SUITE(lengths)

BOOST_AUTO_TEST_CASE(tokens_within_limits_multiply_to_their_sentence) {
  for (const double x : {0.1, 1e-4}) {
    for (const Bernoulli& law :
         {Bernoulli(0.6, 2, Bernoulli::kNoLimit), Bernoulli(0.52, 3, 12), Bernoulli(0.7, 1, 500)}) {
      const Language language(Grammar::random({3, x, 5, 0.1, 1}), law);
      const Corpus corpus = sample(language, {.sentences = 12, .threads = 2});
      const Scorer scorer(language);
      const Buffer<double> whole = scorer.log_prob(corpus, 2), each = scorer.token_log_probs(corpus, 2);
      const double sum = std::accumulate(whole.begin(), whole.end(), 0.0);
      BOOST_TEST(std::abs(std::accumulate(each.begin(), each.end(), 0.0) - sum) < 1e-3);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_grammar_and_its_list_have_one_entropy) {
  const Language language(Grammar::random({3, 0.1, 5, 0.1, 1}));
  const Entropy dense = entropy(language, 1000, 0, 2);
  const Entropy list = entropy(RuleLanguage(as_rule_list(language, {})), 1000, 0, 2);
  BOOST_TEST(std::abs(dense.derivation.value - list.derivation.value) < 1e-9);
  BOOST_TEST(std::abs(dense.words.value - list.words.value) <
             4 * std::hypot(dense.words.error, list.words.error));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace randlang::inference
