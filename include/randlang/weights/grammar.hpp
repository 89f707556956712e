#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "randlang/weights/rows.hpp"

namespace randlang {

inline constexpr std::int64_t kMaxSymbols = 1'000'000'000;
inline constexpr double kMinTemperature = 1e-6;

/// What names a random grammar. X has variance log N / 2x, and Y has variance log T / 2y.
struct Ensemble {
  std::int64_t N = 0;
  double x = 0;
  std::int64_t T = 0;  ///< 0: the words are the hidden symbols themselves, and y is unused
  double y = 0;
  std::uint64_t seed = 0;
};

/// The log weights X_abc of the rules a → b c and Y_aB of the rules a → B.
/// A grammar never changes, and its copies share their data.
class Grammar {
 public:
  /// The same weights on every machine and in every release. Nothing is stored, whatever N is.
  static Grammar random(const Ensemble& ensemble);

  /// X is (N, N, N) and Y is (N, T), row-major. An empty Y means no word layer; −∞ marks a missing rule.
  static Grammar from_log_weights(std::int64_t N, Buffer<double> X, Buffer<double> Y = {});

  /// A random grammar at other temperatures. Small grammars that descend from a call of this compute their
  /// normals once, and keep them.
  Grammar at(double x, double y) const;

  /// N.
  Symbol symbols() const { return rules_->heads(); }
  /// The size of the vocabulary: T, or N without a word layer.
  Symbol words() const { return word_rules_ ? word_rules_->lefts() : symbols(); }
  /// Empty for a grammar made from arrays.
  const std::optional<Ensemble>& ensemble() const { return ensemble_; }

  const Rows& rules() const { return *rules_; }
  /// Null without a word layer.
  const Rows* word_rules() const { return word_rules_.get(); }

  double log_weight(Symbol a, Symbol b, Symbol c) const;

  /// X as (N, N, N), where it fits in memory.
  Buffer<double> log_weights(int threads = 0) const { return rules_->written_out(threads); }
  /// Y as (N, words()). Without a word layer it is 0 on the diagonal and −∞ elsewhere.
  Buffer<double> log_word_weights(int threads = 0) const;

 private:
  Grammar() = default;

  std::shared_ptr<const Rows> rules_, word_rules_;
  std::optional<Ensemble> ensemble_;
};

/// The temperature eps · log(size): x from eps_d and N, or y from eps_s and T.
double temperature(double eps, double size);

}  // namespace randlang
