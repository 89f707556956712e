// The law of a hidden symbol deep in a tree: the stationary law of the chain from a parent to its child.
//
// A cold chain nearly falls apart, and a linear solve would lose the small flows that decide between its
// parts. Grassmann, Taksar and Heyman's elimination subtracts nothing, and here it works on logs.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "measure/observable.hpp"
#include "measure/symbol_chain.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang {
namespace {

/// The chain as it is seen on fewer and fewer symbols, until one is left of each set that it cannot leave.
class Elimination {
 public:
  explicit Elimination(const Language& language)
      : N_(language.symbols()), logs_(log_step_matrix(language.grammar().rules())), kept_(N_) {
    for (const double chance : language.root_probabilities()) logs_.push_back(std::log(chance));
    std::iota(kept_.begin(), kept_.end(), 0);
    for (std::size_t symbol = N_; symbol-- > 0;) remove(symbol);
  }

  /// The laws of those sets, each weighed by the chance of reaching it from the root.
  Law stationary_law() {
    Law law(N_);
    std::vector<double> visits(N_), inflows(N_);
    for (const std::size_t last : kept_) {
      poll_interrupt();
      std::ranges::fill(visits, -kInfinity);
      visits[last] = 0;
      for (const std::size_t symbol : removed_) {
        for (std::size_t a = 0; a < N_; ++a) inflows[a] = visits[a] + at(a, symbol);
        visits[symbol] = log_sum_exp(inflows);
      }
      const double scale = at(N_, last) - log_sum_exp(visits);
      for (std::size_t a = 0; a < N_; ++a) law[a] += std::exp(visits[a] + scale);
    }
    return law;
  }

 private:
  /// The log chance of a step. Row N is the root's law.
  double& at(std::size_t from, std::size_t to) { return logs_[from * N_ + to]; }

  /// Its column is left with the mean numbers of visits to it, between two steps among the others.
  void remove(std::size_t symbol) {
    poll_interrupt();
    std::vector<std::size_t> others = kept_;
    std::erase(others, symbol);
    double leaving = -kInfinity;
    for (const std::size_t b : others) leaving = log_add(leaving, at(symbol, b));
    if (leaving == -kInfinity) return;
    const auto bypass = [&](std::size_t a) {
      const double visits = at(a, symbol) -= leaving;
      for (const std::size_t b : others) at(a, b) = log_add(at(a, b), visits + at(symbol, b));
    };
    std::ranges::for_each(others, bypass);
    bypass(N_);
    kept_ = std::move(others);
    removed_.insert(removed_.begin(), symbol);
  }

  std::size_t N_;
  std::vector<double> logs_;
  std::vector<std::size_t> kept_, removed_;  // the last to be removed comes first
};

void report_stationary(const Language& language, Measurements& out) {
  const Law law = Elimination(language).stationary_law();
  const double N = law.size();
  double spread = 0;
  for (const double share : law) spread += N * std::pow(share - 1 / N, 2);
  out.curves["stationary_frequencies"] = frequencies_of(law);
  out.numbers["stationary_entropy"] = entropy_of(law);
  out.numbers["stationary_spread"] = spread;
}

Report sampled_stationary(Survey& survey) {
  const Language* language = &with_chain(survey.outline.language, "stationary");
  return [language](Measurements& out) { report_stationary(*language, out); };
}

void exact_stationary(const ExactInput& input, Measurements& out) {
  report_stationary(with_chain(&input.shares.language, "stationary"), out);
}

}  // namespace

Observable stationary_observable() {
  using enum Quantity::Kind;
  // In a rare cold grammar one symbol traps the chain, and a mean would rest on those.
  constexpr auto kMedian = Quantity::Averaging::median;
  return {.name = "stationary",
          .quantities = {{"stationary_entropy", "stationary entropy", "", R"(H(\pi))", number, "", "1/logN",
                          false, true, kMedian},
                         {"stationary_spread", "stationary spread", "", R"(N\,|\pi - 1/N|^2)", number, "", "",
                          true, true, kMedian},
                         {"stationary_frequencies", "stationary share", "", R"(\pi)", frequencies, "symbol"}},
          .sampled = sampled_stationary,
          .exact = exact_stationary,
          .derivations = false,
          .in_all = false};
}

}  // namespace randlang
