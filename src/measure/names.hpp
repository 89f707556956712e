#pragma once

#include <cmath>

#include "measure/probe.hpp"
#include "randlang/measure/tally.hpp"

namespace randlang {

/// What the counts of one kind of item are called among the results.
struct CountNames {
  const char *distinct, *growth, *spectrum;
};

inline constexpr CountNames kRuleNames{"distinct_rules", "rule_growth", "rule_spectrum"};
inline constexpr CountNames kWordRuleNames{"distinct_word_rules", "word_rule_growth", "word_rule_spectrum"};
inline constexpr CountNames kWordNames{"distinct_words", "heaps", "word_spectrum"};

inline void report_counts(Measurements& out, const CountNames& names, const Tally& tally, double error) {
  const double distinct = tally.distinct();
  put(out, names.distinct, {distinct, error});
  out.curves[names.growth] = tally.growth();
  out.curves[names.spectrum] = spectrum(tally.counts());
  const std::uint64_t tenth = tally.total() / 10;
  out.numbers[std::string(names.growth) + "_slope"] =
      tenth > 0 ? std::log(distinct / tally.distinct_after(tenth)) / std::log(1.0 * tally.total() / tenth)
                : NAN;
}

}  // namespace randlang
