#include "randlang/measure/averages.hpp"

#include <cmath>
#include <numeric>
#include <vector>

#include "randlang/numeric/error.hpp"
#include "randlang/numeric/random.hpp"

namespace randlang {
namespace {

double sum(std::span<const double> values) { return std::accumulate(values.begin(), values.end(), 0.0); }

}  // namespace

std::uint64_t replica_seed(std::uint64_t seed, std::uint64_t replica) {
  // 63 bits fit the signed integers of any table.
  return replica == 0 ? seed : derive(mix(seed_key(seed)), replica) >> 1;
}

Estimate mean_over_grammars(std::span<const double> values, std::span<const double> errors) {
  require(!values.empty(), "there is no value to average");
  require(errors.empty() || errors.size() == values.size(), "give one error for each value");
  const double count = values.size(), mean = sum(values) / count;
  double spread = 0;
  for (const double value : values) spread += (value - mean) * (value - mean);
  const double between = count > 1 ? spread / (count * (count - 1)) : NAN;
  const double within =
      errors.empty() ? NAN : std::inner_product(errors.begin(), errors.end(), errors.begin(), 0.0);
  return {mean, std::sqrt(std::fmax(between, within / (count * count)))};
}

Estimate binder(std::span<const double> second_moments, std::span<const double> fourth_moments) {
  require(!second_moments.empty() && second_moments.size() == fourth_moments.size(),
          "give both moments for each grammar");
  const auto of_sums = [](double second, double fourth, double count) {
    return second > 0 ? 1 - count * fourth / (3 * second * second) : NAN;
  };
  const double count = second_moments.size(), second = sum(second_moments), fourth = sum(fourth_moments);
  std::vector<double> without_one(second_moments.size());
  for (std::size_t i = 0; i < second_moments.size(); ++i) {
    without_one[i] = of_sums(second - second_moments[i], fourth - fourth_moments[i], count - 1);
  }
  return {of_sums(second, fourth, count), (count - 1) * mean_over_grammars(without_one).error};
}

}  // namespace randlang
