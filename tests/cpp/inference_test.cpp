#include <boost/test/unit_test.hpp>
#include <numeric>

#include "inference/wide.hpp"
#include "randlang/inference/learning.hpp"
#include "randlang/inference/loss.hpp"

namespace randlang::inference {
namespace {

double sum(std::span<const double> values) { return std::accumulate(values.begin(), values.end(), 0.0); }

// Identities that tie the inside, prefix, outside and parsing passes to each other.
void check_identities(const Scorer& scorer, const Corpus& corpus) {
  const auto logs = scorer.log_prob(corpus, 3);
  const double total = sum(logs), slack = 1e-5 * corpus.token_count();
  BOOST_TEST(std::isfinite(total));
  BOOST_TEST(std::abs(sum(scorer.token_log_probs(corpus, 3)) - total) < slack);
  const double rows = corpus.token_count() + corpus.sentences();
  BOOST_TEST(std::abs(sum(scorer.next_token(corpus, false, 3)) - rows) < 1e-6);
  const Counts counts = scorer.expected_counts(corpus, 3);
  BOOST_TEST(std::abs(sum(counts.log_prob) - total) < slack);
  BOOST_TEST((counts.rules == scorer.expected_counts(corpus, 1).rules));
  const Parses best = scorer.best_parses(corpus, 3), drawn = scorer.sample_parses(corpus, 1, 7, 3);
  for (std::size_t i = 0; i < logs.size(); ++i) {
    BOOST_TEST(drawn.log_prob[i] <= best.log_prob[i] + 1e-4);
    BOOST_TEST(best.log_prob[i] <= logs[i] + 1e-4);
  }
}

}  // namespace

BOOST_AUTO_TEST_SUITE(inference)

BOOST_AUTO_TEST_CASE(wide_numbers_agree_with_logs) {
  for (const double a : {-1e6, -532.4, -177.5, -1.0, 0.0, 177.4, 900.0}) {
    for (const double gap : {0.0, 0.5, 30.0, 355.0, 1e4}) {
      const Wide large = Wide::from_log(a), small = Wide::from_log(a - gap);
      BOOST_TEST(std::abs((large + small).log() - log_add(a, a - gap)) < 1e-9);
      BOOST_TEST(std::abs((large * small).log() - (2 * a - gap)) < 1e-9);
      BOOST_TEST(std::abs((small / large).value() - std::exp(-gap)) < 1e-9);
      BOOST_TEST((small < large) == (gap > 0));
    }
  }
  BOOST_TEST(!(Wide() * Wide(3) + Wide()));
  BOOST_TEST(Wide(3, -5000).value(5001) == 6);
}

BOOST_AUTO_TEST_CASE(dense_charts_in_every_form) {
  for (const double x : {1e-5, 0.002, 0.3}) {
    const Grammar grammar = Grammar::random({x < 0.001 ? 5 : 19, x, 11, 0.2, 1});
    for (const TreeLaw& trees : {TreeLaw(Bernoulli{0.65}), TreeLaw(Balanced{3})}) {
      const Language language(grammar, trees, UniformRoot{});
      check_identities(Scorer(language), sample(language, {.sentences = 150}));
    }
  }
}

BOOST_AUTO_TEST_CASE(halves_with_rules_in_several_parts) {
  const Language language(Grammar::random({66, 0.3, 4, 0.2, 1}), FixedLength{7});
  const Corpus corpus = sample(language, {.sentences = 2});
  const Scorer scorer(language);
  // The outside pass goes by pairs, so its posteriors sum to the 13 nodes only if the halves agree with
  // those.
  const Corpus one = sample(language, {.sentences = 1});
  BOOST_TEST(std::abs(sum(scorer.posterior(one).probabilities) - 13) < 1e-4);
  BOOST_TEST(std::abs(scorer.log_prob(corpus, 2)[0] - scorer.posterior(one).log_prob) < 1e-4);
}

BOOST_AUTO_TEST_CASE(a_long_sentence_and_given_trees) {
  const Grammar grammar = Grammar::random({3, 0.1, 0, 0, 2});
  const Corpus corpus = sample(Language(grammar, FixedLength{131}), {.sentences = 1, .derivations = true});
  check_identities(Scorer(Language(grammar)), corpus);
  const Scorer on_trees(Language(grammar, Bernoulli{}, Symbol{0}, Measure::global), true);
  BOOST_TEST(std::abs(sum(on_trees.posterior({corpus, true}).probabilities) - 261) < 1e-6);
}

BOOST_AUTO_TEST_CASE(rule_lists) {
  RuleListBuilder builder;
  const Item S = builder.symbol("S"), A = builder.symbol("A"), x = builder.word("x"), y = builder.word("y");
  builder.add(S, {S, A, x});
  builder.add(S, {A}, 1);
  builder.add(A, {y}, 1);
  builder.add(A, {S}, -1);
  builder.add(A, {});
  const RuleLanguage language(builder.build(S));
  const Corpus corpus = sample(language, {.sentences = 600});
  check_identities(Scorer(language), corpus);
  const auto curve = fit(language, corpus, {.iterations = 3, .tolerance = 0}).log_likelihood;
  BOOST_TEST(std::ranges::is_sorted(curve));
  BOOST_TEST(best_loss(language, Scorer(language), 2, {.sentences = 50}).count[0] == 50);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace randlang::inference
