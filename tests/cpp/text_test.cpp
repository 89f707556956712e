#include <algorithm>
#include <boost/test/unit_test.hpp>
#include <cmath>
#include <iterator>
#include <map>
#include <sstream>

#include "fuzz.hpp"
#include "randlang/language/language.hpp"
#include "randlang/language/rule_language.hpp"
#include "randlang/rules/for_parsing.hpp"
#include "randlang/text/scanner.hpp"
#include "randlang/text/temperatures.hpp"
#include "randlang/text/treebank_parsing.hpp"

using namespace randlang;

namespace {

std::string commas_as_spaces(std::string_view runs) {
  std::string lines(runs);
  std::ranges::replace(lines, ',', ' ');
  return lines;
}

/// The rules of a binary corpus must link up: each child in pre-order is the symbol that its parent names.
bool derivations_link_up(const Corpus& corpus) {
  std::vector<Symbol> due;
  std::size_t rule = 0, leaf = 0, trees = 0;
  for (const std::uint8_t branches : corpus.shapes) {
    const Symbol symbol = branches != 0 ? corpus.rules[rule].head : corpus.hidden[leaf++];
    if (symbol >= corpus.symbols || (!due.empty() && due.back() != symbol)) return false;
    if (due.empty()) {
      ++trees;
    } else {
      due.pop_back();
    }
    if (branches == 0) continue;
    due.insert(due.end(), {corpus.rules[rule].right, corpus.rules[rule].left});
    ++rule;
  }
  return due.empty() && trees == corpus.sentences() && rule == corpus.rules.size() &&
         leaf == corpus.token_count();
}

}  // namespace

BOOST_AUTO_TEST_SUITE(text)

BOOST_AUTO_TEST_CASE(names_of_every_length_are_told_apart) {
  Stream random(1);
  NameTable table;
  std::map<std::string, Symbol> expected;
  for (int i = 0; i < 20000; ++i) {
    std::string name(random.below(15), '\0');
    for (char& c : name) c = "\0\xff"[random.below(2)];
    const Symbol number = expected.try_emplace(name, expected.size()).first->second;
    BOOST_REQUIRE(table.number(name) == number);
    BOOST_REQUIRE(table[number] == name);
  }
}

BOOST_AUTO_TEST_CASE(the_scanner_agrees_with_a_stream_however_the_text_is_cut) {
  Stream random(2);
  std::string text;
  for (int i = 0; i < 60000; ++i) text += "aabc,,a \n\tab"[random.below(12)];
  std::istringstream stream(commas_as_spaces(text));
  const std::vector<std::string> expected(std::istream_iterator<std::string>(stream), {});
  for (const std::uint64_t longest : {3, 64, 200, 100000}) {
    Scanner scanner("text", TextUnit::tokens, commas_as_spaces, 0);
    std::vector<std::string> found;
    const auto keep = [&](std::span<const Symbol> tokens) {
      for (const Symbol token : tokens) found.emplace_back(scanner.words()[token]);
    };
    for (std::size_t at = 0, size = 0; at < text.size(); at += size) {
      size = random.below(longest + 1);
      keep(scanner.feed(std::string_view(text).substr(at, size)));
    }
    keep(scanner.finish());
    BOOST_TEST((found == expected));
  }
}

BOOST_AUTO_TEST_CASE(damaged_brackets_are_refused_or_give_whole_trees) {
  const fuzz::Mutator mutator(
      {"(S (N bolt) (P (-LRB- -LRB-) (N steel) (SYM :\\))))\r\n",
       "# note\n( (S (NP-SBJ (-NONE- *)) (VP if (V hoot) a b)) (ID demo,2))(S (N mice))"},
      {"(", ")", "\\", " ", "\r", "(A ", "(A b)", "( ", "-NONE-", "(ID x)", "\xEF\xBB\xBF", "-", "<S>", "##",
       "*"});
  const std::size_t rounds = fuzz::rounds(5000);
  const std::size_t accepted = mutator.run(rounds, [](std::string_view text) {
    Treebank bank(text.size() % 2 == 0);
    bank.read(text, "trees", text.size() % 3 == 0);
    BOOST_REQUIRE(Treebank(bank.labels().all(), bank.words().all(), bank.nodes(), {}).trees() ==
                  bank.trees());
    const Corpus corpus = bank.binarised().corpus;
    BOOST_REQUIRE(derivations_link_up(corpus));
    BOOST_REQUIRE(corpus.sentences() == bank.trees() && corpus.token_count() == bank.leaves());
    std::uint64_t uses = 0;
    for (const TreeRule& rule : bank.rules()) uses += rule.count;
    BOOST_REQUIRE(uses == bank.nodes().size() - bank.leaves());
    bank.grammar();
  });
  BOOST_TEST((accepted > rounds / 20 && accepted < rounds));
}

BOOST_AUTO_TEST_CASE(damaged_trees_match_themselves_and_give_a_parser) {
  const fuzz::Mutator mutator(
      {"(ROOT (S (NP (D the) (N owl)) (VP (V hoots) (PRT (RP on))) (. .)))\n(NP (N owl) and (N mice))",
       "( (S (NP-SBJ (-NONE- *T*-1)) (A^B (@C (%D x) y) z)) (ID demo,2))(START (N \\())"},
      {"(", ")", "\\", " ", "(A ", "(A b)", "(, ,)", "(TOP ", "^", "@", "%", "%40", "<unknown:", "START"});
  const std::size_t rounds = fuzz::rounds(1000);
  const std::size_t accepted = mutator.run(rounds, [](std::string_view text) {
    Treebank bank(text.size() % 2 == 0);
    bank.read(text, "trees", text.size() % 3 == 0);
    BOOST_REQUIRE(bracketed_trees(bank).size() == bank.trees());
    for (const BracketCounts& counts : parseval(bank, bank, std::vector(bank.trees(), true))) {
      BOOST_REQUIRE(counts.labelled == counts.gold && counts.proposed == counts.gold);
      BOOST_REQUIRE(counts.right_tags == counts.tagged);
    }
    const std::vector<std::vector<std::string>> classes(bank.words().size(), {"<unknown: lower>"});
    const RuleLanguage parser(parsing_grammar(bank, classes));
    BOOST_REQUIRE(is_for_parsing(parser.list()));
  });
  BOOST_TEST((accepted > rounds / 20 && accepted < rounds));
}

BOOST_AUTO_TEST_CASE(a_temperature_does_not_depend_on_threads) {
  const Language language(Grammar::random({.N = 10, .x = 0.05, .seed = 3}));
  const Corpus corpus = sample(language, {.sentences = 30, .derivations = true});
  const Temperature one = estimate_x(corpus, 10, 1), three = estimate_x(corpus, 10, 3);
  BOOST_TEST((one.value > one.low && one.value < one.high));
  BOOST_TEST((one.value == three.value && one.low == three.low && one.high == three.high));
}

BOOST_AUTO_TEST_SUITE_END()
