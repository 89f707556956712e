#include "inference/chart.hpp"

namespace randlang::inference {

std::size_t pick(std::span<const double> weights, Stream* random) {
  const std::size_t largest = std::ranges::max_element(weights) - weights.begin();
  if (!random) return largest;
  double rest = random->uniform() * std::accumulate(weights.begin(), weights.end(), 0.0);
  for (std::size_t i = 0; i < weights.size(); ++i) {
    rest -= weights[i];
    if (rest < 0) return i;
  }
  return largest;
}

std::size_t pick(std::span<const Wide> weights, Stream* random) {
  const Wide largest = *std::max_element(weights.begin(), weights.end());
  std::vector<double> shares(weights.size());
  std::ranges::transform(weights, shares.begin(), [&](Wide weight) { return (weight / largest).value(); });
  return pick(shares, random);
}

}  // namespace randlang::inference
