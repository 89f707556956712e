// The making of one cell. With children s + u·1, and rows that sum to at most 1,
//   parent[a] ≤ Σ M_abc sL_b sR_c + uR Σ M_abc sL_b + uL Σ M_abc sR_c + uL uR.
// Whatever is not computed is bounded for all heads at once, and added to the floor.

#include <array>
#include <bit>

#include "inference/bounds/chart.hpp"

namespace randlang::inference::bounds {
namespace {

// No threshold is further than this from the cell's unit, and so no product of values can underflow.
constexpr int kRangeBits = 64;
constexpr std::int64_t kLeastScale = -200;
constexpr double kLeastValue = 0x1p-300;

// A beam expects each join to cost at most this many bits, which empties the spans that no likely parse uses.
constexpr int kJoinBits = 6;
// The root's symbol need not be among the likeliest over the whole sentence.
constexpr int kRootBits = 8;
// Unlisted rules are looked up where they could add this many thresholds to the floor.
constexpr double kWorthLookUp = 512, kWorthWordLookUp = 256;
// An entry below this share of the floor goes into it.
constexpr double kShareOfFloor = 0.5;
constexpr double kEntrySteps = 8, kCellSteps = 20;

double power_of_two(std::int64_t power) { return std::bit_cast<double>((power + 1023) << 52); }
int exponent(double value) { return static_cast<int>(std::bit_cast<std::int64_t>(value) >> 52) - 1023; }

}  // namespace

void Chart::open(std::uint32_t start, std::uint32_t end, std::int64_t power, int beam_bits) {
  is_root_ = end - start == words_.size();
  power_ = power;
  floor_ = 0;
  opened_at_ = steps_->taken();
  double bits = -beam_bits - (is_root_ ? kRootBits : 0);
  if (pruning_.guide) bits = from_[start] + to_[end] + (is_root_ ? pruning_.guide->root : 0) - power;
  threshold_ = std::exp2(std::clamp<double>(bits, -kRangeBits, kRangeBits));
}

[[gnu::always_inline]] inline Chart::Entry& Chart::pending(Symbol head) {
  if (place_[head] == 0) {
    pending_.push_back({0, 0, head, {}});
    place_[head] = pending_.size();
  }
  return pending_[place_[head] - 1];
}

[[gnu::always_inline]] inline void Chart::add(Symbol head, double low, double high, Origin origin) {
  Entry& entry = pending(head);
  entry.low += low;
  entry.high += high;
  origin.term = static_cast<float>(low);
  if (origin.term > entry.origin.term) entry.origin = origin;
}

// Adds the unlisted rules with these children, whose values multiply to between `low` and `high`.
void Chart::look_up(const Layer& layer, std::span<const Norm> norms, Symbol left, Symbol right, double low,
                    double high, Origin origin) {
  constexpr std::size_t kChunk = 256;
  std::array<Symbol, kChunk> heads, lefts, rights;
  std::array<double, kChunk> logs;
  lefts.fill(left);
  rights.fill(right);
  const double least = std::log(threshold_ / high);
  for (std::size_t first = 0; first < norms.size(); first += kChunk) {
    const std::size_t count = std::min(kChunk, norms.size() - first);
    std::iota(heads.begin(), heads.end(), first);
    layer.rows().log_weights({heads.data(), count}, {lefts.data(), count}, {rights.data(), count},
                             {logs.data(), count});
    for (std::size_t i = 0; i < count; ++i) {
      const double log = norms[first + i].log_high(logs[i]);
      if (log >= layer.log_cut() || log < least) continue;
      origin.weight = rounded_up(std::exp(log));
      add(heads[i], low * origin.weight, high * origin.weight, origin);
    }
    steps_->take(Steps::kLookUp * count);
  }
  floor_ += rounded_up(threshold_);
}

Chart::Cell Chart::leaf(std::uint32_t position) {
  const Symbol word = words_[position];
  if (!index_.survey.words) {
    open(position, position + 1, 0, 0);
    threshold_ = std::min(threshold_, 1.0);
    add(word, 1, 1, {0, 1, 0, 0, 0});
    return close({}, 0);
  }
  const Layer& layer = *index_.survey.words;
  const auto rules = index_.words[word];
  open(position, position + 1, 0, pruning_.bits - exponent(rules.empty() ? layer.cut() : rules[0].weight));
  std::size_t i = 0;
  for (; i < rules.size() && rules[i].weight >= threshold_; ++i) {
    add(rules[i].head, rules[i].weight, rules[i].weight, {0, rules[i].weight, 0, 0, 0});
  }
  if (i == rules.size() && layer.cut() > kWorthWordLookUp * threshold_) {
    look_up(layer, index_.word_norms, word, 0, 1, 1, {});
  } else {
    floor_ = i < rules.size() ? rules[i].weight : layer.cut();
  }
  return close(index_.word_norms, -kRangeBits);
}

Chart::Cell Chart::join(std::span<const Cell> lefts, const Cell* rights, std::uint32_t start,
                        std::uint32_t first_split, std::uint32_t end) {
  std::int64_t power = lefts[0].power + rights[0].power;
  for (std::size_t k = 1; k < lefts.size(); ++k) power = std::max(power, lefts[k].power + rights[k].power);
  open(start, end, power, pruning_.bits + (pruning_.upper ? 0 : kJoinBits));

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
    if (!pruning_.upper) continue;
    apply_marginals(left, scale * right.floor, index_.with_left);
    apply_marginals(right, scale * left.floor, index_.with_right);
    floor_ += scale * left.floor * right.floor;
  }
  floor_ += skipped;
  steps_->take(static_cast<double>(lefts.size()));
  return close(index_.rule_norms, power - (pruning_.upper ? kRangeBits : kJoinBits));
}

void Chart::apply_rules(const Cell& left, const Cell& right, double scale, std::uint32_t split) {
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
      const std::uint32_t place = right_place_[rule->right];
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
double Chart::look_up_pairs(std::uint32_t left, std::span<const Entry> rights, double scale,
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
    look_up(layer, index_.rule_norms, one.symbol, other.symbol, scale * one.low * other.low, high,
            {0, 0, split, left, static_cast<std::uint32_t>(&other - entries_.data())});
  }
  steps_->take(static_cast<double>(rights.size()));
  return rest;
}

void Chart::apply_marginals(const Cell& cell, double other_floor, const Groups<Index::Head>& marginals) {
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
Chart::Cell Chart::close(std::span<const Norm> norms, std::int64_t least_power) {
  steps_->take(kCellSteps + kEntrySteps * pending_.size());
  // A value is a sum of positive terms, with a few roundings for each step at most.
  const double rounding = 0x1p-50 * (steps_->taken() - opened_at_);
  double top = 0;
  for (const Entry& entry : pending_) top = std::max(top, entry.high);
  double least =
      std::max(threshold_, pruning_.upper ? kShareOfFloor * floor_ : top * power_of_two(-pruning_.bits));
  if (is_root_) least = 0;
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

  const double kept = ranks > 0 ? top : 0, floor = pruning_.upper ? floor_ + dropped : 0;
  const std::int64_t power =
      std::max(least_power, power_ + exponent((kept + floor) * (1 + 2 * rounding)) + 1);
  const double unit = power_of_two(power_ - power), up = unit * (1 + rounding), down = unit * (1 - rounding);
  const Cell cell{kept * up, pruning_.upper ? std::max(floor * up, kLeastValue) : 0, power,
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
