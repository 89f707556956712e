#include "randlang/weights/grammar.hpp"

#include <algorithm>
#include <cmath>

#include "randlang/numeric/error.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "weights/random_rows.hpp"
#include "weights/stored_rows.hpp"

namespace randlang {
namespace {

void require_size(const char* name, std::int64_t size) {
  require(size >= 2 && size <= kMaxSymbols, name, " must be from 2 to 1e9, not ", size);
}

void require_temperature(const char* name, double value) {
  require(value >= kMinTemperature && std::isfinite(value), name, " must be finite and at least 1e-6, not ",
          value);
}

void require_log_weights(const char* name, std::span<const double> values) {
  // The bound keeps sums of log weights finite.
  const auto bad =
      std::ranges::find_if(values, [](double v) { return !(std::abs(v) <= 1e100) && v != -kInfinity; });
  if (bad != values.end())
    refuse(name, " holds ", *bad, ": a log weight must be -inf, or finite and below 1e100");
}

}  // namespace

Grammar Grammar::random(const Ensemble& ensemble) {
  require_size("N", ensemble.N);
  require_temperature("x", ensemble.x);
  Grammar grammar;
  grammar.ensemble_ = ensemble;
  grammar.rules_ = std::make_shared<RandomRows>(ensemble.seed, ensemble.N, ensemble.N, true, ensemble.x);
  if (ensemble.T == 0) return grammar;
  require_size("T", ensemble.T);
  require_temperature("y", ensemble.y);
  grammar.word_rules_ =
      std::make_shared<RandomRows>(ensemble.seed, ensemble.N, ensemble.T, false, ensemble.y);
  return grammar;
}

Grammar Grammar::at(double x, double y) const {
  if (!ensemble_) refuse("only a random grammar has temperatures");
  Grammar grammar = random({ensemble_->N, x, ensemble_->T, y, ensemble_->seed});
  grammar.rules_ = static_cast<const RandomRows&>(*rules_).at(x);
  if (word_rules_) grammar.word_rules_ = static_cast<const RandomRows&>(*word_rules_).at(y);
  return grammar;
}

Grammar Grammar::from_log_weights(std::int64_t N, Buffer<double> X, Buffer<double> Y) {
  require(N >= 1 && std::pow(N, 3) == static_cast<double>(X.size()),
          "X must have shape (N, N, N) with N ≥ 1");
  require(Y.size() % N == 0 && Y.size() / N <= kMaxSymbols, "Y must have shape (N, T) with T up to 1e9");
  require_log_weights("X", X);
  require_log_weights("Y", Y);
  Grammar grammar;
  grammar.rules_ = std::make_shared<StoredRows>(N, N, N, std::move(X));
  if (const std::size_t T = Y.size() / N)
    grammar.word_rules_ = std::make_shared<StoredRows>(N, T, 1, std::move(Y));
  return grammar;
}

double Grammar::log_weight(Symbol a, Symbol b, Symbol c) const {
  double X = 0;
  rules_->log_weights({&a, 1}, {&b, 1}, {&c, 1}, {&X, 1});
  return X;
}

Buffer<double> Grammar::log_word_weights(int threads) const {
  if (word_rules_) return word_rules_->written_out(threads);
  const std::size_t N = symbols();
  require_memory(8.0 * N * N, message("the matrix of ", N, " × ", N, " weights"));
  Buffer<double> Y(N * N, -kInfinity);
  for (std::size_t a = 0; a < N; ++a) Y[a * N + a] = 0;
  return Y;
}

double temperature(double eps, double size) { return eps * portable_log(size); }

}  // namespace randlang
