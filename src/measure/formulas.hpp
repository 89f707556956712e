#pragma once

// Definitions that the exact and the sampled measurements share.

#include <map>
#include <string>

#include "measure/probe.hpp"
#include "randlang/measure/averages.hpp"

namespace randlang {

/// Q2, and q0 and q1 divided by n², from the sums of the squared shares of rules and of heads.
inline std::map<std::string, double> overlaps(double N, double rule_squares, double head_squares) {
  const double K = N * N;
  return {{"Q2", K * (K * rule_squares - head_squares)},
          {"q0", rule_squares / (N * K)},
          {"q1", (head_squares - rule_squares) / (N * K * (K - 1))}};
}

/// From the means over symbols of D² and D⁴, where D is a symbol's frequency less 1/N.
inline void report_binder(Measurements& out, double second, double fourth) {
  out.numbers["symbol_moment_2"] = second;
  out.numbers["symbol_moment_4"] = fourth;
  out.numbers["binder"] = binder({&second, 1}, {&fourth, 1}).value;
}

}  // namespace randlang
