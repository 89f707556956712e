// Measures the functions in single precision against double precision.
#include <cmath>
#include <memory>

#include "rough.hpp"
#include "weights/rough_edges.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang {
namespace {

constexpr int kPoints = 4000;

double tail_above(double z) { return 0.5 * std::erfc(z / std::sqrt(2.0)); }

// How far z is from the normal that has the probability p above it, to first order.
double quantile_error(double z, double p) {
  return std::abs(tail_above(z) - p) * std::sqrt(2 * M_PI) * std::exp(0.5 * z * z);
}

// The largest error(t) for t from 0 to 1. NaN counts as large.
template <class Error>
double worst(const Error& error) {
  double most = 0;
  for (int i = 0; i < kPoints; ++i) {
    const double one = std::abs(error((i + 0.5) / kPoints));
    most = std::isnan(one) ? HUGE_VAL : std::max(most, one);
  }
  return most;
}

// Hashes whose uniform numbers run from `least` to 1 − least, closer together at both ends.
struct Hashes {
  Hashes(double t, double least) {
    const double side = 0.5 * std::pow(2 * least, std::abs(2 * t - 1));
    std::ranges::fill(bits, static_cast<std::uint64_t>((t < 0.5 ? side : 1 - side) * 0x1p64));
  }
  double value() const { return uniform(splat(bits[0]))[0]; }
  std::uint64_t bits[kInts];
};

}  // namespace

template <>
RoughErrors rough_errors_kernel<kIsa>() {
  RoughErrors errors{};
  errors.log = worst([](double t) {
    const auto x = static_cast<float>(std::exp(-80 * t * t * t - 1e-6));
    return rough_log(splat(x))[0] / std::log(double{x}) - 1;
  });
  errors.log_of_uniform = worst([](double t) {
    const Hashes hashes(t, RoughUniform::kLeast);
    const RoughUniform u(hashes.bits);
    return rough_log(u.value, u.rest)[0] / std::log(hashes.value()) - 1;
  });
  errors.exp = worst([](double t) {
    const auto x = static_cast<float>(170 * t - 85);
    return rough_exp(splat(x))[0] / std::exp(double{x}) - 1;
  });
  errors.upper_quantile = worst([](double t) {
    const auto p = static_cast<float>(0.5 * std::pow(2e-35, t * t));
    return quantile_error(rough_upper_quantile(rough_log(splat(p)))[0], p);
  });
  errors.central_quantile = worst([](double t) {
    const Hashes hashes(t, 1.01e-4);
    return quantile_error(rough_central_quantile(RoughUniform(hashes.bits))[0], hashes.value());
  });
  errors.tail = worst([](double t) {
    const auto z = static_cast<float>(12.6 - 30 * t);
    return rough_tail(splat(z))[0] / tail_above(z) - 1;
  });
  return errors;
}

template <>
std::size_t stray_edges_kernel<kIsa>(const RandomRows& rows) {
  struct Scratch {
    RoughEdges edges;
    Many<std::uint64_t> keys;
    Many<float> start, above[RowLaw::kGroup];
  };
  const auto own = std::make_unique<Scratch>();
  const RowLaw& law = rows.law();
  constexpr std::size_t kRows = 300;
  const Buffer<Edge> exact = rows.edges(0, kRows);
  for (std::size_t i = 0; i < kRows; ++i) own->keys[i] = derive(law.key, i);
  std::size_t off = 0;
  for (int first = 0; first < law.blocks; first += RowLaw::kGroup) {
    own->edges.draw_group(law, first, own->keys.at, first ? own->start.at : nullptr, kRows, own->above);
    own->start = own->above[RowLaw::kGroup - 1];
    for (int j = first; j < std::min(first + RowLaw::kGroup, law.blocks); ++j) {
      for (std::size_t i = 0; i < kRows; ++i) {
        const double ratio = own->above[j - first][i] / exact[i * (law.blocks + 1) + j].above;
        off += !(std::abs(ratio - 1) < RoughTrials::kEdgeError);
      }
    }
  }
  return off;
}

}  // namespace randlang
RANDLANG_KERNELS_END
