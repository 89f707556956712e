// Cells and vectors leave out the factors p and q of a Bernoulli tree's finished leaves and joins. With
// inside weights C, the closures L and R over left and right children, and a window's expected nodes,
//   due_j   = (Σ_i due_i M C[i, j]  +  nodes M ended_j) L,      ended_j = R Σ_i M ended_i C[i, j].
// On balanced trees each height has its own vectors, and one step down or up takes the place of a closure.
// If the root must branch, the sentences of one word are taken out of the first word's weight, and out of
// that of ending after it. They have no part in anything longer.

#include "inference/bounds/walk.hpp"

#include <numbers>

// NOLINTBEGIN(bugprone-unchecked-optional-access): Bernoulli trees always have their closures
namespace randlang::inference::bounds {
namespace {

// A beam may have lost the likeliest derivation, and a rarity that is far too low makes the next pass very
// slow.
constexpr double kLeastRarity = -30, kLeastBeamRarity = -18, kRarityStep = 6;
// Where the bounds are further apart than this many bits, thresholds follow the upper one.
constexpr double kMostBitsApart = 30;
// A beam does not know how rare a word is before it has made its cell.
constexpr double kBeamWordBits = 6;
// The floors of all the cells that end at a position add up in its vectors.
constexpr double kCellBits = 1;

double log2_of(double value, std::int64_t power) { return std::log2(value) + static_cast<double>(power); }

// The nodes of `all` that are not the root.
Vector without_root(const Vector& all, const Vector& root) {
  if (all.empty()) return {};
  const double unit = power_of_two(root.power - all.power);
  std::vector<double> lows(all.values.size()), highs(lows.size());
  for (std::size_t i = 0; i < lows.size(); ++i) {
    lows[i] = std::max(all.values[i].low - unit * root.values[i].high, 0.0);
    highs[i] = std::max(all.values[i].high - unit * root.values[i].low, 0.0);
  }
  Vector rest = Vector::of(lows, highs, 0, all.power);
  rest.limit_sum({0, all.sum, all.power});
  return rest;
}

// The nodes that begin a sentence below its root. Taking the root out of them all would magnify their error.
Vector first_below_root(const Outlook& outlook, VectorSum& sum, double log_threshold) {
  const double q = outlook.branching;
  sum.open(log_threshold);
  sum.add_hop(outlook.root, outlook.left_hop());
  const Vector all = sum.close(outlook.down_left.value());
  if (all.empty()) return {};
  std::vector<double> lows, highs;
  for (const Vector::Value value : all.values) {
    lows.push_back(q * value.low);
    highs.push_back(q * value.high);
  }
  Vector first = Vector::of(lows, highs, 0, all.power);
  first.limit_sum({0, q * outlook.down_left.value().row_sum * (1 + 1e-9), 0});
  return first;
}

Weight without(Weight all, Weight part) {
  constexpr double kRounding = 0x1p-50;
  const auto shift = static_cast<int>(part.power - all.power);
  return {std::max((all.low - std::ldexp(part.high, shift)) * (1 - kRounding), 0.0),
          std::max((all.high - std::ldexp(part.low, shift)) * (1 + kRounding), 0.0), all.power};
}

}  // namespace

Walk::Walk(const Outlook& outlook) : outlook_(outlook), cells_(outlook.index), sum_(outlook.index) {}

double Walk::bytes(const Language& language, std::size_t words, bool window) {
  const double n = words + 1.0, vector = sizeof(Vector::Value) * language.symbols();
  const auto* balanced = std::get_if<Balanced>(&language.trees());
  if (!balanced) return Spans::bytes(n) + (window ? 2 : 1) * n * vector;
  return (balanced->depth + 1) * (n * (sizeof(Cell) + 2 * sizeof(Vector)) + (window ? 2 * n : 2) * vector);
}

void Walk::run(const Passage& passage, const Cells::Mode& mode, std::span<Focus> focus,
               std::span<Interval> prefixes, const Forecaster& forecaster, Steps& steps, double limit) {
  const std::size_t n = passage.words.size();
  const double q = outlook_.branching, gain = q > 0 ? (1 + 1e-12) / (q * (1 - q)) : 1;
  passage_ = passage;
  cell_bits_ = mode.upper && q > 0 ? bits_for_length(n) + kCellBits : 0;
  cells_.start(mode, steps, limit);
  sum_.start(mode.upper, steps, limit);
  scales_.assign(n + 1, 0);
  due_.assign(place(0, n + 1), {});
  ended_.assign(passage.background ? due_.size() : 0, {});
  q > 0 ? spans_.reset(n) : subtrees_.resize(due_.size());

  const auto record = [&](std::size_t token, Interval found) {
    prefixes[token + 1].narrow({found.low, mode.upper ? found.high : kInfinity});
  };
  const auto note_rarity = [&](std::size_t token, Weight weight, double log_top) {
    const double share = log2_of(weight.low, weight.power) - log_top - scales_[token];
    const double least =
        mode.upper ? std::max(kLeastRarity, focus[token].rarity - 2 * kRarityStep) : kLeastBeamRarity;
    focus[token].rarity = std::clamp(weight.low > 0 ? share : focus[token].rarity - kRarityStep, least, 0.0);
  };
  Cell leaf{};
  for (std::uint32_t j = 0; j < n + (passage.ends || forecaster); ++j) {
    const double rarity = focus[j].rarity - focus[j].finer;
    sum_.refine(focus[j].finer);
    log_threshold_ = scales_[j] + rarity - mode.bits;
    const Weight ending = j == 0 ? begin() : q > 0 ? on_any_trees(j, leaf) : on_balanced_trees(j, leaf);
    const bool below_root = j == 0 && outlook_.root_branches;
    Vector first;
    if (below_root) {
      first = passage.background ? without_root(due_[0], outlook_.root)
                                 : first_below_root(outlook_, sum_, log_threshold_);
    }
    if (sum_.overflowed() || cells_.exhausted(q > 0 ? spans_.size() : subtrees_.size(), n)) return;
    const Vector& due = below_root ? first : due_[place(0, j)];
    if (j == 0 && !due.empty()) scales_[0] = log2_of(due.sum, due.power);
    const Interval end = j == 0 ? kImpossible : log_of(ending, j, j - 1);
    if (forecaster) forecaster({j, due, log_of({1, 1, due.power}, j + 1, j).low, end});
    if (j == n) {
      if (!passage.ends) return;
      record(j, end);
      return note_rarity(j, ending, 0);
    }
    const double word_bits = mode.upper ? rarity + focus[j + 1].rarity : -kBeamWordBits;
    leaf = cells_.leaf(passage.words[j], {word_bits - mode.bits - cell_bits_, true});
    const Weight word = due.dot(leaf, cells_.entries(leaf));
    record(j, log_of(word, j + 1, j));
    note_rarity(j, word, leaf.top > 0 ? log2_of(leaf.top, leaf.power) : 0);
    if (word.high == 0) return;
    most_due_ = {0, gain * word.high, word.power};
    scales_[j + 1] = log2_of(gain * std::max(word.low, word.high * std::exp2(-kMostBitsApart)), word.power);
  }
}

Weight Walk::begin() {
  if (passage_.background) {
    due_[0] = passage_.background->nodes[0];
  } else if (outlook_.down_left) {
    sum_.open(log_threshold_);
    sum_.add(outlook_.root);
    due_[0] = sum_.close(*outlook_.down_left);
    due_[0].limit_sum({0, outlook_.down_left->row_sum * (1 + 1e-9), 0});
  } else {
    due_[place(outlook_.depth, 0)] = outlook_.root;
    most_due_ = {0, 1 + 1e-9, 0};
    descend(0, outlook_.depth);
  }
  return {};
}

Weight Walk::on_any_trees(std::uint32_t end, const Cell& leaf) {
  const Background* const background = passage_.background;
  const std::uint32_t first = background ? 1 : 0;
  spans_.set(end - 1, end, leaf);
  for (std::uint32_t start = end - 1; start-- > first;) spans_.join(cells_, start, end, threshold(start));
  if (background) {
    const Vector& nodes = background->nodes[0];
    sum_.open(log_threshold_ - log2_of(nodes.top, nodes.power));
    if (end == 1) sum_.add(leaf, cells_.entries(leaf));
    for (std::uint32_t i = 1; i < end; ++i) {
      sum_.add_heads(background->by_right, ended_[i], spans_.from(i), cells_.entries(spans_.from(i)));
    }
    ended_[end] = sum_.close(background->up_right.value());
  }
  sum_.open(log_threshold_);
  Index::Head itself{};
  if (end < passage_.words.size()) {
    const Index& index = outlook_.index;
    itself = {passage_.words[end], 1};
    sum_.await(outlook_.down_left.value(),
               index.survey.words ? index.words[itself.head] : std::span<const Index::Head>(&itself, 1));
  }
  for (std::uint32_t i = first; i < end; ++i)
    sum_.add_rights(due_[i], spans_.from(i), cells_.entries(spans_.from(i)));
  if (background) sum_.add_rights(background->nodes[0], ended_[end], background->rights[0]);
  due_[end] = sum_.close(outlook_.down_left.value());
  due_[end].limit_sum(most_due_);
  const Vector& root = outlook_.root;
  if (end == 1 && outlook_.root_branches)
    return background ? without(root.dot(ended_[1]), root.dot(leaf, cells_.entries(leaf))) : Weight();
  return background ? root.dot(ended_[end]) : root.dot(spans_.from(0), cells_.entries(spans_.from(0)));
}

// A sentence has only the subtrees that start at multiples of their width, and a window has them everywhere.
Weight Walk::on_balanced_trees(std::uint32_t end, const Cell& leaf) {
  const Background* const background = passage_.background;
  const int depth = outlook_.depth;
  const int highest = std::min<int>(depth, background ? std::bit_width(end - 1) - 1 : std::countr_zero(end));
  const auto ending_here = [&](int height) -> Cell& {
    return subtrees_[place(height, end - (1U << height))];
  };
  ending_here(0) = leaf;
  for (int height = 1; height <= highest; ++height) {
    const std::uint32_t start = end - (1U << height), split = end - (1U << (height - 1));
    ending_here(height) = cells_.join({&subtrees_[place(height - 1, start)], 1}, &ending_here(height - 1),
                                      split, threshold(start));
  }
  const auto add_rights = [&](int height) {
    Vector& heads = due_[place(height + 1, end - (1U << height))];
    sum_.add_rights(heads, ending_here(height), cells_.entries(ending_here(height)));
    heads = {};
  };
  due_[place(0, end - 1)] = {};
  if (!background) {
    if (highest == depth) return outlook_.root.dot(ending_here(depth), cells_.entries(ending_here(depth)));
    sum_.open(log_threshold_);
    add_rights(highest);
    (due_[place(highest, end)] = sum_.close()).limit_sum(most_due_);
    descend(end, highest);
    return {};
  }

  for (int height = highest + 1; height <= depth; ++height) {
    const Vector& nodes = background->nodes[height];
    sum_.open(log_threshold_ - std::max(log2_of(nodes.top, nodes.power), 0.0));
    if (height == 0) {
      sum_.add(leaf, cells_.entries(leaf));
    } else if (height - 1 > highest) {
      sum_.add_hop(ended_[place(height - 1, end)], {outlook_.marginals, background->parents, {}});
    } else {
      sum_.add_heads(background->by_right, ended_[place(highest, end - (1U << highest))],
                     ending_here(highest), cells_.entries(ending_here(highest)));
    }
    ended_[place(height, end)] = sum_.close();
  }
  for (int height = depth - 1; height >= 0; --height) {
    sum_.open(log_threshold_);
    sum_.add_hop(due_[place(height + 1, end)], outlook_.left_hop());
    if (height <= highest) {
      add_rights(height);
    } else {
      sum_.add_rights(background->nodes[height + 1], ended_[place(height, end)],
                      background->rights[height + 1]);
    }
    (due_[place(height, end)] = sum_.close()).limit_sum(most_due_);
  }
  return outlook_.root.dot(ended_[place(depth, end)]);
}

void Walk::descend(std::uint32_t position, int from) {
  for (int height = from - 1; height >= 0; --height) {
    sum_.open(log_threshold_);
    sum_.add_hop(due_[place(height + 1, position)], outlook_.left_hop());
    (due_[place(height, position)] = sum_.close()).limit_sum(most_due_);
  }
}

Threshold Walk::threshold(std::uint32_t start) const {
  return {log_threshold_ - scales_[start] - cell_bits_};
}

// Puts back the factors of this many leaves and joins, and a window's chance to open at any one token.
// A root that must branch has no factor.
Interval Walk::log_of(Weight weight, std::size_t leaves, std::size_t joins) const {
  if (weight.high == 0) return kImpossible;
  const double q = outlook_.branching;
  double unit = static_cast<double>(weight.power) * std::numbers::ln2;
  const double chosen = static_cast<double>(joins) - outlook_.root_branches;
  const double tree = q > 0 ? leaves * std::log1p(-q) + chosen * std::log(q) : 0;
  const double rounding = 1e-12 + 0x1p-48 * (std::abs(unit) + std::abs(tree));
  unit += tree - (passage_.background ? std::log(passage_.background->tokens) : 0);
  return {std::log(weight.low) + unit - rounding, std::log(weight.high) + unit + rounding};
}

}  // namespace randlang::inference::bounds
// NOLINTEND(bugprone-unchecked-optional-access)
