#include "randlang/measure/measure.hpp"

#include <boost/test/unit_test.hpp>
#include <cmath>
#include <map>

#include "measure/pair_counts.hpp"
#include "randlang/measure/blocks.hpp"
#include "randlang/measure/exact.hpp"
#include "randlang/measure/tally.hpp"
#include "randlang/numeric/random.hpp"

using namespace randlang;

namespace {

Selection everything() {
  return {.groups = {"rules", "words", "entropy", "energy", "overlap", "symbols", "information", "blocks"}};
}

std::vector<Symbol> random_words(std::size_t size, Symbol bound) {
  Stream random(seed_key(1));
  std::vector<Symbol> words(size);
  for (Symbol& word : words) word = random.below(1 + random.below(bound));
  return words;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(measurements)

BOOST_AUTO_TEST_CASE(a_table_and_a_hash_map_count_like_a_tree_map) {
  const auto words = random_words(5000, 900);
  Tally table({900, 1, 1}, 5000), hashed;
  std::map<Symbol, std::uint64_t> expected;
  for (Tally* tally : {&table, &hashed}) {
    tally->add(std::span(words).first(1234));
    tally->add(std::span(words).subspan(1234));
    expected.clear();
    for (std::size_t i = 0; i < words.size(); ++i) {
      ++expected[words[i]];
      BOOST_REQUIRE_EQUAL(tally->distinct_after(i + 1), expected.size());
    }
    for (std::size_t id = 0; id < tally->distinct(); ++id) {
      BOOST_REQUIRE_EQUAL(tally->counts()[id], expected[tally->items()[id].head]);
    }
  }
  BOOST_CHECK_THROW(table.add(std::vector<Symbol>{900}), std::invalid_argument);
}

BOOST_AUTO_TEST_CASE(blocks_run_on_across_parts) {
  const auto words = random_words(3000, 4);
  BlockCounts whole(4, 4, 3000), parts(4);
  whole.add_sentences(words, std::vector<std::size_t>{words.size()});
  for (std::size_t start = 0, size = 0; start < words.size(); start += size++) {
    parts.add(std::span(words).subspan(start, std::min(size, words.size() - start)));
  }
  for (int k = 1; k <= 4; ++k) {
    BOOST_CHECK_EQUAL(parts.blocks(k).total(), words.size() - k + 1);
    BOOST_CHECK(std::ranges::equal(parts.blocks(k).counts(), whole.blocks(k).counts()));
  }
}

BOOST_AUTO_TEST_CASE(threads_change_nothing) {
  const Language language(Grammar::random({.N = 100'000, .x = 0.05, .T = 70'000, .y = 0.1}));
  Selection selection = everything();
  selection.groups.insert({"learning", "heat"});
  selection.rows = 100;
  const auto one = measure(language, {.tokens = 10'000, .threads = 1}, selection);
  const auto three = measure(language, {.tokens = 10'000, .threads = 3}, selection);
  for (const auto& [name, value] : one.numbers) {
    BOOST_CHECK_MESSAGE(value == three.numbers.at(name) || std::isnan(value), name);
  }
  for (const auto& [name, curve] : one.curves) BOOST_CHECK(curve.y == three.curves.at(name).y);
}

BOOST_AUTO_TEST_CASE(sampled_values_agree_with_exact_ones) {
  for (const Measure kind : {Measure::local, Measure::global}) {
    const Symbol N = kind == Measure::local ? 42 : 6;
    const Language language(Grammar::random({.N = N, .x = 0.2, .T = 9, .y = 0.3}), Balanced{3}, Symbol{0},
                            kind);
    const auto truth = exact(RuleShares(language, 3), everything(), 1e4, 3).numbers;
    const auto found = measure(language, {.tokens = 10'000, .threads = 3}).numbers;
    for (const std::string name : {"hidden_entropy", "surface_entropy", "energy"}) {
      BOOST_CHECK_SMALL(found.at(name) - truth.at(name), 4 * found.at(name + "_error") + 1e-9);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_symbol_that_goes_round_a_ring_is_never_forgotten) {
  constexpr std::size_t N = 7;
  Buffer<double> X(N * N * N, -HUGE_VAL);
  for (std::size_t a = 0; a < N; ++a) X[a * N * N + (a + 1) % N * (N + 1)] = 0;
  const Language language(Grammar::from_log_weights(N, X), Balanced{4}, UniformRoot{});
  const auto found =
      exact(RuleShares(language), {.groups = {"mixing", "stationary", "correlations", "heat"}});
  BOOST_CHECK_SMALL(found.numbers.at("spectral_gap"), 1e-12);
  BOOST_CHECK_SMALL(found.numbers.at("stationary_spread"), 1e-12);
  BOOST_CHECK_SMALL(found.numbers.at("specific_heat"), 1e-12);
  for (const char* name : {"tree_information", "cousin_information"}) {
    BOOST_REQUIRE_EQUAL(found.curves.at(name).y.size(), 4);
    BOOST_CHECK_CLOSE(found.curves.at(name).y.back(), std::log(N), 1e-9);
  }
}

// With 2^31 words, a slot has one bit for its count.
BOOST_AUTO_TEST_CASE(pairs_are_counted_as_a_tally_counts_them) {
  for (const Symbol words : {Symbol{30}, Symbol{5000}, Symbol{1} << 31}) {
    Stream random(words);
    std::vector<Symbol> drawn(6000);
    for (Symbol& word : drawn) word = words - 1 - random.below(random.below(2) == 0 ? 3 : words);
    const std::span<const Symbol> earlier(drawn.data(), 3000), later(drawn.data() + 3000, 3000);
    PairCounts pairs(words, 100);
    Tally tally;
    pairs.add(earlier, later);
    tally.add_pairs(earlier, later);
    const Curve found = pairs.spectrum(), wanted = spectrum(tally.counts());
    BOOST_TEST((found.x == wanted.x && found.y == wanted.y));
  }
}

BOOST_AUTO_TEST_SUITE_END()
