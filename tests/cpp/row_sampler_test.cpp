#include "weights/row_sampler.hpp"

#include <algorithm>
#include <boost/test/unit_test.hpp>
#include <cmath>

#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/parallel.hpp"
#include "randlang/numeric/random.hpp"
#include "statistics.hpp"
#include "weights/node_keys.hpp"
#include "weights/random_rows.hpp"
#include "weights/stored_rows.hpp"

using namespace randlang;

namespace {

// Draws from three heads in turn, and holds the counts against the written-out rows.
void check_fit(const Rows& rows, const RowSampler& sampler, std::size_t draws = 60'000) {
  const std::size_t K = rows.width();
  const Symbol tested = std::min<Symbol>(3, rows.heads());
  std::vector<Symbol> heads(draws + kSlack), out(2 * draws + kSlack);
  std::vector<std::uint64_t> keys(heads.size());
  for (std::size_t i = 0; i < draws; ++i) {
    heads[i] = rows.heads() - 1 - i % tested;
    keys[i] = derive(K, i);
  }
  RANDLANG_DISPATCH(draw_rows_kernel)(sampler, heads.data(), keys.data(), draws, out.data());
  std::vector<double> counts(tested * K), expected(counts.size());
  for (std::size_t i = 0; i < draws; ++i) {
    ++counts.at(i % tested * K + (sampler.pairs ? out[2 * i] * rows.rights() + out[2 * i + 1] : out[i]));
  }
  for (Symbol h = 0; h < tested; ++h) {
    const std::span row(&expected[h * K], K);
    rows.write_row(heads[h], row);
    const double log_sum = log_sum_exp(row);
    for (double& value : row) value = std::exp(value - log_sum) * draws / tested;
  }
  BOOST_CHECK_LT(misfit(counts, expected), 4.5);
  // In order of weight and in coarse bins, a small tilt of the weights shows.
  std::vector<std::size_t> order(counts.size());
  for (std::size_t i = 0; i < order.size(); ++i) order[i] = i;
  std::ranges::sort(order, {}, [&](std::size_t i) { return expected[i]; });
  std::vector<double> binned(21), due(21);
  double passed = 0;
  for (const std::size_t i : order) {
    const auto bin = static_cast<std::size_t>(20 * passed / draws);
    binned[bin] += counts[i];
    due[bin] += expected[i];
    passed += expected[i];
  }
  BOOST_CHECK_LT(misfit(binned, due), 4.5);
}

void check_every_method(Symbol heads, Symbol lefts, bool pairs) {
  for (const double x : {0.002, 0.06, 0.3, 20.0}) {
    BOOST_TEST_CONTEXT("lefts " << lefts << ", x " << x) {
      const RandomRows rows(7, heads, lefts, pairs, x);
      check_fit(rows, row_sampler(rows, pairs));
      check_fit(rows, {heaviest_rows(rows, 1), pairs});
      check_fit(rows, {bounded_rows(rows), pairs});
    }
  }
}

// The draws of random heads, in runs of uneven lengths, against those of the kernel that defines them.
template <class Method, class Kernel>
void check_screen(const RandomRows& rows, const RowSampler& sampler, Kernel exact, std::size_t draws) {
  const std::size_t each = sampler.pairs ? 2 : 1;
  std::vector<Symbol> heads(draws + kSlack), screened(2 * draws + kSlack), due(screened.size());
  std::vector<std::uint64_t> keys(heads.size());
  Stream random(rows.width());
  for (std::size_t i = 0; i < draws; ++i) {
    heads[i] = static_cast<Symbol>(random.below(rows.heads()));
    keys[i] = random();
  }
  exact(std::get<Method>(sampler.method), heads.data(), keys.data(), draws, due.data());
  for (std::size_t done = 0, run = 1; done < draws; done += run, run = 3 * run + 1) {
    RANDLANG_DISPATCH(draw_rows_kernel)(sampler, &heads[done], &keys[done], std::min(run, draws - done),
                                        &screened[each * done]);
  }
  BOOST_CHECK(std::equal(due.begin(), due.begin() + each * draws, screened.begin()));
}

}  // namespace

BOOST_AUTO_TEST_SUITE(row_sampling)

BOOST_AUTO_TEST_CASE(rules_fit_their_rows) {
  for (const Symbol N : {2, 3, 10, 100}) check_every_method(N, N, true);
}

BOOST_AUTO_TEST_CASE(words_fit_their_rows) {
  for (const Symbol T : {2, 27, 128, 300}) check_every_method(5, T, false);
}

