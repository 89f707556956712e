// The making of one cell. With children s + u·1, and rows that sum to at most 1,
//   parent[a] ≤ Σ M_abc sL_b sR_c + uR Σ M_abc sL_b + uL Σ M_abc sR_c + uL uR.
// Whatever is not computed is bounded for all heads at once, and added to the floor.

#include "inference/bounds/cells.hpp"

#include <array>

namespace randlang::inference::bounds {
namespace {

// No threshold is further than this from the cell's unit, and so no product of values can underflow.
constexpr int kRangeBits = 64;
constexpr std::int64_t kLeastScale = -200;
constexpr double kLeastValue = 0x1p-300;

// A beam expects each join to cost at most this many bits, which empties the spans that no likely parse uses.
constexpr int kJoinBits = 6;
// Past this, a beam is after unlisted rules, which empty spans would outweigh. So it expects less of those.
constexpr int kListedBeamBits = 41;
// Unlisted rules are looked up where they could add this many thresholds to the floor.
constexpr double kWorthLookUp = 512, kWorthWordLookUp = 256;
// An entry below this share of the floor goes into it.
constexpr double kShareOfFloor = 0.5;
constexpr double kEntrySteps = 8, kCellSteps = 20;

constexpr std::size_t kMostEntries = std::size_t{1} << 24, kMostEntriesForEachCell = 32;

}  // namespace

Cells::Cells(const Index& index)
    : index_(index), place_(index.survey.grammar.symbols()), right_place_(place_.size()) {}

void Cells::start(const Mode& mode, Steps& steps, double limit) {
  mode_ = mode;
  steps_ = &steps;
  limit_ = limit;
  entries_.clear();
}

bool Cells::exhausted(std::size_t cells, std::size_t words) const {
  const std::size_t room = kMostEntries + kMostEntriesForEachCell * cells + 512 * words;
  return steps_->taken() > limit_ || entries_.size() > std::min(room, std::size_t{1} << 31);
}

void Cells::open(std::int64_t power, Threshold threshold) {
  keeps_all_ = threshold.keeps_all;
  power_ = power;
  floor_ = 0;
  opened_at_ = steps_->taken();
  const double bits = threshold.relative ? threshold.log : threshold.log - static_cast<double>(power);
  threshold_ = std::exp2(std::clamp<double>(bits, -kRangeBits, kRangeBits));
}

[[gnu::always_inline]] inline Entry& Cells::pending(Symbol head) {
  if (place_[head] == 0) {
    pending_.push_back({0, 0, head, {}});
    place_[head] = pending_.size();
  }
  return pending_[place_[head] - 1];
}

[[gnu::always_inline]] inline void Cells::add(Symbol head, double low, double high, Origin origin) {
  Entry& entry = pending(head);
  origin.term = static_cast<float>(low);
  if (mode_.best) {
    // `high` already holds the best term so far, which is at least `low`, and what the floors add.
    entry.high += std::max(0.0, high - entry.low);
    if (low <= entry.low) return;
    entry.low = low;
    entry.origin = origin;
    return;
  }
  entry.low += low;
  entry.high += high;
  if (origin.term > entry.origin.term) entry.origin = origin;
}

// Adds the unlisted rules with these children, whose values multiply to between `low` and `high`.
void Cells::look_up(const Layer& layer, const ReadRows& rows, Symbol left, Symbol right, double low,
                    double high, Origin origin) {
  for (const auto [head, weight] :
       rows.unlisted_on(layer, {Line::kAny, left, right}, threshold_ / high, *steps_)) {
    origin.weight = weight;
    add(head, low * weight, high * weight, origin);
  }
  floor_ += rounded_up(threshold_);
}

Cell Cells::leaf(Symbol word, Threshold threshold) {
  if (!index_.survey.words) {
    open(0, threshold);
    threshold_ = std::min(threshold_, 1.0);
    add(word, 1, 1, {0, 1, 0, 0, 0});
    return close({}, 0);
  }
  const Layer& layer = *index_.survey.words;
  const auto rules = index_.words[word];
  if (threshold.relative) threshold.log += exponent(rules.empty() ? layer.cut() : rules[0].weight);
  open(0, threshold);
  std::size_t i = 0;
  for (; i < rules.size() && rules[i].weight >= threshold_; ++i) {
    add(rules[i].head, rules[i].weight, rules[i].weight, {0, rules[i].weight, 0, 0, 0});
  }
  if (i == rules.size() && layer.cut() > kWorthWordLookUp * threshold_) {
    look_up(layer, index_.word_rows, word, 0, 1, 1, {});
  } else {
    floor_ = i < rules.size() ? rules[i].weight : layer.cut();
  }
  return close(index_.word_rows.norms, -kRangeBits);
}

Cell Cells::join(std::span<const Cell> lefts, const Cell* rights, std::uint32_t first_split,
                 Threshold threshold) {
  std::int64_t power = lefts[0].power + rights[0].power;
  for (std::size_t k = 1; k < lefts.size(); ++k) power = std::max(power, lefts[k].power + rights[k].power);
  if (threshold.relative && !mode_.upper) threshold.log -= kJoinBits;
  open(power, threshold);

  double skipped = 0;
  for (std::size_t k = 0; k < lefts.size(); ++k) {
    const Cell &left = lefts[k], &right = rights[k];
    const double scale = power_of_two(std::max(left.power + right.power - power, kLeastScale));
    const double most = scale * (left.top + left.floor) * (right.top + right.floor);
    if (most < threshold_ || steps_->taken() > limit_) {
      skipped += most;
      continue;
    }
    apply_rules(left, right, scale, first_split + k);
    if (!mode_.upper) continue;
    apply_marginals(left, scale * right.floor, index_.with_left);
    apply_marginals(right, scale * left.floor, index_.with_right);
    floor_ += scale * left.floor * right.floor;
  }
  floor_ += skipped;
  steps_->take(static_cast<double>(lefts.size()));
  const int empty_bits = kJoinBits + std::max(mode_.bits - kListedBeamBits, 0) / 2;
  return close(index_.rule_rows.norms, power - (mode_.upper ? kRangeBits : empty_bits));
}

void Cells::apply_rules(const Cell& left, const Cell& right, double scale, std::uint32_t split) {
  if (scale * left.top * right.top < threshold_) {
    floor_ += scale * left.top * right.top;
    return;
  }
  // The pairs with a light entry on either side add at most the largest of them.
  double light = 0;
  const auto heavy = [&](const Cell& cell, double factor) {
    const auto all = entries(cell);
    const auto last = std::ranges::find_if(all, [&](const Entry& e) { return e.high * factor < threshold_; });
    if (last != all.end()) light = std::max(light, std::min(2 * last->high, cell.top) * factor);
    return all.first(last - all.begin());
  };
  const auto lefts = heavy(left, scale * right.top), rights = heavy(right, scale * left.top);
  double right_sum = 0;
  for (std::size_t i = 0; i < rights.size(); ++i) {
    right_place_[rights[i].symbol] = i + 1;
    right_sum += rights[i].high;
  }

  const double cut = index_.survey.rules.cut();
  std::size_t visits = 0;
  for (std::uint32_t i = 0; i < lefts.size() && !rights.empty(); ++i) {
    if (i + 4 < lefts.size()) __builtin_prefetch(index_.rules[lefts[i + 4].symbol].data());
    const double low = scale * lefts[i].low, high = scale * lefts[i].high;
    const double reach = high * right_sum, least = threshold_ / reach;
    const auto rules = index_.rules[lefts[i].symbol];
    auto rule = rules.begin();
    for (; rule != rules.end() && rule->weight >= least; ++rule) {
      const std::uint32_t place = right_place_[rule->other];
      if (place == 0) continue;
      const Entry& other = rights[place - 1];
      add(rule->head, low * other.low * rule->weight, high * other.high * rule->weight,
          {0, rule->weight, split, left.first + i, right.first + place - 1});
      visits += 2;
    }
    visits += rule - rules.begin();
    if (rule != rules.end()) {
      floor_ += rule->weight * reach;
    } else {
      const bool heavy_rest = cut * reach > kWorthLookUp * threshold_;
      floor_ += cut * high * (heavy_rest ? look_up_pairs(left.first + i, rights, scale, split) : right_sum);
    }
  }
  for (const Entry& entry : rights) right_place_[entry.symbol] = 0;
  floor_ += light;
  steps_->take(visits + kEntrySteps * lefts.size() + rights.size());
}

// Returns the sum of the right entries that it leaves.
double Cells::look_up_pairs(std::uint32_t left, std::span<const Entry> rights, double scale,
                            std::uint32_t split) {
  const Layer& layer = index_.survey.rules;
  const Entry& one = entries_[left];
  double rest = 0;
  for (const Entry& other : rights) {
    const double high = scale * one.high * other.high;
    if (layer.cut() * high <= kWorthLookUp * threshold_ || steps_->taken() > limit_) {
      rest += other.high;
      continue;
    }
    look_up(layer, index_.rule_rows, one.symbol, other.symbol, scale * one.low * other.low, high,
            {0, 0, split, left, static_cast<std::uint32_t>(&other - entries_.data())});
  }
  steps_->take(static_cast<double>(rights.size()));
  return rest;
}

void Cells::apply_marginals(const Cell& cell, double other_floor, const Groups<Index::Head>& marginals) {
  if (cell.top * other_floor < threshold_) {
    floor_ += cell.top * other_floor;
    return;
  }
  floor_ += index_.unlisted * cell.top * other_floor;
  double visits = 0;
  for (const Entry& entry : entries(cell)) {
    const double value = entry.high * other_floor, least = threshold_ / value;
    if (value < threshold_) {
      floor_ += 2 * value;
      break;
    }
    const auto heads = marginals[entry.symbol];
    auto one = heads.begin();
    for (; one != heads.end() && one->weight >= least; ++one) pending(one->head).high += value * one->weight;
    floor_ += value * (one != heads.end() ? one->weight : Index::kMarginalCut);
    visits += kEntrySteps + 2 * (one - heads.begin());
  }
  steps_->take(visits);
}

// Keeps the heavy entries, in order of their exponents, and moves every value outwards by its rounding.
Cell Cells::close(std::span<const Norm> norms, std::int64_t least_power) {
  steps_->take(kCellSteps + kEntrySteps * pending_.size());
  // A value is a sum of positive terms, with a few roundings for each step at most.
  const double rounding = 0x1p-50 * (steps_->taken() - opened_at_);
  double top = 0;
  for (const Entry& entry : pending_) top = std::max(top, entry.high);
  double least = std::max(threshold_, mode_.upper ? kShareOfFloor * floor_ : top * power_of_two(-mode_.bits));
  if (keeps_all_) least = 0;
  least = std::max(least, top * power_of_two(-kRangeBits));

  std::array<std::uint32_t, kRangeBits + 2> starts;
  const auto rank = [&](const Entry& entry) { return exponent(top) - exponent(entry.high); };
  const int ranks = top >= least && top > 0 ? exponent(top) - exponent(least) + 1 : 0;
  std::fill_n(starts.begin(), ranks + 1, 0);
  double dropped = 0;
  for (const Entry& entry : pending_) {
    place_[entry.symbol] = 0;
    if (entry.high >= least) {
      ++starts[rank(entry) + 1];
    } else {
      dropped = std::max(dropped, entry.high);
    }
  }
  std::partial_sum(starts.begin(), starts.begin() + ranks + 1, starts.begin());

  const double kept = ranks > 0 ? top : 0, floor = mode_.upper ? floor_ + dropped : 0;
  const std::int64_t power =
      std::max(least_power, power_ + exponent((kept + floor) * (1 + 2 * rounding)) + 1);
  const double unit = power_of_two(power_ - power), up = unit * (1 + rounding), down = unit * (1 - rounding);
  const Cell cell{kept * up, mode_.upper ? std::max(floor * up, kLeastValue) : 0, power,
                  static_cast<std::uint32_t>(entries_.size()), starts[ranks]};
  entries_.resize(entries_.size() + cell.count);
  for (const Entry& entry : pending_) {
    if (entry.high < least) continue;
    // An entry with a lower bound must have a derivation to trace.
    const double shrink = entry.origin.term == 0 ? 0 : norms.empty() ? 1 : norms[entry.symbol].shrink;
    const double low = entry.low * down * shrink;
    entries_[cell.first + starts[rank(entry)]++] = {low < kLeastValue ? 0 : low, entry.high * up,
                                                    entry.symbol, entry.origin};
  }
  pending_.clear();
  return cell;
}

}  // namespace randlang::inference::bounds
