// In the terms of rule_factors.hpp, the counts give s a posterior law, and given s the rules are independent.
// A rule's forecast q is the mean of its e^u, over n. And since e^s S has a Gamma law whatever the weights
// are, the mean of log P for the rule that comes next is that of its u, less ψ(n + 1).
//
// Heads share their work in two ways. The trapezoid rule in s takes steps that are powers of 2, so all heads
// meet the same nodes. And large counts are interpolated between a few fixed ones.

#include "randlang/theory/learner.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "numeric/stencil.hpp"
#include "randlang/numeric/special.hpp"
#include "randlang/theory/row_average.hpp"
#include "theory/factor_table.hpp"
#include "theory/integrals.hpp"

namespace randlang::theory {

class Learner::Posterior {
 public:
  explicit Posterior(const Row& row) : row_(row), table_(row.sigma()) {}

  double log_evidence(std::span<const Repeats> seen) {
    take(seen);
    return log_prefactor(seen) + log_integral([](const FactorTable::Column&, double) {});
  }

  NextRule first_rule() {
    if (!entropy_) entropy_ = row_average(row_).entropy;
    return {row_.log_K(), row_.log_K() - *entropy_};
  }

  NextRule next_rule(std::span<const Repeats> seen) {
    take(seen);
    double mass = 0;
    means_.assign(lines_.size(), {});
    log_integral([&](const FactorTable::Column& column, double density) {
      mass += density;
      for (std::size_t i = 0; i < lines_.size(); ++i) means_[i].add(density, column[lines_[i]]);
    });

    const double n = totals(seen).uses, log_n = std::log(n);
    NextRule next{0, log_n - digamma(n + 1)};
    for (const Group& group : groups_) {
      const Means own = means_of(group);
      if (own.rate <= 0) continue;
      const double scale = std::max(group.uses, 1.0), share = group.rules * scale / (n * mass);
      const double log_rate = std::log(own.rate / mass);
      next.loss += share * own.rate * (log_n - std::log(scale) - log_rate);
      next.excess += share * (own.tilted - own.rate * log_rate);
    }
    return {std::max(next.loss, 0.0), std::max(next.excess, 0.0)};
  }

 private:
  /// The rules of one count, and where their line, or the first of their stencil, is in lines_.
  struct Group {
    double uses, rules;
    std::size_t first;
    std::optional<Stencil> stencil;
  };

  struct Means {
    template <class Factor>
    void add(double weight, const Factor& factor) {
      rate += weight * factor.rate;
      tilted += weight * factor.tilted;
    }
    double rate = 0, tilted = 0;
  };

  Means means_of(const Group& group) const {
    if (!group.stencil) return means_[group.first];
    Means sum;
    for (std::size_t line = group.first; const double weight : group.stencil->weights)
      sum.add(weight, means_[line++]);
    return sum;
  }

  /// Turns the counts into a power for each line's factor.
  void take(std::span<const Repeats> seen) {
    table_.trim();
    groups_.assign(1, {0, row_.K() - totals(seen).rules, 0, std::nullopt});
    lines_.assign(1, 0);
    powers_.assign(1, groups_[0].rules);
    for (const auto& [uses, rules] : seen) {
      require(uses > groups_.back().uses, "repeats must be in order of their uses, from 1 up");
      if (uses < FactorTable::kWhole) {
        groups_.push_back({uses, rules, lines_.size(), std::nullopt});
        lines_.push_back(static_cast<int>(uses));
        powers_.push_back(rules);
        continue;
      }
      const Stencil stencil(FactorTable::place_of(uses));
      for (int line = std::max(stencil.first, lines_.back() + 1); line < stencil.first + Stencil::kSize;
           ++line)
        lines_.push_back(line);
      powers_.resize(lines_.size(), 0.0);
      const std::size_t first = lines_.size() - Stencil::kSize;
      for (int i = 0; i < Stencil::kSize; ++i) powers_[first + i] += rules * stencil.weights[i];
      groups_.push_back({uses, rules, first, stencil});
    }
  }

  double log_integrand(const FactorTable::Column& column) const {
    double sum = 0;
    for (std::size_t i = 0; i < lines_.size(); ++i) sum += powers_[i] * column[lines_[i]].log;
    return sum;
  }

  /// The highest node of a grid on which the integrand is smooth, and the step of that grid.
  std::pair<Point, double> find_peak() {
    // The second difference of its log. The trapezoid rule then errs by 10⁻⁸ for the most lopsided
    // integrand, that of a single rule, and far less for others.
    constexpr double kMostBend = 0.2;
    const auto at = [&](double s) { return Point{s, log_integrand(table_.column(s, lines_))}; };
    const double sigma = row_.sigma();
    double step = std::exp2(std::floor(std::log2(4 * std::max(sigma, 1.0))));
    for (Point peak = at(step * std::round(log_scale_bound(row_.K(), sigma) / step));;) {
      const Point left = at(peak.x - step), right = at(peak.x + step);
      if (std::max(left.value, right.value) > peak.value) {
        peak = left.value > right.value ? left : right;
      } else if (2 * peak.value - left.value - right.value > kMostBend) {
        step /= 2;
      } else {
        return {peak, step};
      }
    }
  }

  /// Calls visit(column, density) at each node, with a density that is 1 at the peak.
  template <class Visit>
  double log_integral(const Visit& visit) {
    const auto found = find_peak();
    const Point peak = found.first;
    const double step = found.second,
                 sum = sum_outwards([&](int j) {
                   const FactorTable::Column& column = table_.column(peak.x + j * step, lines_);
                   const double density = std::exp(log_integrand(column) - peak.value);
                   visit(column, density);
                   return density;
                 });
    return peak.value + std::log(step * sum);
  }

  Row row_;
  FactorTable table_;
  std::optional<double> entropy_;
  std::vector<Group> groups_;
  std::vector<int> lines_;  // those in use, in order; the next two go with them
  std::vector<double> powers_;
  std::vector<Means> means_;
};

Learner::Learner(const Row& row) : posterior_(std::make_unique<Posterior>(row)) {}

Learner::~Learner() = default;

double Learner::log_evidence(std::span<const Repeats> seen) {
  return seen.empty() ? 0 : posterior_->log_evidence(seen);
}

NextRule Learner::next_rule(std::span<const Repeats> seen) {
  return seen.empty() ? posterior_->first_rule() : posterior_->next_rule(seen);
}

}  // namespace randlang::theory
