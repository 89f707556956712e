// Times sampling through C++ alone: bench_sampling_core N x T depth tokens (T = 0: no word layer; depth = 0:
// Bernoulli trees).
#include <algorithm>
#include <chrono>
#include <iostream>
#include <string>

#include "randlang/language/language.hpp"

int main(int count, char** arguments) try {
  using namespace randlang;
  if (count != 6) throw std::invalid_argument("give N x T depth tokens");
  const auto whole = [&](int i) { return static_cast<std::int64_t>(std::stod(arguments[i])); };
  const double x = std::stod(arguments[2]);
  const TreeLaw trees = whole(4) ? TreeLaw(Balanced{whole(4)}) : Bernoulli{};
  const Language language(Grammar::random({whole(1), x, whole(3), x}), trees, UniformRoot{});
  double best = 1e300;
  for (int repeat = 0; repeat < 5; ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    const Corpus corpus = sample(language, {.tokens = whole(5), .threads = 1});
    const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
    best = std::min(best, time.count() / corpus.token_count());
  }
  std::cout << best << " ns a token\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
