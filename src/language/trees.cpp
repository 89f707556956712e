#include "randlang/language/trees.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "language/lengths.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang {
namespace {

std::size_t draw(const Balanced& law, Stream& /*random*/, Buffer<std::uint8_t>& shape) {
  // Leaf i begins as many subtrees as i has trailing zero bits.
  const std::size_t leaves = std::size_t{1} << law.depth;
  for (std::size_t i = 0; i < leaves; ++i) {
    shape.insert(shape.end(), std::countr_zero(i | leaves), 1);
    shape.push_back(0);
  }
  return leaves;
}

// The cycle lemma: exactly one rotation of l leaves and l − 1 branchings, in any order, is a tree.
std::size_t draw(const FixedLength& law, Stream& random, Buffer<std::uint8_t>& shape) {
  const std::size_t start = shape.size(), nodes = 2 * law.length - 1;
  shape.resize(start + 2 * nodes);
  std::uint8_t* const word = &shape[start + nodes];
  Stream own = random;  // A copy stays in a register while bytes are written.
  std::int64_t height = 0, lowest = 0;
  std::size_t branchings = law.length - 1;
  for (std::size_t i = 0; i < nodes; ++i) {
    const bool branches = own.below(nodes - i) < branchings;
    word[i] = branches;
    branchings -= branches;
    // The height above the place, so that one minimum finds the first lowest point.
    height += (2 * branches - 1) * (std::int64_t{1} << 32) + 1;
    lowest = std::min(lowest, height);
  }
  random = own;
  std::rotate_copy(word, word + (lowest & 0xFFFFFFFF), word + nodes, &shape[start]);
  shape.resize(start + nodes);
  return law.length;
}

std::size_t draw(const Bernoulli& law, Stream& random, Buffer<std::uint8_t>& shape) {
  // All trees of one length are equally likely.
  if (law.limited()) return draw(FixedLength{draw_length(law, random)}, random, shape);
  std::int64_t leaves = 0;
  for (std::int64_t open = 1; open > 0;) {
    const bool branches = random.uniform() >= law.p_emit;
    shape.push_back(branches);
    open += branches ? 1 : -1;
    leaves += !branches;
    require(leaves + open <= kMaxLength, "a sentence passed the limit of 2^28 words: raise p_emit");
  }
  return leaves;
}

}  // namespace

Bernoulli::Bernoulli(double p, std::int64_t shortest, std::int64_t longest) : p_emit(p) {
  validate(*this);
  require(shortest >= 1 && shortest <= kMaxLength, "min_length must be from 1 to 2^28, not ", shortest);
  require(longest == kNoLimit || (longest >= shortest && longest <= kMaxLength), "max_length must be from ",
          shortest > 1 ? "min_length = " : "", shortest, " to 2^28, not ", longest);
  require(p < 1 || shortest == 1, "with p_emit = 1 every sentence has one word, so min_length cannot be ",
          shortest);
  min_length = shortest;
  max_length = longest;
  if (limited()) range = forest_range(p, 1, shortest, longest);
}

Bernoulli Bernoulli::with_mean_length(double mean_length) {
  require(mean_length >= 1 && mean_length <= 1e4, "mean_length must be from 1 to 1e4, not ", mean_length);
  return Bernoulli(mean_length / (2 * mean_length - 1));
}

void validate(const TreeLaw& law) {
  if (const auto* bernoulli = std::get_if<Bernoulli>(&law)) {
    const double p = bernoulli->p_emit;
    require(p > 0.5 && p <= 1, "p_emit must be above 1/2, for a finite mean length, and at most 1, not ", p);
    require(p >= Bernoulli::with_mean_length(1e4).p_emit, "p_emit = ", p, " puts the mean length above 1e4");
  } else if (const auto* balanced = std::get_if<Balanced>(&law)) {
    require(balanced->depth >= 0 && balanced->depth <= 28, "depth must be from 0 to 28, not ",
            balanced->depth);
  } else {
    const std::int64_t length = std::get<FixedLength>(law).length;
    require(length >= 1 && length <= kMaxLength, "length must be from 1 to 2^28, not ", length);
  }
}

double mean_length(const TreeLaw& law) {
  if (const auto* bernoulli = std::get_if<Bernoulli>(&law))
    return bernoulli->limited() ? bernoulli->range.mean : bernoulli->p_emit / (2 * bernoulli->p_emit - 1);
  if (const auto* balanced = std::get_if<Balanced>(&law)) return static_cast<double>(1 << balanced->depth);
  return static_cast<double>(std::get<FixedLength>(law).length);
}

bool is_limited(const TreeLaw& law) {
  const auto* bernoulli = std::get_if<Bernoulli>(&law);
  return bernoulli != nullptr && bernoulli->limited();
}

const Bernoulli* plain_bernoulli(const TreeLaw& law) {
  return is_limited(law) ? nullptr : std::get_if<Bernoulli>(&law);
}

bool has_length(const TreeLaw& law, std::size_t length) {
  const auto* bernoulli = std::get_if<Bernoulli>(&law);
  if (!bernoulli) return static_cast<double>(length) == mean_length(law);
  return std::cmp_greater_equal(length, bernoulli->min_length) &&
         std::cmp_less_equal(length, bernoulli->p_emit < 1 ? bernoulli->max_length : 1);
}

double log_tree_probability(const TreeLaw& law, std::size_t length) {
  if (!has_length(law, length)) return -kInfinity;
  if (const auto* bernoulli = std::get_if<Bernoulli>(&law)) {
    const double p = bernoulli->p_emit;
    const double plain = length * std::log(p) + (length > 1 ? (length - 1) * std::log1p(-p) : 0);
    return std::min(plain - bernoulli->range.log_probability, 0.0);
  }
  double log = 0;
  if (std::holds_alternative<FixedLength>(law)) {
    for (std::size_t k = 2; k < length; ++k) log -= std::log1p((length - 1.0) / k);
  }
  return log;
}

double log_within_limits(const Bernoulli& law, std::int64_t leaves, std::int64_t trees) {
  if (trees == 0) return leaves >= law.min_length && leaves <= law.max_length ? 0 : -kInfinity;
  const std::int64_t most = law.max_length - (law.max_length == Bernoulli::kNoLimit ? 0 : leaves);
  return forest_range(law.p_emit, trees, law.min_length - leaves, most).log_probability;
}

std::size_t draw_shape(const TreeLaw& law, Stream& random, Buffer<std::uint8_t>& shape) {
  return std::visit([&](const auto& one) { return draw(one, random, shape); }, law);
}

}  // namespace randlang
