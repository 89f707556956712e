// Samples a random language of a million symbols and holds its hidden entropy against the ensemble's,
// then scores a few sentences of a small one.
#include <iostream>
#include <randlang/inference/scorer.hpp>
#include <randlang/language/language.hpp>
#include <randlang/measure/measure.hpp>
#include <randlang/theory/row_average.hpp>

int main() try {
  using namespace randlang;
  const Language large(Grammar::random({.N = 1'000'000, .x = 0.03, .seed = 1}), Balanced{5}, UniformRoot{});
  const auto measured = measure(large, {.tokens = 100'000}).numbers;
  std::cout << "hidden entropy " << measured.at("hidden_entropy") << " ± "
            << measured.at("hidden_entropy_error") << ", ensemble "
            << theory::row_average(theory::Row::hidden(1e6, 0.03)).hidden_entropy << '\n';

  const Language small(Grammar::random({.N = 40, .x = 0.03, .T = 1000, .y = 0.05}), Balanced{3});
  const Corpus corpus = sample(small, {.sentences = 3, .seed = 7});
  for (const double log_prob : inference::Scorer(small).log_prob(corpus))
    std::cout << "log P " << log_prob << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
