#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "randlang/rules/hierarchy.hpp"
#include "rules/tuples.hpp"

namespace randlang {
namespace {

constexpr std::uint64_t kLanoSalt = 0x4C616E6F2D636667;  // "Lano-cfg"
constexpr std::int64_t kLongestBody = 1000;

std::int64_t draw_from(Lano::Range range, Stream& random) {
  return range.least + static_cast<std::int64_t>(random.below(range.most - range.least + 1));
}

double most_children(const std::vector<std::int64_t>& sizes, Lano::Range rules, Lano::Range lengths) {
  return std::accumulate(sizes.begin(), sizes.end() - 1, 0.0) * rules.most * lengths.most + sizes.back();
}

}  // namespace

Lano::Lano(std::vector<std::int64_t> sizes, Range rules, Range lengths, bool distinct_children,
           bool distinct_bodies)
    : sizes_(std::move(sizes)),
      rules_(rules),
      lengths_(lengths),
      distinct_children_(distinct_children),
      distinct_bodies_(distinct_bodies) {
  require(sizes_.size() >= 2, "there must be at least one layer, and so two alphabets");
  require(std::ranges::min(sizes_) >= 1, "every alphabet needs at least one symbol");
  require(1 <= rules.least && rules.least <= rules.most, "m_min must be from 1 to m_max");
  require(1 <= lengths.least && lengths.least <= lengths.most, "s_min must be from 1 to s_max");
  require(lengths.most <= kLongestBody, "s_max must be at most ", kLongestBody);
  require_layered_size(std::pow(lengths.most, sizes_.size() - 1), most_children(sizes_, rules, lengths));
  for (std::size_t t = 0; t + 1 < sizes_.size(); ++t) {
    require(!distinct_children || lengths.most <= sizes_[t + 1], "a rule cannot have ", lengths.most,
            " distinct children among the ", sizes_[t + 1], " symbols of depth ", t + 1);
    double available = 0;
    for (std::int64_t length = lengths.least; length <= lengths.most; ++length)
      available += bodies(t, length);
    require(!distinct_bodies || sizes_[t] * rules.most <= available, "depth ", t, " may need ",
            sizes_[t] * rules.most, " distinct bodies, and there are only ", available);
  }
}

double Lano::bodies(std::size_t depth, std::int64_t length) const {
  double count = 1;
  for (std::int64_t i = 0; i < length; ++i) count *= sizes_[depth + 1] - distinct_children_ * i;
  return count;
}

// A body that clashes is drawn again with its length, as the authors do. This favours long ones.
LayeredGrammar Lano::draw(std::uint64_t seed) const {
  require_layered_memory(most_children(sizes_, rules_, lengths_));
  std::vector<RuleLayer> layers;
  for (std::size_t t = 0; t + 1 < sizes_.size(); ++t) {
    Stream random(derive(mix(seed_key(seed) ^ kLanoSalt), t));
    std::set<std::vector<Symbol>> taken;
    RuleLayer layer;
    for (std::int64_t a = 0; a < sizes_[t]; ++a, layer.end_head()) {
      for (std::int64_t missing = draw_from(rules_, random); missing > 0;) {
        poll_interrupt();
        std::vector<Symbol> body;
        for (const std::int64_t length = draw_from(lengths_, random); std::ssize(body) < length;) {
          const auto child = static_cast<Symbol>(random.below(sizes_[t + 1]));
          if (!distinct_children_ || std::ranges::count(body, child) == 0) body.push_back(child);
        }
        if (distinct_bodies_ && !taken.insert(body).second) continue;
        layer.add_rule(body);
        --missing;
      }
    }
    layers.push_back(layer.without_repeats());
  }
  return {std::vector<double>(sizes_[0]), std::move(layers), static_cast<Symbol>(sizes_.back())};
}

// Over the layers and a uniform head. With two lengths, the number of short bodies so far is a Markov chain.
std::optional<double> Lano::mean_children(std::size_t depth) const {
  if (!distinct_bodies_ || lengths_.least == lengths_.most) return (lengths_.least + lengths_.most) / 2.0;
  const std::int64_t most = sizes_[depth] * rules_.most, choices = rules_.most - rules_.least + 1;
  if (lengths_.most > lengths_.least + 1 || most > 5000) return std::nullopt;
  const double shorts = bodies(depth, lengths_.least), longs = bodies(depth, lengths_.most);
  std::vector<double> law(most + 1), longs_among{0};  // the mean number of long ones in the first j bodies
  law[0] = 1;
  for (std::int64_t j = 0; j < most; ++j) {
    longs_among.push_back(longs_among.back() + 1);
    for (std::int64_t i = j; i >= 0; --i) {
      if (law[i] == 0) continue;
      const double free_short = 1 - i / shorts, free_long = 1 - (j - i) / longs;
      const double moved = law[i] * (free_short / (free_short + free_long));
      law[i + 1] += moved;
      law[i] -= moved;
      longs_among.back() -= moved;
    }
  }
  double long_share = 0;
  std::vector<double> starts(most + 1);  // the law of the number of rules before a head's
  starts[0] = 1;
  for (std::int64_t a = 0; a < sizes_[depth]; ++a) {
    for (std::int64_t j = a * rules_.most; j >= a * rules_.least; --j) {
      const double chance = std::exchange(starts[j], 0) / choices;
      for (std::int64_t m = rules_.least; m <= rules_.most; ++m) {
        long_share += chance * (longs_among[j + m] - longs_among[j]) / m;
        starts[j + m] += chance;
      }
    }
  }
  return lengths_.least + long_share / sizes_[depth];
}

// The layers are independent, and each treats the symbols below it alike, so their means multiply.
ClosedForms Lano::closed_forms() const {
  double nodes = 0, width = 1, log_rules = 0;
  for (std::size_t t = 0; t + 1 < sizes_.size(); ++t) {
    const std::optional<double> children = mean_children(t);
    if (!children) return {};
    nodes += width;
    width *= *children;
  }
  if (!distinct_bodies_) return {{"mean_length", width}};
  for (std::int64_t m = rules_.least; m <= rules_.most; ++m) log_rules += std::log(m);
  const double entropy = log_rules / (rules_.most - rules_.least + 1);
  return {{"mean_length", width}, {"derivation_entropy", std::log(sizes_[0]) + nodes * entropy}};
}

}  // namespace randlang
