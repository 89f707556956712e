// p_k is proportional to w_k = C_k γ_k z^k. The unknown is t = log(n/p − 1). For a trial t, z follows from
// the mean of k, and the slope R = dPhi/dp from z. R tends to t + const as t → −∞, and has one zero, or jumps
// over zero at p = N.

#include "randlang/theory/spectrum.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/special.hpp"
#include "randlang/theory/cutoff.hpp"

namespace randlang::theory {
namespace {

/// The w_k for one z. They are kept relative to w_2, because w_2/w_1 can be below the range of a double.
class Weights {
 public:
  explicit Weights(const Cutoff& cut)
      : cut_(cut), log_gamma_1_(cut.log_scaled_moment(1)), log_gamma_2_(cut.log_scaled_moment(2)) {}

  /// Finds the z at which the mean of k − 1 is e^t, when a rule is shared among `piles` ≥ 1.
  void solve(double t, double piles) {
    piles_ = piles;
    double low = -kInfinity, high = kInfinity;
    double next = tail_.empty() ? t + log_gamma_1_ - log_gamma_2_ : zeta_ + t - t_;
    t_ = t;
    for (;;) {
      // The sum has about e^zeta terms, so zeta climbs slowly where it is positive.
      zeta_ = std::min(next, std::max(zeta_, 0.0) + 1);
      const auto [gap, slope] = evaluate();
      if (std::abs(gap) < 1e-14 * (4 + std::abs(t))) return;
      (gap < 0 ? low : high) = zeta_;
      if (high - low < 1e-15 * (1 + std::abs(zeta_))) return;
      next = zeta_ - gap / slope;
      if (next == zeta_) return;
      if (!(next > low && next < high)) next = low == -kInfinity ? high - 1 : (low + high) / 2;
    }
  }

  double log_z() const { return zeta_ - log_add(std::log(piles_), zeta_); }
  double log_sum() const { return std::log(piles_) + log_gamma_1_ + log_z() + std::log1p(second_ * sum_); }
  /// log(γ_2/γ_1²).
  double log_repetition() const { return log_gamma_2_ - 2 * log_gamma_1_; }

  /// Calls visit(k, p_k/p) for k = 1, 2, ...
  template <class Visit>
  void for_each(const Visit& visit) const {
    const double first = 1 / (1 + second_ * sum_);
    visit(1.0, first);
    for (std::size_t i = 0; i < tail_.size(); ++i) visit(i + 2.0, first * second_ * tail_[i]);
  }

 private:
  /// γ_(k+1)/γ_k for k = i + 2. It is below 1.
  double moment_ratio(std::size_t i) {
    if (i == ratios_.size()) {
      const double next = cut_.log_scaled_moment(i + 3.0);
      ratios_.push_back(std::exp(next - last_log_gamma_));
      last_log_gamma_ = next;
    }
    return ratios_[i];
  }

  /// log <k − 1> − t at the present zeta, and its derivative.
  std::pair<double, double> evaluate() {
    const double log_z = this->log_z(), z = std::exp(log_z);
    double term = 1, first_moment = 0, second_moment = 0;
    sum_ = 0;
    tail_.clear();
    for (double k = 2;; ++k) {
      tail_.push_back(term);
      sum_ += term;
      first_moment += (k - 1) * term;
      second_moment += (k - 1) * (k - 1) * term;
      // No later term grows by more than this factor, which bounds the rest by a geometric series.
      const double growth = z * (k + piles_) / (k + 1);
      if (growth < 1 && term * k <= 1e-16 * first_moment * (1 - growth) * (1 - growth)) break;
      term *= growth * moment_ratio(tail_.size() - 1);
    }
    if (!std::isfinite(second_moment)) return {kInfinity, 1};
    const double log_second = log_z + std::log((1 + piles_) / 2) + log_gamma_2_ - log_gamma_1_;
    second_ = std::exp(log_second);
    const double log_mean = log_second + std::log(first_moment) - std::log1p(second_ * sum_);
    return {log_mean - t_, (second_moment / first_moment - std::exp(log_mean)) * (1 - z)};
  }

