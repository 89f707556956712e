#pragma once

// The counts of rules, of word rules and of words are reported alike.

#include <cmath>

#include "measure/probe.hpp"
#include "randlang/measure/poisson.hpp"
#include "randlang/measure/tally.hpp"

namespace randlang {

struct CountNames {
  const char *distinct, *growth, *spectrum;
};

/// `early` items were distinct among the first tenth.
inline void report_counts(Measurements& out, const CountNames& names, Curve growth, double early,
                          std::span<const std::uint64_t> counts) {
  const double distinct = counts.size(), total = growth.x.empty() ? 0 : growth.x.back();
  out.numbers[names.distinct] = distinct;
  out.numbers[std::string(names.growth) + "_slope"] =
      early > 0 ? std::log(distinct / early) / std::log(total / std::floor(total / 10)) : NAN;
  out.curves[names.growth] = std::move(growth);
  out.curves[names.spectrum] = spectrum(counts);
}

inline void report_counts(Measurements& out, const CountNames& names, const Tally& tally, double error) {
  report_counts(out, names, tally.growth(), tally.distinct_after(tally.total() / 10), tally.counts());
  out.numbers[std::string(names.distinct) + "_error"] = error;
}

inline void report_poisson(Measurements& out, const CountNames& names, std::span<const double> shares,
                           double n, int threads) {
  const Curve& growth = out.curves[names.growth] = poisson_growth(shares, n, threads);
  out.numbers[names.distinct] = growth.y.empty() ? 0 : growth.y.back();
  out.curves[names.spectrum] = poisson_spectrum(shares, n, threads);
}

}  // namespace randlang
