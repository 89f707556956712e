#include "randlang/rules/hierarchy.hpp"

#include <cmath>
#include <set>
#include <string>

#include "randlang/numeric/error.hpp"
#include "randlang/numeric/memory.hpp"
#include "randlang/numeric/parallel.hpp"
#include "randlang/numeric/random.hpp"

namespace randlang {
namespace {

constexpr std::uint64_t kHierarchySalt = 0x4869657261726368;  // "Hierarch"
constexpr double kLongestSentence = 0x1p30, kMostChildren = 0x1p30;
// With the normal form that a language makes of them.
constexpr double kBytesPerChild = 300;

}  // namespace

Hierarchy::Hierarchy(std::int64_t v, std::int64_t m, std::int64_t s, std::int64_t L)
    : v_(v), m_(m), s_(s), L_(L) {
  require(v >= 2 && s >= 2, "v and s must be at least 2");
  require(m >= 1 && L >= 1, "m and L must be at least 1");
  require(length() <= kLongestSentence, "a sentence of s^L = ", length(),
          " words is too long: the most is 2^30");
  const double most = std::round(std::pow(v, s - 1));
  require(m <= most, "m must be at most v^(s − 1) = ", most, ", since no two rules have the same children");
  require(1.0 * v * m * s * L <= kMostChildren, "there are too many rules: v m s L must be at most 2^30");
}

std::vector<Symbol> Hierarchy::layer(std::uint64_t seed, std::int64_t depth) const {
  Stream stream(derive(derive(mix(seed_key(seed) ^ kHierarchySalt), s_), depth));
  std::set<std::vector<Symbol>> taken;
  std::vector<Symbol> children, tuple(s_);
  for (std::uint64_t draws = 1; std::ssize(taken) < v_ * m_; ++draws) {
    if (draws % 4096 == 0) poll_interrupt();
    for (Symbol& child : tuple) child = static_cast<Symbol>(stream.below(v_));
    if (taken.insert(tuple).second) children.insert(children.end(), tuple.begin(), tuple.end());
  }
  return children;
}

RuleList Hierarchy::rules(std::uint64_t seed) const {
  require_memory(kBytesPerChild * v_ * m_ * s_ * L_, "the rules of this hierarchy");
  const auto number = [&](std::int64_t depth, std::int64_t a) { return static_cast<Symbol>(depth * v_ + a); };
  std::vector<std::string> symbols, words;
  std::vector<Production> rules;
  for (std::int64_t depth = 0; depth < L_; ++depth) {
    const std::vector<Symbol> children = layer(seed, depth);
    for (std::int64_t a = 0; a < v_; ++a) symbols.push_back(message('D', depth, '_', a));
    for (std::int64_t i = 0; i < std::ssize(children); ++i) {
      if (i % s_ == 0) rules.push_back({number(depth, i / s_ / m_), {}});
      rules.back().body.push_back(depth + 1 < L_ ? Item{number(depth + 1, children[i])}
                                                 : Item{children[i], true});
    }
  }
  const Symbol start = number(L_, 0);
  symbols.emplace_back("S");
  for (std::int64_t a = 0; a < v_; ++a) {
    rules.push_back({start, {Item{number(0, a)}}});
    words.push_back(std::to_string(a));
  }
  return {std::move(symbols), std::move(words), std::move(rules), start};
}

double Hierarchy::length() const { return std::round(std::pow(s_, L_)); }

double Hierarchy::sentence_entropy() const { return std::log(v_) + std::log(m_) * (length() - 1) / (s_ - 1); }

double Hierarchy::entropy_per_word() const { return sentence_entropy() / length(); }

double Hierarchy::hidden_entropy() const { return std::log(m_) / s_; }

double Hierarchy::participation() const { return 1.0 / m_; }

}  // namespace randlang
