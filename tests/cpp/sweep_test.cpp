#include "randlang/measure/sweep.hpp"

#include <boost/test/unit_test.hpp>
#include <map>

#include "randlang/language/rule_language.hpp"
#include "randlang/measure/averages.hpp"
#include "randlang/rules/hierarchy.hpp"

using namespace randlang;

namespace {

Language language_of(std::uint64_t seed) {
  return Language(Grammar::random({.N = 6, .x = 0.1, .seed = seed}));
}

Job job_of(std::uint64_t tokens) {
  return {language_of(3), {.tokens = tokens, .seed = 3}, {}, Method::sampled, {"heaps"}, {0, 4, 5, 9}};
}

}  // namespace

BOOST_AUTO_TEST_SUITE(sweep)

BOOST_AUTO_TEST_CASE(rows_are_those_of_single_measurements) {
  const std::vector jobs{job_of(0), job_of(300)};
  std::vector<TaskTable> batches;
  run_jobs(jobs, 3, [&](TaskTable batch) { batches.push_back(std::move(batch)); });
  std::size_t rows = 0, failures = 0;
  for (const TaskTable& batch : batches) {
    failures += batch.failures.size();
    for (std::size_t i = 0; i < batch.jobs.size(); ++i, ++rows) {
      const std::uint64_t seed = replica_seed(3, batch.replicas[i]);
      const Measurements alone = measure(language_of(seed), {.tokens = 300, .seed = seed});
      const TaskTable::Curves& heaps = batch.curves.at("heaps");
      BOOST_TEST(batch.jobs[i] == 1U);
      BOOST_TEST(batch.numbers.at("energy")[i] == alone.numbers.at("energy"));
      BOOST_TEST(std::vector(heaps.y.begin() + heaps.ends[i], heaps.y.begin() + heaps.ends[i + 1]) ==
                 alone.curves.at("heaps").y);
    }
  }
  BOOST_TEST(rows == 4U);
  BOOST_TEST(failures == 4U);
}

BOOST_AUTO_TEST_CASE(the_fast_method_agrees_with_exact_values) {
  for (const std::int64_t N : {2, 3, 9, 23}) {
    const Language language(Grammar::random({.N = N, .x = 0.2}), Bernoulli{0.6}, UniformRoot{});
    const Selection selection{.groups = {"rules", "entropy", "energy"}, .branchings = 100'000};
    const std::vector<Job> jobs{{language, {}, selection, Method::fast, {}, {1}},
                                {language, {}, selection, Method::exact, {}, {1}}};
    std::vector<double> entropies;
    run_jobs(jobs, 2, [&](TaskTable batch) {
      for (const double entropy : batch.numbers["hidden_entropy"]) entropies.push_back(entropy);
    });
    BOOST_TEST(std::abs(entropies.at(0) - entropies.at(1)) < 0.02);
  }
}

BOOST_AUTO_TEST_CASE(any_source_can_be_drawn_and_observed) {
  const Draw draw = [](std::uint64_t seed) {
    if (seed == 3) throw std::runtime_error("no such language");
    return Replica{std::make_shared<RuleLanguage>(Hierarchy(4, 2, 3, 2, 4).draw(seed)),
                   [](Measurements& results, int) { results.numbers["own"] = results.numbers["tokens"]; }};
  };
  const std::vector<Job> jobs{{draw, {.sentences = 5, .seed = 3}, {}, Method::sampled, {}, {0, 1, 2}}};
  std::vector<double> own;
  std::size_t failures = 0;
  run_jobs(jobs, 2, [&](TaskTable batch) {
    own.insert(own.end(), batch.numbers["own"].begin(), batch.numbers["own"].end());
    failures += batch.failures.size();
  });
  BOOST_TEST(own == std::vector<double>(2, 45));
  BOOST_TEST(failures == 1U);
}

BOOST_AUTO_TEST_CASE(a_failed_delivery_stops_the_work) {
  const std::vector jobs{job_of(300)};
  BOOST_CHECK_THROW(run_jobs(jobs, 2, [](const TaskTable&) { throw std::runtime_error("full"); }),
                    std::runtime_error);
}

BOOST_AUTO_TEST_SUITE_END()
