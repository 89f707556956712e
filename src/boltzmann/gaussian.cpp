#include "randlang/boltzmann/gaussian.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "boltzmann/signed_sums.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/log_sum.hpp"

namespace randlang {
namespace {

using namespace boltzmann;

constexpr double kLogRange = 700;

// At eps = 1/2 the log weights of a random grammar are its standard normals.
Grammar standard_normals(Ensemble ensemble) {
  const Grammar checked = Grammar::random(ensemble);
  require_writable(checked.symbols(), checked.words());
  ensemble.x = temperature(0.5, ensemble.N);
  if (ensemble.T) ensemble.y = temperature(0.5, ensemble.T);
  return Grammar::random(ensemble);
}

SignedArray signed_logs(std::span<const double> values, double factor) {
  SignedArray out(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) out.set(i, signed_log(values[i] * factor, 0));
  return out;
}

// Z up to the scales of the layers, with the size of its corpus.
struct Unscaled {
  Signed sum;
  double sentences, tokens;
};

}  // namespace

double SignedPartition::value() const {
  require(sign == 0 || std::abs(log_abs) < kLogRange, "|Z| = exp(", log_abs,
          ") is outside the range of a double: use its sign and log_abs");
  return sign * std::exp(log_abs);
}

// a₁ (1 + d z) = e^(1 / 2 eps) (cos θ + z sin θ), with cos θ = 1 / a₁; this form never overflows.
GaussianGrammar::Layer::Layer(Buffer<double> normals, double eps, double width)
    : values(std::move(normals)), log_scale(1 / (2 * eps) - std::log(width)) {
  const double cosine = std::exp(-1 / (4 * eps)), sine = std::sqrt(-std::expm1(-1 / (2 * eps)));
  for (double& value : values) value = cosine + value * sine;
}

Buffer<double> GaussianGrammar::Layer::written_out() const {
  require(log_scale < kLogRange, "the weights are of order exp(", log_scale,
          "), outside the range of a double");
  Buffer<double> out = values;
  const double scale = std::exp(log_scale);
  for (double& value : out) value *= scale;
  return out;
}

Buffer<double> GaussianGrammar::Layer::logs() const {
  Buffer<double> out = values;
  for (double& value : out) value = std::log(value) + log_scale;
  return out;
}

GaussianGrammar::GaussianGrammar(const Ensemble& ensemble, int threads)
    : ensemble_(ensemble), normals_(standard_normals(ensemble)) {
  const double N = ensemble.N, T = ensemble.T;
  rules_ = Layer(normals_.log_weights(threads), ensemble.x / std::log(N), N * N);
  if (ensemble.T) {
    words_ = Layer(normals_.log_word_weights(threads), ensemble.y / std::log(T), T);
  } else {
    words_.values = normals_.log_word_weights(threads);
    for (double& value : words_.values) value = std::exp(value);
  }
}

std::size_t GaussianGrammar::negative_weights() const {
  const auto negative = [](double value) { return value < 0; };
  return std::ranges::count_if(rules_.values, negative) + std::ranges::count_if(words_.values, negative);
}

// Multiplying every M by a factor changes Z by a known power of it, and changes every rounding.
template <class Sum>
SignedPartition GaussianGrammar::checked(const Root& root, const Sum& sum) const {
  const SignedArray roots(log_root(Language(normals_, Bernoulli{}, root)));
  Buffer<double> emissions(symbols());
  for (std::size_t a = 0; a < symbols(); ++a) {
    const double* row = &words_.values[a * words()];
    emissions[a] = std::accumulate(row, row + words(), 0.0L);
  }
  const auto weights = [&](double factor) {
    return SignedWeights{signed_logs(rules_.values, factor), signed_logs(emissions, 1), roots};
  };
  constexpr double kFactor = 0.9;
  const auto [first, sentences, tokens] = sum(weights(1));
  if (first.log == -kInfinity) return {0, -kInfinity, 0};
  const Signed second = sum(weights(kFactor)).sum;
  const double branchings = tokens - sentences;
  const double ratio =
      first.sign * second.sign * std::exp(second.log - branchings * std::log(kFactor) - first.log);
  return {static_cast<int>(first.sign), first.log + branchings * rules_.log_scale + tokens * words_.log_scale,
          std::abs(ratio - 1)};
}

SignedPartition GaussianGrammar::partition(const TreeLaw& trees, const Root& root, std::uint64_t sentences,
                                           std::uint64_t tokens, int threads) const {
  require_corpus(trees, sentences, tokens);
  return checked(root, [&](const SignedWeights& weights) {
    return Unscaled{corpus_sum(weights, trees, sentences, tokens, threads), 1.0 * sentences, 1.0 * tokens};
  });
}

SignedPartition GaussianGrammar::forest_partition(std::span<const std::uint8_t> shapes,
                                                  const Root& root) const {
  const auto trees = split_trees(shapes);
  return checked(root, [&](const SignedWeights& weights) {
    Signed product{0, 1};
    for (const auto shape : trees) product = product * tree_sum(weights, shape);
    return Unscaled{product, 1.0 * trees.size(), 0.5 * (shapes.size() + trees.size())};
  });
}

Grammar GaussianGrammar::grammar() const {
  const std::size_t negative = negative_weights();
  require(negative == 0, "this Gaussian grammar has negative weights (", negative, " of ",
          rules_.values.size() + ensemble_.N * ensemble_.T,
          "), so it defines no probabilities and cannot be sampled: raise ", ensemble_.T ? "x and y" : "x");
  return global_grammar(symbols(), rules_.logs(), ensemble_.T ? words_.logs() : Buffer<double>());
}

}  // namespace randlang
