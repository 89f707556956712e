#include "randlang/theory/phases.hpp"

#include <array>
#include <cmath>

#include "randlang/theory/closed_forms.hpp"
#include "randlang/theory/cutoff.hpp"

namespace randlang::theory {
namespace {

/// A sum over `symbols` free hidden symbols, each of whose terms has one factor M and `words` factors O.
struct Sum {
  const char* name;
  int symbols, words;
};

constexpr std::array<Sum, 6> kSums{
    {{"S1", 2, 0}, {"S2", 2, 1}, {"S3", 2, 1}, {"S4", 2, 2}, {"S5", 1, 0}, {"S6", 1, 1}}};

Threshold threshold_of(const Sum& sum, const Row& hidden, double log_T, double y) {
  // In units of log N, so that the thresholds 1/8, 1/4, 1/2 and 1 come out exactly.
  const double log_N = std::log(hidden.size()), words = sum.words * log_T / log_N;
  const double terms = sum.symbols + words, x = hidden.temperature();
  const auto x_at = [&](double strength) {
    const double inverse = terms / strength - words / y;
    return inverse > 0 ? std::optional(1 / inverse) : std::nullopt;
  };
  const double strength = terms / (1 / x + words / y);
  return {.name = sum.name,
          .log_terms = terms * log_N,
          .eps = strength / (terms * log_N),
          .strength = strength,
          .self_averaging = strength > 0.25,
          .gaussian = strength > 1,
          .x_self_averaging = x_at(0.25),
          .x_gaussian = x_at(1)};
}

}  // namespace

std::string phase(const Row& row) {
  if (row.x() < kFreezingPoint) return "frozen";
  return row.x() < kBabblingPoint ? "transition" : "babbling";
}

std::string regime(const RowUsage& usage) {
  if (usage.row.x() > kFreezingPoint)
    return transition_regime(usage).all_distinct ? "all distinct" : "square root";
  if (usage.n <= usage.N) return "single tree";
  if (usage.row.x() < saturation_onset(usage.n / usage.N)) return "saturation";
  if (cutoff(usage.row, true).a >= kMinCriticalA) return "critical";
  return scaled_length(usage, true) >= min_scaling_G() ? "scaling" : "short corpus";
}

std::vector<Threshold> thresholds(const Row& hidden, const std::optional<Row>& surface) {
  require(hidden.children() == 2 && (!surface || surface->children() == 1),
          "thresholds need a hidden row, and then a surface row");
  std::vector<Threshold> all;
  for (const Sum& sum : kSums) {
    if (sum.words == 0) all.push_back(threshold_of(sum, hidden, 0, 1));
    if (sum.words > 0 && surface)
      all.push_back(threshold_of(sum, hidden, surface->log_K(), surface->temperature()));
  }
  return all;
}

double root_weight(double mean_length) {
  require(mean_length >= 1, "mean_length must be at least 1, not ", mean_length);
  require_range(mean_length > 2, "the root's weight needs a mean length above 2");
  return 1 / (mean_length - 2);
}

}  // namespace randlang::theory
