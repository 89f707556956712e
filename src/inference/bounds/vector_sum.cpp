#include "inference/bounds/vector_sum.hpp"

namespace randlang::inference::bounds {
namespace {

constexpr double kLeastFactor = 0x1p-55;
constexpr double kRunRounding = (kClosureRun + 3) * 0x1p-24;
// A symbol below this share of the floor goes into it.
constexpr double kSeedShareOfFloor = 0.5;
// Unlisted rules are looked up where one symbol's could add this many thresholds to the floor. That stops at
// this share of the heaviest symbol, or at less where a sum is made finer.
constexpr double kWorthRowLookUp = 256, kLeastLookedUp = 1e-3, kLookUpBitsForBit = 1.5;
// Lighter heads of the next word than this share of its heaviest are not awaited.
constexpr double kLeastAwaitedHead = 0.01;
// Covers the rounding of a sum whose terms differ in sign.
constexpr double kSparedShare = 0.9999;
constexpr double kListSteps = 8, kSymbolSteps = 2, kTableSteps = 0.15;

}  // namespace

VectorSum::VectorSum(const Index& index)
    : index_(index),
      symbols_(index.survey.grammar.symbols()),
      lows_((symbols_ + kClosureBlock - 1) / kClosureBlock * kClosureBlock),
      highs_(lows_.size()),
      spared_(symbols_) {}

void VectorSum::start(bool upper, Steps& steps, double limit) {
  upper_ = upper;
  limit_ = limit;
  overflowed_ = false;
  steps_ = &steps;
}

void VectorSum::refine(double bits) {
  least_looked_up_ = kLeastLookedUp * std::exp2(-kLookUpBitsForBit * bits);
}

void VectorSum::open(double log_threshold) {
  power_ = static_cast<std::int64_t>(std::floor(log_threshold));
  threshold_ = std::exp2(log_threshold - static_cast<double>(power_));
  floor_ = visits_ = 0;
  any_ = false;
  std::ranges::fill(lows_, 0);
  std::ranges::fill(highs_, 0);
  awaiting_.reset();
  awaited_.clear();
}

void VectorSum::await(const Closure& closure, std::span<const Index::Head> heads) {
  if (!heads.empty()) awaiting_ = {&closure, heads};
}

// A term whose scale is raised here is far below the threshold, so it adds to no lower bound.
double VectorSum::scale(std::int64_t power) {
  any_ = true;
  overflowed_ = overflowed_ || power - power_ > kMostScale;
  return power_of_two(std::clamp(power - power_, -kMostScale, kMostScale));
}

// The rules of one child, whose value lies between `low` and `high`.
template <VectorSum::Member In, VectorSum::Member Out>
void VectorSum::add_rules(const Groups<Index::Rule>& all, Symbol child, const Vector& in, double low,
                          double high) {
  const auto rules = all[child];
  const double reach = high * in.sum, least = threshold_ / reach;
  low *= index_.shrink;
  auto rule = rules.begin();
  for (; rule != rules.end() && rule->weight >= least; ++rule) {
    const Vector::Value value = in.values[(*rule).*In];
    lows_[(*rule).*Out] += low * rule->weight * value.low;
    highs_[(*rule).*Out] += high * rule->weight * value.high;
  }
  visits_ += kListSteps + 2 * (rule - rules.begin());
  if (rule != rules.end()) {
    floor_ += reach * rule->weight;
    return;
  }
  if (upper_) add_unlisted(child, In == &Index::Rule::head, in, low, high);
}

// Looks up the child's unlisted rules with the heaviest symbols of `in`, and then those with the symbols that
// are awaited. The rules between a light symbol and one that is not awaited go into the floor.
void VectorSum::add_unlisted(Symbol child, bool is_left, const Vector& in, double low, double high) {
  const Layer& layer = index_.survey.rules;
  const double reach = layer.cut() * high, worth = kWorthRowLookUp * threshold_;
  const auto add = [&](Symbol out, float weight, Vector::Value value) {
    lows_[out] += low * weight * value.low;
    highs_[out] += high * weight * value.high;
  };
  const double heavy = std::max(worth / reach, least_looked_up_ * in.top);
  double rest = in.sum;
  const bool any_heavy = heavy <= in.top;
  if (any_heavy) {
    double light = 0;
    for (Symbol symbol = 0; symbol < symbols_; ++symbol) {
      const Vector::Value value = in.values[symbol];
      if (value.high < heavy || steps_->taken() > limit_) {
        light += value.high;
        continue;
      }
      rest -= value.low;
      const Line line = is_left ? Line{symbol, child, Line::kAny} : Line{Line::kAny, symbol, child};
      const double least = threshold_ / (high * value.high);
      for (const auto [out, weight] : index_.rule_rows.unlisted_on(layer, line, least, *steps_))
        add(out, weight, value);
      floor_ += rounded_up(threshold_);
    }
    rest = std::min(light, rest + kOutwards * in.sum);
  }
  floor_ += reach * rest;

  if (!is_left || !awaiting_ || reach * rest <= worth) return;
  const double least_share = std::max(worth / (reach * rest), least_looked_up_);
  for (const auto [right, share] : awaited()) {
    if (share < least_share || steps_->taken() > limit_) break;
    const Line line{Line::kAny, child, right};
    for (const auto [head, weight] :
         index_.rule_rows.unlisted_on(layer, line, threshold_ / (high * rest), *steps_)) {
      if (!any_heavy || in.values[head].high < heavy) add(right, weight, in.values[head]);
    }
    spared_[right] += reach * rest * (1 - kOutwards) - threshold_;
  }
}

// The symbols whose yields are likeliest to begin with the next word, each with its share of the likeliest's.
std::span<const Index::Head> VectorSum::awaited() {
  if (!awaited_.empty() || !awaiting_) return awaited_;
  const auto [closure, heads] = *awaiting_;
  std::vector<float> shares(symbols_);
  for (const Index::Head& head : heads) {
    const float share = head.weight / heads[0].weight;
    if (share < kLeastAwaitedHead) break;
    shares[head.head] += share;
    for (Symbol symbol = 0; symbol < symbols_; ++symbol)
      shares[symbol] += share * closure->row(symbol)[head.head];
    visits_ += kListSteps * symbols_;
  }
  for (Symbol symbol = 0; symbol < symbols_; ++symbol) {
    if (shares[symbol] >= least_looked_up_) awaited_.push_back({symbol, shares[symbol]});
  }
  std::ranges::stable_sort(awaited_, std::greater(), &Index::Head::weight);
  return awaited_;
}

// Children that are all at most 1 add at most `most` to any symbol.
template <VectorSum::Member In, VectorSum::Member Out>
void VectorSum::add_cell(const Groups<Index::Rule>& rules, const Vector& in, double most, const Cell& cell,
                         std::span<const Entry> entries) {
  if (in.empty()) return;
  const double unit = scale(in.power + cell.power);
  floor_ += unit * most * cell.floor;
  for (const Entry& entry : entries) {
    if (unit * most * entry.high < threshold_) {
      floor_ += unit * most * std::min(2 * entry.high, cell.top);
      break;
    }
    add_rules<In, Out>(rules, entry.symbol, in, unit * entry.low, unit * entry.high);
  }
  visits_ += kListSteps;
}

void VectorSum::add_rights(const Vector& heads, const Cell& left, std::span<const Entry> entries) {
  add_cell<&Index::Rule::head, &Index::Rule::other>(index_.rules, heads, heads.sum, left, entries);
}

void VectorSum::add_heads(const Groups<Index::Rule>& by_right, const Vector& left, const Cell& right,
                          std::span<const Entry> entries) {
  add_cell<&Index::Rule::other, &Index::Rule::head>(by_right, left, left.top, right, entries);
}

void VectorSum::add_rights(const Vector& heads, const Vector& left, const Vector& rights) {
  if (heads.empty() || left.empty()) return;
  const double unit = scale(heads.power + left.power);
  const double least = std::max(threshold_ / (unit * heads.top), 2 * left.floor);
  double light = 0;
  for (Symbol symbol = 0; symbol < symbols_; ++symbol) {
    const Vector::Value value = left.values[symbol];
    if (value.high < least) {
      light = std::max<double>(light, value.high);
    } else {
      add_rules<&Index::Rule::head, &Index::Rule::other>(index_.rules, symbol, heads, unit * value.low,
                                                         unit * value.high);
    }
  }
  if (!upper_) return;
  light *= scale(rights.power + left.power);
  for (std::size_t i = 0; i < rights.values.size(); ++i) highs_[i] += light * rights.values[i].high;
}

void VectorSum::add_hop(const Vector& from, const Hop& hop) {
  if (from.empty()) return;
  const double unit = scale(from.power);
  const double heavy = std::max(threshold_, (1 + kSeedShareOfFloor) * unit * from.floor);
  double light = 0;
  for (Symbol symbol = 0; symbol < symbols_; ++symbol) {
    const double high = unit * from.values[symbol].high;
    if (high < heavy) {
      light = std::max(light, high);
      continue;
    }
    const double low = unit * from.values[symbol].low * hop.marginals.shrink, least = threshold_ / high;
    const auto links = hop.links[symbol];
    auto link = links.begin();
    for (; link != links.end() && link->weight >= least; ++link) {
      lows_[link->to] += low * link->weight;
      highs_[link->to] += high * link->weight;
    }
    floor_ += high * (link != links.end() ? link->weight : hop.marginals.cut);
    visits_ += kListSteps + 2 * (link - links.begin());
  }
  if (!upper_) return;
  // Unread rules hold little for any one link, and for any one head that links arrive at.
  const double unread = hop.marginals.unread_in_link * from.sum;
  floor_ += unit * (hop.arriving.empty() ? std::min(unread, hop.marginals.unread * from.top) : unread);
  if (hop.arriving.empty()) floor_ += light;
  for (std::size_t i = 0; i < hop.arriving.size(); ++i) highs_[i] += light * hop.arriving[i];
}

void VectorSum::add(const Cell& cell, std::span<const Entry> entries) {
  const double unit = scale(cell.power);
  floor_ += unit * cell.floor;
  for (const Entry& entry : entries) {
    if (unit * entry.low >= threshold_) lows_[entry.symbol] += unit * entry.low;
    highs_[entry.symbol] += unit * entry.high;
  }
}

void VectorSum::add(const Vector& vector) {
  const double unit = scale(vector.power);
  for (std::size_t i = 0; i < vector.values.size(); ++i) {
    if (unit * vector.values[i].low >= threshold_) lows_[i] += unit * vector.values[i].low;
    highs_[i] += unit * vector.values[i].high;
  }
}

Vector VectorSum::close() {
  steps_->take(visits_ + kSymbolSteps * symbols_);
  if (!any_) return {};
  // The least floor covers any term that underflowed.
  return Vector::of(lows_, std::span(highs_).first(symbols_), upper_ ? floor_ + 0x1p-200 : 0, power_);
}

Vector VectorSum::close(const Closure& closure) {
  const double top = std::max({std::ranges::max(highs_), threshold_, awaited_.empty() ? 0 : floor_}),
               unit = power_of_two(-exponent(top));
  const double least = std::max({threshold_, upper_ ? kSeedShareOfFloor * floor_ : 0, top * kLeastFactor});
  double light = 0, low_sum = 0, high_sum = 0, leaked = 0;
  rows_.clear();
  seeds_.clear();
  for (Symbol symbol = 0; symbol < symbols_; ++symbol) {
    const double low = std::exchange(lows_[symbol], 0), high = std::exchange(highs_[symbol], 0);
    if (high < least && spared_[symbol] == 0) {
      light = std::max(light, high);
    } else {
      seeds_.push_back({symbol, low, high});
    }
  }
  double spared_sum = 0;
  for (auto& [symbol, low, high] : seeds_) {
    // The floor and `light` are given to every symbol below, so one that is spared them takes them back here.
    if (spared_[symbol] > 0) high -= std::exchange(spared_[symbol], 0) + light;
    if (high < 0) {
      high *= kSparedShare * closure.down / closure.up;
      spared_sum -= high;
    }
    rows_.push_back({closure.row(symbol), static_cast<float>(low * unit < kLeastFactor ? 0 : low * unit),
                     static_cast<float>(high * unit)});
    low_sum += low;
    high_sum += std::max(high, 0.0);
    leaked += high * closure.spread[symbol];
  }
  while (rows_.size() % kClosureRun != 0) rows_.push_back({closure.row(0), 0, 0});
  for (std::size_t i = 0; i < rows_.size(); i += kClosureRun) {
    RANDLANG_DISPATCH(add_rows_kernel)(&rows_[i], lows_, highs_);
  }
  visits_ += kTableSteps * rows_.size() * symbols_;

  const bool down = closure.way == Closure::Way::down;
  const double spreading = down && upper_ ? floor_ + light + closure.leak * high_sum : 0;
  floor_ = closure.over * high_sum + 2 * closure.under * spared_sum +
           (down ? 0 : (floor_ + light) * closure.row_sum + closure.leak * leaked);
  const double lower = closure.down * (1 - kRunRounding) / unit,
               raise = closure.up * (1 + kRunRounding) / unit;
  for (Symbol symbol = 0; symbol < symbols_; ++symbol) {
    lows_[symbol] = std::max(0.0, lows_[symbol] * lower - closure.under * low_sum);
    highs_[symbol] = highs_[symbol] * raise + spreading * closure.spread[symbol];
  }
  for (const Seed& seed : seeds_) {
    lows_[seed.symbol] += seed.low;
    highs_[seed.symbol] += seed.high;
  }
  return close();
}

}  // namespace randlang::inference::bounds
