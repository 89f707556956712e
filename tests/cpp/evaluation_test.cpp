#include "randlang/inference/evaluation.hpp"

#include <boost/test/unit_test.hpp>
#include <cmath>

#include "randlang/language/overlap.hpp"

namespace randlang::inference {

BOOST_AUTO_TEST_SUITE(evaluation)

BOOST_AUTO_TEST_CASE(losses_stay_inside_their_rows_on_any_thread) {
  constexpr std::size_t kRows = 20000, kWidth = 3;
  std::vector<double> logits;
  std::vector<std::int64_t> targets;
  for (std::size_t i = 0; i < kRows * kWidth; ++i) {
    logits.insert(logits.end(), {0, std::log(3.0)});
    targets.push_back(i % kWidth == 2 && i % 2 == 0 ? -100 : static_cast<std::int64_t>(i % kWidth % 2));
  }
  const ModelLosses losses = model_losses(logits, 2, targets, kWidth, 3);
  const PositionMeans own = position_means(losses.own, kWidth, Scatter::windows, 1);
  BOOST_TEST(std::abs(own.value[0] - std::log(4.0)) < 1e-9);
  BOOST_TEST(std::abs(own.value[1] - std::log(4.0 / 3)) < 1e-9);
  BOOST_TEST(own.count[2] == std::int64_t{kRows / 2});
  BOOST_TEST(position_means(losses.previous, kWidth, Scatter::averaged, 1).count[0] == 0);
  BOOST_TEST(position_means(losses.next, kWidth, Scatter::sentences, 1).count[2] == 0);
}

BOOST_AUTO_TEST_CASE(overlap_counts_repeats_and_empty_sentences) {
  const std::vector<Symbol> first{1, 2, 1, 2, 3}, second{1, 2, 3, 1, 2};
  const std::vector<std::int64_t> first_offsets{0, 2, 4, 5, 5}, second_offsets{0, 0, 3, 5};
  const CorpusOverlap found = corpus_overlap({first, first_offsets}, {second, second_offsets});
  BOOST_TEST(found.shared == 2);
  BOOST_TEST((found.shared_sentences == CorpusOverlap::Pair{3, 2}));
  BOOST_TEST((found.distinct == CorpusOverlap::Pair{3, 3}));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace randlang::inference
