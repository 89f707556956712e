#include <algorithm>
#include <boost/test/unit_test.hpp>
#include <map>

#include "randlang/language/language.hpp"
#include "statistics.hpp"

using namespace randlang;

namespace {

std::vector<Language> languages() {
  std::vector<Language> all;
  for (const Ensemble& ensemble : {Ensemble{5, 0.3}, {300, 0.1, 70'000, 0.2}, {1'000'000, 0.1, 27, 0.1}}) {
    for (const TreeLaw& law :
         std::vector<TreeLaw>{Bernoulli{}, Balanced{0}, Balanced{4}, FixedLength{1}, FixedLength{37}}) {
      all.emplace_back(Grammar::random(ensemble), law, UniformRoot{});
    }
  }
  return all;
}

// Replays the rules along the shapes, and counts the nodes whose symbol is not the one due.
std::size_t broken_nodes(const Corpus& corpus) {
  std::size_t node = 0, rule = 0, leaf = 0, broken = 0;
  for (std::size_t i = 0; i < corpus.sentences(); ++i) {
    std::vector<Symbol> due{corpus.shapes.at(node) ? corpus.rules.at(rule).head : corpus.hidden.at(leaf)};
    while (!due.empty()) {
      const Symbol symbol = due.back();
      due.pop_back();
      if (corpus.shapes.at(node++)) {
        const Rule& used = corpus.rules.at(rule++);
        broken += used.head != symbol;
        due.insert(due.end(), {used.right, used.left});
      } else {
        broken += corpus.hidden.at(leaf++) != symbol;
      }
    }
    broken += std::cmp_not_equal(leaf, corpus.offsets[i + 1]);
  }
  return broken + (node != corpus.shapes.size()) + (rule != corpus.rules.size());
}

}  // namespace

BOOST_AUTO_TEST_SUITE(local_sampler)

BOOST_AUTO_TEST_CASE(a_sentence_depends_on_its_seed_and_index_alone) {
  for (const Language& language : languages()) {
    const Corpus whole = sample(language, {.tokens = 70'000, .seed = 5, .threads = 1});
    const Corpus derived =
        sample(language, {.sentences = whole.sentences(), .seed = 5, .derivations = true, .threads = 3});
    BOOST_CHECK(whole.tokens == derived.tokens && whole.offsets == derived.offsets);
    BOOST_CHECK_EQUAL(broken_nodes(derived), 0U);
    BOOST_CHECK_GE(whole.token_count(), 70'000U);
    BOOST_CHECK_LT(whole.offsets[whole.sentences() - 1], 70'000);
    for (const std::size_t i : {0, 17, 1001}) {
      BOOST_CHECK(sample(language, {.sentences = 1, .seed = 5, .first = i}).sentence(0) == whole.sentence(i));
    }
  }
}

BOOST_AUTO_TEST_CASE(trees_of_a_fixed_length_are_uniform) {
  const Language language(Grammar::random({2, 1.0}), FixedLength{6});
  const Corpus corpus = sample(language, {.sentences = 42'000, .derivations = true});
  std::map<std::vector<std::uint8_t>, double> seen;
  for (auto tree = corpus.shapes.begin(); tree != corpus.shapes.end(); tree += 11) ++seen[{tree, tree + 11}];
  std::vector<double> counts;
  counts.reserve(seen.size());
  for (const auto& [shape, count] : seen) counts.push_back(count);
  BOOST_REQUIRE_EQUAL(counts.size(), 42U);
  BOOST_CHECK_SMALL(misfit(counts, std::vector(42, 1000.0)), 4.5);
}

BOOST_AUTO_TEST_CASE(bernoulli_lengths_follow_the_catalan_law) {
  constexpr double kP = 15.0 / 29, kSentences = 50'000;
  const Corpus corpus = sample(Language(Grammar::random({2, 1.0})), {.sentences = kSentences});
  std::vector<double> counts(30'000), expected(counts.size());
  for (std::size_t i = 0; i < corpus.sentences(); ++i) ++counts.at(corpus.length(i));
  expected[1] = kP * kSentences;
  for (std::size_t l = 1; l + 1 < expected.size(); ++l)
    expected[l + 1] = expected[l] * kP * (1 - kP) * (4.0 * l - 2) / (l + 1);
  BOOST_CHECK_SMALL(misfit(counts, expected), 4.5);
}

BOOST_AUTO_TEST_CASE(a_very_long_sentence_is_whole) {
  const Language language(Grammar::random({7, 0.1}), FixedLength{200'000});
  BOOST_CHECK_EQUAL(broken_nodes(sample(language, {.sentences = 1, .derivations = true})), 0U);
}

BOOST_AUTO_TEST_SUITE_END()
