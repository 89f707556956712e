#include "randlang/language/language.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>

#include "language/global_sampler.hpp"
#include "language/local_sampler.hpp"
#include "randlang/numeric/error.hpp"

namespace randlang {
namespace {

void check_root(Root& root, Symbol N) {
  if (const auto* symbol = std::get_if<Symbol>(&root)) {
    require(*symbol < N, "root must be a symbol from 0 to ", N - 1, ", not ", *symbol);
  } else if (auto* law = std::get_if<std::vector<double>>(&root)) {
    require(law->size() == N, "root needs N = ", N, " probabilities, not ", law->size());
    require(std::ranges::all_of(*law, [](double p) { return p >= 0; }),
            "root has a negative or NaN probability");
    const double sum = std::accumulate(law->begin(), law->end(), 0.0);
    require(std::abs(sum - 1) <= 1e-5, "the probabilities of root sum to ", sum, ", not 1");
    // A law that is already normalised keeps its bits, so that a stored language samples as before.
    if (std::abs(sum - 1) > 1e-12) std::ranges::for_each(*law, [sum](double& p) { p /= sum; });
  }
}

}  // namespace

struct Language::Tables {
  std::mutex building;
  SamplerFactory make_sampler;
};

Language::Language(Grammar grammar, TreeLaw trees, Root root, Measure measure)
    : grammar_(std::move(grammar)),
      trees_(trees),
      root_(std::move(root)),
      measure_(measure),
      tables_(std::make_shared<Tables>()) {
  validate(trees_);
  check_root(root_, symbols());
}

std::vector<double> Language::root_probabilities() const {
  if (const auto* law = std::get_if<std::vector<double>>(&root_)) return *law;
  require_memory(8.0 * symbols(), "the root's law");
  const auto* symbol = std::get_if<Symbol>(&root_);
  std::vector<double> law(symbols(), symbol ? 0.0 : 1.0 / symbols());
  if (symbol) law[*symbol] = 1;
  return law;
}

std::unique_ptr<Sampler> Language::sampler() const {
  const std::lock_guard lock(tables_->building);
  if (!tables_->make_sampler) {
    tables_->make_sampler = measure_ == Measure::local ? local_samplers(*this) : global_samplers(*this);
  }
  return tables_->make_sampler();
}

}  // namespace randlang
