#pragma once

#include <cstdint>
#include <optional>

#include "randlang/language/language.hpp"
#include "randlang/numeric/estimate.hpp"
#include "randlang/text/laws.hpp"
#include "randlang/text/word_counts.hpp"

// What the growth of a text's vocabulary says about the surface temperature y.
namespace randlang {

/// The paper's reading of a Heaps exponent b: b = β(G), where G falls as 1/√y and reaches its least value,
/// 58.99, at the transition y = 1/4. Refused above β(58.99) = 0.538, where it only says that y ≥ 1/4.
Estimate paper_y(Estimate heaps_exponent);

/// The quenched reading for T → ∞: a frozen row is a Poisson–Dirichlet law, and b = √(4y).
/// Refused unless 0 < b < 1.
Estimate quenched_y(Estimate heaps_exponent);

/// The random language whose Heaps curve is closest to a text's.
struct Match {
  /// Its hidden layer is so warm that all symbols are equally common, and the root is uniform.
  Ensemble ensemble;
  /// The root mean square of log(types of the text / types averaged over grammars).
  double misfit = 0;
  /// Whether y, or a fitted N, lies at an end of its range.
  bool at_limit = false;
};

struct MatchOptions {
  /// Fitted unless given.
  std::optional<std::int64_t> N = std::nullopt;
  /// By default a million, or 20 times the text's types if that is more.
  std::optional<std::int64_t> T = std::nullopt;
  std::uint64_t seed = 0;
};

/// Fits y and N to the Heaps curve over `range` by the quenched averages. The seed is that of the closest of
/// eight grammars.
Match best_match(const WordCounts& words, FitRange range, const MatchOptions& options = {});

/// Counts exactly `tokens` words of a match, and keeps the first `kept`.
WordCounts count_sample(const Ensemble& match, std::uint64_t tokens, std::size_t kept = 0);

}  // namespace randlang
