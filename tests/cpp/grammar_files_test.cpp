#include <boost/test/unit_test.hpp>
#include <cmath>

#include "fuzz.hpp"
#include "randlang/formats/rlg.hpp"
#include "randlang/formats/rule_text.hpp"
#include "sealed.hpp"

using namespace randlang;
using namespace std::string_literals;

namespace {

std::vector<std::string> texts() {
  return {
      "S -> NP VP [1.0]\nNP -> 'owls' [0.7] | NP 'and' NP [3e-1]\nVP -> \"hoot\" [2] | VP NP 'at' NP [1/3]\n",
      "%start T\nS -> T [0.5] | 'a' [0.5] # note\nT -> S [0.4] | T T [0.1]\n | [0.2] | S S S\r\n",
      "X|<A-.> -> . '' # [1]\n. -> '.'\n'' -> \"''\"\n# -> '#'\n",
      "%escapes\n#%words 'b' 'a'\nA\\x20B → 'a' \\\n ‘b’ | ε | A\\x20B A\\x20B [0.5]\n",
      "A -> B B | 'a' |\nB -> A C | C A [1e-300] | A\nC -> C C [0.5] | [0.5]\n",
  };
}

void require_same(const RuleList& a, const RuleList& b) {
  BOOST_REQUIRE(a.symbol_names() == b.symbol_names() && a.word_names() == b.word_names());
  BOOST_REQUIRE(a.start() == b.start() && a.rules().size() == b.rules().size());
  for (std::size_t r = 0; r < a.rules().size(); ++r) {
    const Production &x = a.rules()[r], &y = b.rules()[r];
    BOOST_REQUIRE(x.head == y.head && x.body == y.body);
    BOOST_REQUIRE(x.log_weight == y.log_weight ||
                  std::abs(x.log_weight - y.log_weight) < 1e-13 * (1 - x.log_weight));
  }
}

void require_writable(const RuleList& list) {
  const std::string text = write_rules(list);
  BOOST_TEST_CONTEXT(text) { BOOST_REQUIRE_NO_THROW(require_same(list, read_rules(text, "written"))); }
}

void exercise(const RuleLanguage& language) {
  const NormalForm& form = language.normal_form();
  std::vector<double> sums(form.symbols());
  for (const NormalRule& rule : form.rules()) {
    BOOST_REQUIRE(std::isfinite(rule.log_probability) && std::isfinite(rule.log_best));
    sums[rule.head] += std::exp(rule.log_probability);
  }
  for (const double sum : sums) BOOST_REQUIRE(sum == 0 || std::abs(sum - 1) < 1e-9);
  BOOST_REQUIRE(language.mean_length() >= 0 && language.ending_probability() < 1 + 1e-6);
  if (language.ending_probability() == 1 && language.mean_length() < 100) {
    BOOST_REQUIRE_EQUAL(sample(language, {.sentences = 3, .derivations = true, .threads = 1}).sentences(), 3);
  }
}

}  // namespace

BOOST_AUTO_TEST_SUITE(grammar_files)

BOOST_AUTO_TEST_CASE(mutated_text_is_refused_or_reads_back) {
  const fuzz::Mutator mutator(
      texts(),
      {" ",   "\n",  "->",  "|",   "'",     "\"",   "''",      "[",  "]", "#",   "\\",       "%start ",
       " S ", " A ", " T ", "[0]", "e-999", "e308", "[1e-17]", "|<", "’", "\\x", "\xC2\xA0", "ε"});
  const std::size_t rounds = fuzz::rounds(3000);
  const std::size_t accepted = mutator.run(rounds, [](std::string_view text) {
    const RuleList list = read_rules(text, "mutated");
    BOOST_TEST_CONTEXT(text) {
      require_writable(list);
      list.warnings();
      exercise(RuleLanguage(list));
    }
  });
  BOOST_TEST(accepted > rounds / 10);
  BOOST_TEST(accepted < rounds);
}

BOOST_AUTO_TEST_CASE(any_names_read_back) {
  const std::vector<std::string> pieces{"a",  "'",  "\"", "''", "|", "[", "]", "#", "%",        "\\",  " ",
                                        "\n", "->", "-",  ">",  "<", "ε", "→", "‘", "\xC2\xA0", "\0"s, "x41"};
  Stream random(2);
  const auto name = [&] {
    std::string text;
    for (auto count = 1 + random.below(3); count > 0; --count) text += pieces[random.below(pieces.size())];
    return text;
  };
  for (std::size_t round = 0; round < fuzz::rounds(2000); ++round) {
    RuleListBuilder builder;
    builder.word(name());
    const Item start = builder.symbol(name()), other = builder.symbol(name());
    builder.add(other, {builder.word(name()), start, builder.symbol(name()), other}, -900 * random.uniform());
    builder.add(start, {other, builder.word(name())});
    builder.add(other, {});
    require_writable(builder.build(start));
  }
}

BOOST_AUTO_TEST_CASE(mutated_bytes_are_refused_or_save_again) {
  const Grammar stored = Grammar::from_log_weights(2, {0, 1, 2, 3, 4, 5, 6, 7}, {0, 1, 2, 3});
  std::vector<std::string> samples{
      to_bytes(stored), to_bytes(Language(stored, Balanced{3}, std::vector{0.5, 0.5})),
      to_bytes(Language(stored, FixedLength{4}, UniformRoot{}, Measure::global))};
  for (const std::string& text : texts())
    samples.push_back(to_bytes(RuleLanguage(read_rules(text, "sample"))));
  const fuzz::Mutator mutator(
      samples, {"\0"s, "\1", "\2", "\xFF\xFF\xFF\xFF", "\xF0\x7F", "\xF8\xFF", "\0\0\0\0\0\0\0\0"s});
  const std::size_t rounds = fuzz::rounds(3000);
  const std::size_t accepted = mutator.run(rounds, [&](std::string_view bytes) {
    if (std::ranges::count(samples, bytes) == 0)
      BOOST_REQUIRE_THROW(from_bytes(bytes), std::invalid_argument);
    const Stored value = from_bytes(fuzz::sealed(bytes));
    if (const auto* language = std::get_if<RuleLanguage>(&value)) exercise(*language);
    const std::string again = to_bytes(value);
    BOOST_REQUIRE(to_bytes(from_bytes(again)) == again);
  });
  BOOST_TEST(accepted > rounds / 200);
}

BOOST_AUTO_TEST_SUITE_END()
