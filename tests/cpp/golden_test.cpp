// Users store grammars as seeds. `weights` must never change; `sentences` changes only with kStreamVersion.
#include <bit>
#include <boost/test/unit_test.hpp>

#include "randlang/language/language.hpp"
#include "randlang/measure/sweep.hpp"
#include "randlang/numeric/random.hpp"

using namespace randlang;

namespace {

struct Golden {
  Ensemble ensemble;
  double first_weight;
  std::uint64_t weights, sentences;
};

const Golden kGolden[] = {
    {{2, 0.125, 2, 0.25, 0}, 0x1.94039343302e7p-1, 0x37c26241f0a37a35, 0x5ad8da1e32cefa5d},
    {{3, 0.125, 5, 0.25, 1}, -0x1.5330d845aabdcp+1, 0xf824e8a7321e916d, 0x9e16fc1fe5ad6f25},
    {{40, 0.125, 1000, 0.25, 1}, 0x1.9a3e854daf1dcp+0, 0xaa7ef3d60c6ecb70, 0xd5be9146337e9b6b},
    {{1000, 0.125, 65537, 0.25, ~0ULL}, -0x1.e8993d236e181p+2, 0xfc5eab0cec4b2fe9, 0xd1daea6299979e9d},
    {{1'000'000'000, 0.125, 1'000'000'000, 0.25, 7},
     -0x1.4b49177ae5252p+1,
     0x70465866c1d9a733,
     0xa9705a7e20502a3b},
};

void absorb(std::uint64_t& digest, std::uint64_t value) {
  digest = digest * kGoldenStep + value;
  digest ^= digest >> 32;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(golden)

BOOST_AUTO_TEST_CASE(a_seed_gives_the_same_weights) {
  for (const Golden& golden : kGolden) {
    const Grammar grammar = Grammar::random(golden.ensemble);
    const Symbol N = grammar.symbols();
    std::vector<Symbol> a, b, c, word;
    for (Symbol i = 0; i < 2000; ++i) {
      a.push_back(i % N);
      b.push_back(i * 7919 % N);
      c.push_back(i * i % N);
      word.push_back(i * i * 31 % grammar.words());
    }
    std::vector<double> weights(4000);
    grammar.rules().log_weights(a, b, c, std::span(weights).first(2000));
    grammar.word_rules()->log_weights(a, word, {}, std::span(weights).last(2000));
    std::uint64_t digest = 0;
    for (const double weight : weights) absorb(digest, std::bit_cast<std::uint64_t>(weight));
    BOOST_CHECK_EQUAL(grammar.log_weight(0, 0, 0), golden.first_weight);
    BOOST_CHECK_EQUAL(digest, golden.weights);
  }
}

BOOST_AUTO_TEST_CASE(a_seed_gives_the_same_sentences) {
  static_assert(kStreamVersion == 1);
  for (const Golden& golden : kGolden) {
    const Language language(Grammar::random(golden.ensemble), Bernoulli{}, UniformRoot{});
    const Corpus corpus = sample(language, {.sentences = 200, .seed = 3});
    std::uint64_t digest = 0;
    for (std::size_t i = 0; i < corpus.sentences(); ++i) {
      for (const Symbol token : corpus.sentence(i)) absorb(digest, token);
    }
    BOOST_CHECK_EQUAL(digest, golden.sentences);
  }
}

BOOST_AUTO_TEST_CASE(a_seed_gives_the_same_fast_sweep) {
  std::vector<Job> jobs;
  for (const Root& root : {Root{Symbol{1}}, Root{UniformRoot{}}}) {
    for (const double x : {0.002, 0.1, 4.0}) {
      for (const std::int64_t N : {2, 7, 26}) {
        const Language language(Grammar::random({.N = N, .x = x}), Bernoulli{}, root);
        const Selection selection{.groups = {"rules", "entropy"}, .branchings = x == 0.1 ? 300 : 6000};
        jobs.push_back({language, {}, selection, Method::fast, {}, {0, 1, 2, 3, 4, 5, 6, 7, 8}});
      }
    }
  }
  // One thread takes all the jobs of a grammar's seed in turn, and three take them in pieces.
  for (const int threads : {1, 3}) {
    std::uint64_t digest = 0;
    run_jobs(jobs, threads, [&](TaskTable batch) {
      for (const char* name : {"distinct_rules", "hidden_entropy"}) {
        for (const double value : batch.numbers[name]) digest += mix(std::bit_cast<std::uint64_t>(value));
      }
    });
    BOOST_CHECK_EQUAL(digest, 0x075373c13358938cU);
  }
}

BOOST_AUTO_TEST_SUITE_END()
