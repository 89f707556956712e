#include "randlang/rules/layered.hpp"

#include <boost/test/unit_test.hpp>
#include <cmath>
#include <set>

#include "fuzz.hpp"
#include "randlang/formats/rlg.hpp"
#include "randlang/language/labels.hpp"
#include "randlang/rules/hierarchy.hpp"
#include "sealed.hpp"

using namespace randlang;

namespace {

// Between them: joined and unrolled stages, alias tables, varying trees, long rows, and binary derivations.
std::vector<LayeredGrammar> layered_examples() {
  RuleLayer words;
  for (Symbol a = 0; a < 2; ++a, words.end_head()) words.add_rule({&a, 1});
  return {Hierarchy(3, 2, 2, 3, 2).draw(1),
          Hierarchy(3, 4, 3, 2, 3).draw(1),
          Hierarchy(2, 3, 9, 2, 2, Hierarchy::Zipf{1, 2}).draw(1),
          VaryingHierarchy(3, 1, 2, 2, 3, 2).draw(1),
          FilteredTree(2, 3, 1, 2).draw(1),
          Lano({1, 2, 3}, {1, 3}, {1, 5}, false, false).draw(1),
          LayeredGrammar({0, -1}, {Hierarchy(2, 2, 2, 1, 2).draw(1).layers()[0], words}, 2,
                         {"a", "b", "c", "S"})};
}

// The sampler's own way to write derivations must agree with a walk through them.
void require_walkable(const RuleLanguage& language, std::uint64_t sentences) {
  const Corpus corpus = sample(language, {.sentences = sentences, .derivations = true, .threads = 2});
  Corpus walked = corpus.blank();
  for (std::size_t i = 0; i < sentences; ++i) walked.add_derivation(corpus.derivation(i));
  BOOST_REQUIRE(walked.tokens == corpus.tokens && walked.offsets == corpus.offsets);
  BOOST_REQUIRE(walked.hidden == corpus.hidden && walked.shapes == corpus.shapes &&
                walked.rules == corpus.rules);
  BOOST_REQUIRE(sample(language, {.sentences = sentences, .threads = 1}).tokens == corpus.tokens);
  BOOST_REQUIRE(levels(corpus).size() == ancestors(corpus).depths + 1);
  BOOST_REQUIRE(redraw(corpus, {0, {}}).corpus.roots() == corpus.roots());
  const std::int64_t last = -1;
  BOOST_REQUIRE(redraw(corpus, {1, {&last, 1}, true}).levels[0].symbols == levels(corpus)[0].symbols);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(layered)

BOOST_AUTO_TEST_CASE(derivations_spell_the_sentences) {
  for (const LayeredGrammar& grammar : layered_examples()) require_walkable(RuleLanguage(grammar), 1000);
  require_walkable(RuleLanguage(Hierarchy(16, 16, 3, 4, 16).draw(1)), 100);
  require_walkable(RuleLanguage(Lano({1, 3, 70'000}, {2, 3}, {2, 3}, false, true).draw(1)), 100);
}

BOOST_AUTO_TEST_CASE(distinct_sentences_exhaust_a_language) {
  const RuleLanguage language(layered_examples()[0]);
  const Corpus corpus =
      sample(language, {.sentences = 256, .derivations = true, .threads = 2, .distinct = true});
  std::set<std::vector<Symbol>> different;
  for (std::size_t i = 0; i < corpus.sentences(); ++i) different.insert(corpus.sentence(i));
  BOOST_TEST(different.size() == 256);
  BOOST_REQUIRE_THROW(sample(language, {.sentences = 1, .first = 256, .distinct = true}),
                      std::invalid_argument);
}

BOOST_AUTO_TEST_CASE(mutated_records_are_refused_or_work) {
  using namespace std::string_literals;
  std::vector<std::string> samples;
  for (const LayeredGrammar& grammar : layered_examples()) samples.push_back(to_bytes(RuleLanguage(grammar)));
  const fuzz::Mutator mutator(samples,
                              {"\0"s, "\1", "\2", "\xFF\xFF\xFF\xFF", "\xF0\xFF", "\xF8\x7F", "\0\0\0\0"s});
  const std::size_t rounds = fuzz::rounds(3000);
  const std::size_t accepted = mutator.run(rounds, [](std::string_view bytes) {
    const Stored value = from_bytes(fuzz::sealed(bytes));
    const std::string again = to_bytes(value);
    BOOST_REQUIRE(to_bytes(from_bytes(again)) == again);
    const auto* language = std::get_if<RuleLanguage>(&value);
    if (language && language->layered()) BOOST_REQUIRE_NO_THROW(require_walkable(*language, 3));
  });
  BOOST_TEST(accepted > rounds / 200);
}

BOOST_AUTO_TEST_SUITE_END()
