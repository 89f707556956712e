#include "randlang/inference/bounds.hpp"

#include <boost/test/unit_test.hpp>

#include "inference/bounds/vector_sum.hpp"

namespace randlang::inference {

BOOST_AUTO_TEST_CASE(bounds_hold_the_chart_on_any_threads) {
  const Grammar grammar = Grammar::random({20, 0.02, 200, 0.05, 1});
  for (const TreeLaw& trees : {TreeLaw(FixedLength{7}), TreeLaw(Balanced{3})}) {
    const Language language(grammar, trees);
    const Corpus corpus = sample(language, {.sentences = 12});
    const SentenceScorer scorer(language);
    const Bounds bounds = scorer.log_prob_bounds(corpus, 2);
    const Buffer<double> chart = scorer.chart().log_prob(corpus);
    BOOST_TEST((bounds.lower == scorer.log_prob_bounds(corpus, 1).lower));
    for (std::size_t i = 0; i < chart.size(); ++i) {
      constexpr double kChartRounding = 8e-5;  // 1e-5 a word
      BOOST_TEST(bounds.lower[i] <= chart[i] + kChartRounding);
      BOOST_TEST(bounds.upper[i] >= chart[i] - kChartRounding);
      BOOST_TEST(bounds.upper[i] - bounds.lower[i] < 0.01);
    }
  }
}

BOOST_AUTO_TEST_CASE(prefix_bounds_hold_the_chart_on_any_threads) {
  const Grammar grammar = Grammar::random({13, 0.02, 40, 0.05, 1});
  for (const TreeLaw& trees : {TreeLaw(Bernoulli(0.7)), TreeLaw(Balanced{2}), TreeLaw(Balanced{0})}) {
    const Language language(grammar, trees);
    const Corpus corpus = sample(language, {.sentences = 12});
    std::vector<std::int32_t> rows;
    for (std::size_t i = 0; i < corpus.sentences(); ++i) {
      for (const Symbol word : corpus.sentence(i)) rows.push_back(static_cast<std::int32_t>(word));
      rows.push_back(40);
    }
    rows.resize(21);
    const SentenceScorer scorer(language);
    const auto holds = [](const Scores& scores, const Scores& chart) {
      for (std::size_t i = 0; i < chart.value.size(); ++i) {
        BOOST_TEST(scores.lower[i] <= chart.value[i] + 2e-5);
        BOOST_TEST(scores.upper[i] >= chart.value[i] - 2e-5);
        BOOST_TEST(scores.width(i) < 0.1);
      }
    };
    holds(scorer.token_log_probs(corpus, 2, Route::bounds), scorer.token_log_probs(corpus));
    holds(scorer.window_log_probs(rows, 7, 2, Route::bounds), scorer.window_log_probs(rows, 7));
    holds(scorer.window_totals(rows, 7, 2, Route::bounds), scorer.window_totals(rows, 7));
    BOOST_TEST((scorer.next_token(corpus, false, 1, 2, Route::bounds).tokens ==
                scorer.next_token(corpus, false, 1).tokens));
  }
}

BOOST_AUTO_TEST_CASE(a_look_up_finds_every_unlisted_rule_that_is_heavy_enough) {
  constexpr Symbol N = 300, kAny = bounds::Line::kAny;
  const bounds::Survey survey(Grammar::random({N, 0.04, 5000, 0.1, 1}));
  const bounds::Index index(survey, 2);
  bounds::Steps steps(nullptr, N, 0);
  const auto check = [&](const bounds::Layer& layer, const bounds::ReadRows& rows, bounds::Line line) {
    const double least = 1e-4 * layer.cut();
    std::vector<Symbol> wanted, found;
    for (Symbol any = 0; any < N; ++any) {
      const Symbol head = line.head == kAny ? any : line.head, right = line.head == kAny ? line.right : any;
      double X = 0;
      layer.rows().log_weights({&head, 1}, {&line.left, 1}, {&right, 1}, {&X, 1});
      const double log = rows.norms[head].log_high(X);
      if (log < layer.log_cut() && log >= std::log(least)) wanted.push_back(any);
    }
    for (const auto one : rows.unlisted_on(layer, line, least, steps)) found.push_back(one.symbol);
    BOOST_TEST(!wanted.empty());
    BOOST_TEST(found == wanted);
  };
  for (const Symbol symbol : {0U, 171U, N - 1}) {
    check(survey.rules, index.rule_rows, {kAny, symbol, 7});
    check(survey.rules, index.rule_rows, {symbol, 7, kAny});
    if (survey.words) check(*survey.words, index.word_rows, {kAny, 16 * symbol, 0});
  }
}

BOOST_AUTO_TEST_CASE(a_closure_holds_the_sum_over_all_paths_in_floats_and_in_doubles) {
  using Way = bounds::Closure::Way;
  constexpr Symbol N = 150;
  constexpr double q = 0.45;
  const bounds::Marginals marginals(bounds::Survey(Grammar::random({N, 0.005, 0, 0, 1})), 2);
  for (const auto& [way, most_in_doubles] : {std::pair(Way::down, N), {Way::down, 0}, {Way::up, 0}}) {
    const bounds::Closure closure(marginals, marginals.lefts, q, way, 2, most_in_doubles);
    for (const Symbol a : {0U, 127U, N - 1}) {
      std::vector<double> sum(N), now(N);
      now[a] = 1;
      for (int length = 1; length <= 60; ++length) {
        std::vector<double> next(N);
        for (Symbol b = 0; b < N; ++b) {
          for (const auto [to, weight] : marginals.lefts[b]) next[to] += q * now[b] * weight;
        }
        now = std::move(next);
        std::ranges::transform(sum, now, sum.begin(), std::plus());
      }
      for (Symbol b = 0; b < N; ++b) {
        const double entry = way == Way::down ? closure.row(a)[b] : closure.row(b)[a];
        BOOST_TEST(std::abs(entry - sum[b]) <= (closure.up - 1) * sum[b] + 1e-15);
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(awaiting_a_word_narrows_the_bounds_on_its_head_and_keeps_them_all_true) {
  constexpr Symbol N = 64, kChild = 5, kHead = 9;
  constexpr double q = 0.4;
  const bounds::Survey survey(Grammar::random({N, 0.1, 0, 0, 1}));
  const bounds::Index index(survey, 1);
  const bounds::Marginals marginals(survey, 1);
  const bounds::Closure closure(marginals, marginals.lefts, q, bounds::Closure::Way::down, 1);

  // Every head has the weight 1 / N, and the left child 1.
  const Buffer<double> X = survey.grammar.rules().written_out();
  std::vector<double> lefts(std::size_t{N} * N), rights(N);
  for (std::size_t a = 0; a < N; ++a) {
    const auto row = std::span(X).subspan(a * N * N, std::size_t{N} * N);
    const double log_sum = summarise(row).log_sum;
    for (std::size_t i = 0; i < row.size(); ++i) {
      lefts[a * N + i / N] += std::exp(row[i] - log_sum);
      if (i / N == kChild) rights[i % N] += std::exp(row[i] - log_sum) / N;
    }
  }
  std::vector<double> exact = rights;
  for (int length = 0; length < 50; ++length) {
    std::vector<double> next = rights;
    for (std::size_t i = 0; i < lefts.size(); ++i) next[i % N] += q * exact[i / N] * lefts[i];
    exact = std::move(next);
  }

  const std::vector<double> even(N, 1.0 / N);
  const bounds::Entry entry{1, 1, kChild, {}};
  const bounds::Index::Head head{kHead, 1};
  const auto width = [&](bool awaits) {
    bounds::Steps steps(nullptr, N, 0);
    bounds::VectorSum sum(index);
    sum.start(true, steps, 1e9);
    sum.refine(0);
    sum.open(std::log2(survey.rules.cut()) - 13);  // No one head is worth a look.
    if (awaits) sum.await(closure, {&head, 1});
    sum.add_rights(bounds::Vector::of(even, even, 0, 0), {1, 0, 0, 0, 1}, {&entry, 1});
    const bounds::Vector found = sum.close(closure);
    for (Symbol c = 0; c < N; ++c) {
      BOOST_TEST(std::ldexp(found.values[c].low, found.power) <= exact[c]);
      BOOST_TEST(std::ldexp(found.values[c].high, found.power) >= exact[c]);
    }
    return std::ldexp(found.values[kHead].high - found.values[kHead].low, found.power);
  };
  BOOST_TEST(width(true) < width(false) / 4);
}

}  // namespace randlang::inference
