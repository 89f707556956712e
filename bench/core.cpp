// Times one job through C++ alone, on one thread, and prints processor seconds. interfaces.py runs it.
//   bench_core JOB N x T length count      (T = 0: no word layer; length = 0: Bernoulli trees)
//   bench_core layered_JOB v m s L count
#include <algorithm>
#include <ctime>
#include <fstream>
#include <functional>
#include <iostream>
#include <limits>
#include <map>
#include <string>

#include "randlang/boltzmann/partition.hpp"
#include "randlang/formats/corpus_text.hpp"
#include "randlang/inference/entropy.hpp"
#include "randlang/inference/scorer.hpp"
#include "randlang/language/labels.hpp"
#include "randlang/measure/measure.hpp"
#include "randlang/rules/hierarchy.hpp"
#include "randlang/theory/row_average.hpp"
#include "randlang/theory/spectrum.hpp"

using namespace randlang;

namespace {

// The best of the runs that fit in a tenth of a second.
double seconds(const std::function<void()>& job) {
  std::clock_t best = std::numeric_limits<std::clock_t>::max();
  for (const auto end = std::clock() + CLOCKS_PER_SEC / 10; std::clock() < end;) {
    const auto start = std::clock();
    job();
    best = std::min(best, std::clock() - start);
  }
  return static_cast<double>(best) / CLOCKS_PER_SEC;
}

double run_layered(const std::string& job, const RuleLanguage& language, std::uint64_t count) {
  const Request request{.sentences = count, .threads = 1};
  if (job == "layered_sample") return seconds([&] { sample(language, request); });
  if (job == "layered_levels") {
    return seconds(
        [&] { levels(sample(language, {.sentences = count, .derivations = true, .threads = 1})); });
  }
  if (job == "layered_distinct") {
    return seconds([&] { sample(language, {.sentences = count, .threads = 1, .distinct = true}); });
  }
  const Corpus corpus = sample(language, request);
  const inference::Scorer scorer(language);
  return seconds([&] { scorer.log_prob(corpus, 1); });
}

double run(const std::string& job, const Ensemble& ensemble, std::int64_t length, std::uint64_t count) {
  const Grammar grammar = Grammar::random(ensemble);
  const Language bernoulli(grammar);
  const TreeLaw trees = length ? TreeLaw(FixedLength{length}) : Bernoulli{};
  const Language language(grammar, trees), global(grammar, trees, Symbol{0}, Measure::global);
  const Request request{.sentences = count, .threads = 1};
  const auto N = static_cast<double>(ensemble.N);
  const theory::Row row = theory::Row::hidden(N, ensemble.x);
  const auto write = [&](bool binary) {
    std::ofstream file("/dev/null");
    const Sink sink = [&](std::string_view chunk) { file << chunk; };
    CorpusStream stream(language, request);
    while (const auto part = stream.next()) {
      binary ? write_binary(*part, true, sink) : write_text(*part, TextFormat::words, {}, sink);
    }
  };
  const std::map<std::string, std::function<void()>> plain = {
      {"log_weights", [&] { grammar.log_weights(1); }},
      {"sample", [&] { sample(language, request); }},
      {"sample_global", [&] { sample(global, request); }},
      {"write_text", [&] { write(false); }},
      {"write_bin", [&] { write(true); }},
      {"measure", [&] { measure(language, request); }},
      {"entropy", [&] { inference::entropy(language, 1000 + 15.0 * count, 0, 1); }},
      {"log_partition", [&] { log_partition(global, count, 15 * count, 1); }},
      {"saddle_point", [&] { SaddlePoint(global, count, 15 * count); }},  // NOLINT(bugprone-unused-raii)
      {"row_average", [&] { theory::row_average(row); }},
      {"spectrum", [&] { theory::spectrum({row, N, 15.0 * count}); }},
  };
  if (plain.contains(job)) return seconds(plain.at(job));

  const Corpus corpus = sample(language, request);
  const inference::Scorer scorer(bernoulli);
  const std::map<std::string, std::function<void()>> scoring = {
      {"log_prob", [&] { scorer.log_prob(corpus, 1); }},
      {"next_token", [&] { scorer.next_token(corpus, false, 1); }},
      {"parse", [&] { scorer.best_parses(corpus, 1); }},
      {"expected_counts", [&] { scorer.expected_counts(corpus, 1); }},
  };
  return seconds(scoring.at(job));
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 7) throw std::invalid_argument("give JOB N x T length count");
  const auto whole = [&](int i) { return static_cast<std::int64_t>(std::stod(arguments[i])); };
  if (std::string(arguments[1]).starts_with("layered")) {
    const RuleLanguage language(Hierarchy(whole(2), whole(3), whole(4), whole(5), whole(2)).draw(0));
    std::cout << run_layered(arguments[1], language, whole(6)) << '\n';
    return 0;
  }
  const double x = std::stod(arguments[3]);
  std::cout << run(arguments[1], {whole(2), x, whole(4), x}, whole(5), whole(6)) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
