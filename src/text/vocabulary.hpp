#pragma once

#include <array>
#include <numbers>
#include <span>
#include <vector>

// The mean vocabulary of a random language, fast enough for a search over all of its parameters.
namespace randlang {

inline constexpr double kWarmX = 4, kColdestY = 0.002, kWarmestY = 4;

/// All that word counts show of the hidden layer is how unequally its symbols are used.
struct HiddenLayer {
  double x;
  bool uniform_root;
};

/// So many symbols, each of which writes this share of the tokens.
struct SymbolClass {
  double count, share;
};

/// For Bernoulli trees of the default length, and N ≥ 1, which need not be whole.
std::vector<SymbolClass> symbol_classes(HiddenLayer layer, double N);

/// The word rules of one T and y, interpolated in a table that is made on first use.
class Vocabulary {
 public:
  /// Lengths lie on a grid of this step in the logarithm.
  static constexpr double kStep = std::numbers::ln2 / 2;
  static constexpr double kMostTokens = 1e12;
  static constexpr int kPoints = 104;

  Vocabulary(double T, double y);

  /// The types among tokens · e^(−step kStep) tokens, for each of `steps`.
  std::vector<double> types(std::span<const SymbolClass> symbols, double tokens,
                            std::span<const int> steps) const;

 private:
  double T_;
  /// −T log(the chance that a symbol has not written a given word), against its uses. Symbols add up in it.
  std::array<double, kPoints> hazard_{};
};

}  // namespace randlang
