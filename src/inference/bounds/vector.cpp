#include "inference/bounds/vector.hpp"

namespace randlang::inference::bounds {
namespace {

constexpr double kLeastFloat = 0x1p-100;

Weight outwards(double low, double high, std::int64_t power) {
  return {low * (1 - kOutwards), high * (1 + kOutwards), power};
}

}  // namespace

Vector Vector::of(std::span<const double> lows, std::span<const double> highs, double floor,
                  std::int64_t power) {
  const double most = std::ranges::max(highs) + floor;
  if (most == 0) return {};
  Vector vector;
  const int shift = exponent(most) + 1;
  const double unit = power_of_two(-shift), up = unit * (1 + kOutwards), down = unit * (1 - kOutwards);
  vector.values.resize(highs.size());
  double sum = 0;
  for (std::size_t i = 0; i < highs.size(); ++i) {
    const double low = lows[i] * down, high = std::max((highs[i] + floor) * up, kLeastFloat);
    vector.values[i] = {static_cast<float>(low < kLeastFloat ? 0 : low), static_cast<float>(high)};
    sum += high;
  }
  vector.power = power + shift;
  vector.top = most * up;
  vector.sum = sum;
  vector.floor = floor * up;
  return vector;
}

void Vector::limit_sum(Weight most) {
  const std::int64_t shift = most.power - power;
  if (shift < kMostScale) sum = std::min(sum, most.high * power_of_two(std::max(shift, -kMostScale)));
}

Weight Vector::dot(const Cell& cell, std::span<const Entry> entries) const {
  if (empty()) return {};
  double low = 0, high = cell.floor * sum;
  for (const Entry& entry : entries) {
    low += entry.low * values[entry.symbol].low;
    high += entry.high * values[entry.symbol].high;
  }
  return outwards(low, high, power + cell.power);
}

Weight Vector::dot(const Vector& other) const {
  double low = 0, high = 0;
  for (std::size_t i = 0; i < std::min(values.size(), other.values.size()); ++i) {
    low += static_cast<double>(values[i].low) * other.values[i].low;
    high += static_cast<double>(values[i].high) * other.values[i].high;
  }
  return outwards(low, high, power + other.power);
}

}  // namespace randlang::inference::bounds