BOOST_AUTO_TEST_CASE(rows_too_hot_for_their_own_edges_fit) {
  const RandomRows rows(7, 1'000'000'000, 200'000, false, 12.0);
  BOOST_REQUIRE_EQUAL(bounded_rows(rows).own_blocks, 0);
  check_fit(rows, row_sampler(rows, false), 300'000);
}

BOOST_AUTO_TEST_CASE(screens_change_no_draw) {
  for (const double x : {0.0003, 0.02, 0.3, 3.0, 1e5}) {
    for (const auto& [lefts, pairs] :
         {std::pair{90U, true}, {1001U, false}, {1024U, false}, {777'777U, true}, {1'000'000'000U, true}}) {
      BOOST_TEST_CONTEXT("lefts " << lefts << ", x " << x) {
        const RandomRows rows(11, pairs ? lefts : 60, lefts, pairs, x);
        check_screen<BoundedRows>(rows, {bounded_rows(rows), pairs}, RANDLANG_DISPATCH(draw_bounded_kernel),
                                  6000);
        if (rows.heads() > 100) continue;
        check_screen<HeaviestRows>(rows, {heaviest_rows(rows, 2), pairs},
                                   RANDLANG_DISPATCH(draw_heaviest_kernel), 6000);
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(the_table_of_ranks_changes_no_draw) {
  for (const bool pairs : {true, false}) {
    const RandomRows rows(5, 7, pairs ? 70 : 5000, pairs, 0.3);
    const RowSampler sampler{heaviest_rows(rows, 3), pairs};
    RankTable& table = *std::get<HeaviestRows>(sampler.method).ranks;
    BOOST_REQUIRE_LT(table.ranks(), rows.width());
    table.count_misses(10);
    BOOST_CHECK(table.outcomes() == nullptr);
    // The table appears while the threads draw.
    parallel_for(3, 3, [&](std::size_t task, int /*worker*/) {
      std::vector<Symbol> heads(5000 + kSlack), out(2 * heads.size());
      std::vector<std::uint64_t> keys(heads.size());
      std::ranges::generate(keys, Stream(task));
      for (int run = 0; run < 2; ++run) {
        RANDLANG_DISPATCH(draw_rows_kernel)(sampler, heads.data(), keys.data(), 5000, out.data());
        table.count_misses(rows.width());
      }
    });
    BOOST_REQUIRE(table.outcomes() != nullptr);
    check_screen<HeaviestRows>(rows, sampler, RANDLANG_DISPATCH(draw_heaviest_kernel), 20'000);
  }
}

BOOST_AUTO_TEST_CASE(ties_are_settled_by_the_rest_of_the_threshold) {
  // With 2^17 slots a threshold has 15 bits, so only a tie can draw a column that keeps 2^−16 of its slot.
  constexpr Symbol kWidth = 1 << 17;
  Buffer<double> weights(kWidth, std::log(1 + (1 - 0x1p-16) / (kWidth - 1)));
  weights[0] = std::log(0x1p-16);
  const RowSampler sampler = row_sampler(StoredRows(1, kWidth, 1, weights), false);
  constexpr std::size_t kDraws = 10'000;
  std::vector<Symbol> heads(kDraws + kSlack), out(heads.size());
  std::vector<std::uint64_t> keys(heads.size());
  for (std::size_t i = 0; i < kDraws; ++i) keys[i] = derive(1, i) << 32;
  RANDLANG_DISPATCH(draw_rows_kernel)(sampler, heads.data(), keys.data(), kDraws, out.data());
  BOOST_CHECK_SMALL(std::count(out.begin(), out.begin() + kDraws, 0U) - kDraws / 2.0, 4.5 * 50);
}

BOOST_AUTO_TEST_CASE(edges_stay_within_their_bounds) {
  for (const Symbol N : {12, 1000, 1'000'000'000}) {
    const RandomRows rows(3, N, N, true, 1.0);
    const BoundedRows bounded = bounded_rows(rows);
    const Buffer<Edge> edges = rows.edges(0, std::min<Symbol>(N, 1000));
    std::size_t outside = 0;
    for (std::size_t i = 0; i < edges.size(); ++i) {
      const std::size_t j = i % (rows.law().blocks + 1);
      outside += edges[i].above < bounded.least[j] || edges[i].above > bounded.most[j];
    }
    BOOST_CHECK_EQUAL(outside, 0U);
  }
}

BOOST_AUTO_TEST_SUITE_END()
