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

/// A random language whose vocabulary grows like a text's.
struct Match {
  Ensemble ensemble;
  /// The root mean square of log(types of the text / types averaged over grammars).
  double misfit = 0;
  /// Whether y, or a fitted N, lies at an end of its range.
  bool at_limit = false;
  /// Otherwise every sentence starts from symbol 0.
  bool uniform_root = true;
};

struct MatchOptions {
  /// Fitted unless given.
  std::optional<std::int64_t> N = std::nullopt;
  /// By default a million, or 20 times the text's types if that is more.
  std::optional<std::int64_t> T = std::nullopt;
  std::uint64_t seed = 0;
};

/// Fits y and N to the Heaps curve over `range` by the quenched averages. The seed is that of the closest of
/// eight grammars. The hidden layer is so warm that all symbols are equally common.
Match best_match(const WordCounts& words, FitRange range, const MatchOptions& options = {});

inline constexpr std::uint64_t kFewestPlacedTokens = 2000;

/// The y of the random languages whose word counts are like a text's, whatever their N, T and x.
struct Placement {
  /// Of those languages, one near N = 100 and T = 10⁶, with a frozen hidden layer, if the counts allow.
  /// Its y is the headline. Its seed is 0.
  Ensemble ensemble;
  /// Otherwise every sentence of that language starts from symbol 0.
  bool uniform_root = true;
  /// 0 and infinity where the counts set no bound.
  double low = 0, high = 0;
  /// The least χ² for a degree of freedom. It is seldom above 1 for a sample of a random language.
  double misfit = 0;
};

/// Uses the counts alone, and so gives the same for any order of the tokens. An N or T that is given is
/// taken as known. docs/text.md has the method.
Placement place(const WordCounts& words, std::optional<std::int64_t> N = std::nullopt,
                std::optional<std::int64_t> T = std::nullopt);

/// The placement's language, with the closest of up to eight grammars. The misfit is that grammar's, to the
/// mean Heaps curve of the text's shuffles.
Match match_of(const Placement& placement, const WordCounts& words, std::uint64_t seed);

/// Counts exactly `tokens` words of a match, and keeps the first `kept`.
WordCounts count_sample(const Match& match, std::uint64_t tokens, std::size_t kept = 0);

}  // namespace randlang
