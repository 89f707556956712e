#include "randlang/inference/evidence.hpp"

#include <boost/test/unit_test.hpp>
#include <cmath>
#include <numeric>

#include "randlang/rules/hierarchy.hpp"

namespace randlang::inference {
namespace {

// Its sizes leave every block and square of the kernels partly empty.
RuleLanguage odd_hierarchy() {
  Stream random(1);
  std::vector<RuleLayer> layers;
  for (const std::size_t arity : {2, 4, 3}) {
    RuleLayer& layer = layers.emplace_back();
    for (Symbol head = 0; head < 7; ++head, layer.end_head()) {
      for (Symbol rule = 0; rule <= head % 3; ++rule) {
        std::vector<Symbol> body(arity);
        for (Symbol& child : body) child = random.below(7);
        layer.add_rule(body, random.uniform());
      }
    }
  }
  return RuleLanguage(LayeredGrammar(std::vector<double>(7, 0), layers, 7));
}

// Ever more extreme log likelihoods, so that every form is reached.
std::vector<float> rising_logs(const Corpus& corpus) {
  Stream random(2);
  std::vector<float> logs;
  for (std::size_t i = 0; i < corpus.sentences(); ++i) {
    for (std::size_t k = 0; k < corpus.length(i) * corpus.words; ++k) {
      logs.push_back(-random.uniform() * std::pow(10, i % 5));
    }
  }
  return logs;
}

void check_evidence(const Scorer& scorer, const Corpus& corpus) {
  const std::vector<float> logs = rising_logs(corpus);
  const Likelihoods likelihoods{logs, corpus.offsets, true};
  const Marginals found = marginals(scorer, likelihoods, false, 3);
  const auto& words = std::get<Buffer<float>>(found.levels.back().laws);
  BOOST_TEST(std::abs(std::accumulate(words.begin(), words.end(), 0.0) / corpus.token_count() - 1) < 1e-5);
  BOOST_TEST((found.log_evidence == marginals(scorer, likelihoods, false, 1).log_evidence));
  const Corpus drawn = sample_posterior(scorer, likelihoods, {.threads = 3});
  BOOST_TEST((drawn.offsets == corpus.offsets));
  for (const double log : scorer.log_prob(drawn, 3)) BOOST_TEST(std::isfinite(log));
  const Counts counts = scorer.expected_counts(drawn, 3);
  BOOST_TEST((counts.rules == scorer.expected_counts(drawn, 1).rules));
  Sentences prompts(corpus);
  prompts.limit = 3;
  const Corpus completed = complete(scorer, prompts, {.samples = 2, .threads = 3});
  for (std::size_t i = 0; i < completed.sentences(); ++i) {
    BOOST_TEST(completed.sentence(i)[0] == corpus.sentence(i / 2)[0]);
  }
}

}  // namespace

BOOST_AUTO_TEST_CASE(soft_evidence_on_a_fixed_tree) {
  const RuleLanguage language = odd_hierarchy();
  const Corpus corpus = sample(language, {.sentences = 200});
  const Scorer scorer(language);
  check_evidence(scorer, corpus);
  const auto rows = scorer.next_token(corpus, false, 3);
  BOOST_TEST(std::abs(std::accumulate(rows.begin(), rows.end(), 0.0) - 200 * 25) < 1e-8);
  BOOST_TEST(std::ranges::min(valid_nodes(scorer, corpus, 3)) == 1);
  BOOST_TEST(plateaus(scorer, {.samples = 100, .threads = 3}).size() == 4U);
}

BOOST_AUTO_TEST_CASE(sampled_sentences_of_varying_trees_are_valid_at_every_depth) {
  const RuleLanguage language(VaryingHierarchy(4, 2, 3, 5, 4, 4).draw(1));
  BOOST_TEST(std::ranges::min(valid_nodes(Scorer(language), sample(language, {.sentences = 30}), 3)) == 1);
}

BOOST_AUTO_TEST_CASE(soft_evidence_in_the_charts) {
  const Language language(Grammar::random({5, 0.2, 7, 0.2, 1}), Bernoulli(0.7));
  check_evidence(Scorer(language), sample(language, {.sentences = 200}));
}

}  // namespace randlang::inference