  Cutoff cut_;
  double log_gamma_1_, log_gamma_2_, last_log_gamma_ = log_gamma_2_;
  std::vector<double> ratios_;
  double piles_ = 1, t_ = 0;
  double zeta_ = 0;           // log(piles z/(1 − z))
  double second_ = 0;         // w_2/w_1
  std::vector<double> tail_;  // w_k/w_2 from k = 2
  double sum_ = 0;            // of tail_
};

class Solver {
 public:
  Solver(const RowUsage& usage, bool printed)
      : usage_(usage), cut_(cutoff(usage.row)), weights_(cut_), printed_(printed) {}

  Spectrum solve() {
    const double load = usage_.n / usage_.N;
    // Where the zero lies if few rules repeat.
    const double guess = std::min(std::log(load) + weights_.log_repetition() - 1, 0.0);
    if (load <= 1) return result(zero(false, guess, kInfinity), "below");
    const double pin = std::log((usage_.n - usage_.N) / usage_.N);
    const double above = zero(true, std::min(guess, pin), pin);
    if (above < pin) return result(above, "above");
    if (slope(false, pin) >= 0) return result(pin, "pinned");
    return result(zero(false, pin, kInfinity), "below");
  }

 private:
  double piles(double t) const { return usage_.n / (usage_.N * (1 + std::exp(t))); }
  double log_v(double t) const { return std::log(piles(t)) - weights_.log_sum(); }

  /// R(t), by the formulas for p > N or those for p < N.
  double slope(bool above, double t) {
    const double mu = above ? std::max(piles(t), 1 + 1e-15) : 1;
    weights_.solve(t, mu);
    if (!above) return 1 + std::exp(t) - log_v(t);
    double V = 0, digamma_difference = 0;
    weights_.for_each([&](double k, double share) {
      digamma_difference += 1 / (mu + k - 1);
      V += mu * share * (printed_ ? std::log1p(k / (mu - 1)) : digamma_difference);
    });
    return V - log_v(t);
  }

  /// The zero of R, searched from `start`; `limit` if R is negative up to there.
  double zero(bool above, double start, double limit) {
    const auto at = [&](double t) { return Point{t, slope(above, t)}; };
    Point low = at(start), high = low;
    while (low.value >= 0) {
      high = low;
      low = at(low.x - low.value - 0.1);
    }
    while (high.value < 0) {
      if (high.x == limit) return limit;
      low = high;
      // Large t means long sums, so above 0 it rises by at most log 2.
      const double step = std::min(0.1 - low.value, std::max(-low.x, std::numbers::ln2));
      high = at(std::min(low.x + step, limit));
    }
    return find_root([&](double t) { return slope(above, t); }, low, high, 1e-13);
  }

  Spectrum result(double t, const std::string& branch) {
    const double n = usage_.n, log_K = cut_.log_K;
    Spectrum s;
    s.branch = branch;
    s.distinct = branch == "pinned" ? usage_.N : n / (1 + std::exp(t));
    s.piles = s.distinct / usage_.N;
    weights_.solve(t, std::max(s.piles, 1.0));
    s.log_z = weights_.log_z();
    s.log_v = log_v(t);
    s.multiplier = cut_.X_star - s.log_z;
    double depth = 0;
    weights_.for_each([&](double k, double share) {
      s.counts.push_back(s.distinct * share);
      depth += k * s.counts.back() / n * cut_.depth(k);
    });
    // Phi/n − X_*. X_* is large in a cold grammar and drops out of the entropy, so it is added last.
    const double excess = -s.log_z + s.distinct / n * (1 - s.log_v) + std::log(std::min(s.piles, 1.0));
    s.log_weight = n * (cut_.X_star + excess);
    s.free_energy = log_K - cut_.X_star - excess;
    s.mean_log_weight = cut_.X_star - depth;
    s.energy = log_K - s.mean_log_weight;
    s.entropy = excess + depth;
    s.hidden_entropy = s.entropy / 2;
    s.crowded = s.piles > 0.1 * usage_.row.K();
    return s;
  }

  RowUsage usage_;
  Cutoff cut_;
  Weights weights_;
  bool printed_;
};

}  // namespace

Spectrum spectrum(const RowUsage& usage, bool printed) {
  require_range(usage.n > 1, "the spectrum needs n > 1");
  return Solver(usage, printed).solve();
}

}  // namespace randlang::theory
