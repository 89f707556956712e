#include "randlang/rules/closure.hpp"

#include <algorithm>
#include <limits>
#include <mutex>
#include <ranges>

#include "randlang/numeric/error.hpp"
#include "rules/components.hpp"
#include "rules/elimination.hpp"

namespace randlang {
namespace {

constexpr Extended kUnbounded = std::numeric_limits<Extended>::infinity();
// Weights arrive as doubles, so a cycle whose weight is this close to 1 cannot be told from one of weight 1.
constexpr Extended kLeastGap = 1e-14;
constexpr int kSweeps = 3000;
// For an elimination where iteration has failed: about a minute.
constexpr double kMostProducts = 2e9;

using Factors = Elimination<Extended>;

// One strongly connected component of several nodes.
class Block {
 public:
  Block(std::size_t size, std::vector<Link> links) : size_(size), links_(std::move(links)) {
    std::ranges::stable_sort(links_, {}, &Link::from);
    factors_ = factorise(5e5 + 4.0 * links_.size());
    direct_ = factors_ != nullptr;
  }

  void solve(std::vector<Extended>& x) const {
    const Extended top = std::ranges::max(x);
    if (top == 0) return;
    if (top == kUnbounded) return diverge(x);
    if (!direct_) {
      if (iterate(x)) return;
      const std::lock_guard lock(factorising_);
      if (!factors_) factors_ = factorise(kMostProducts);
      require(factors_ != nullptr, size_, " symbols of this grammar lead to one another, and they are too ",
              "close to deriving for ever to be summed");
    }
    substitute(*factors_, x);
  }

 private:
  static void diverge(std::vector<Extended>& x) { std::ranges::fill(x, kUnbounded); }

  std::unique_ptr<Factors> factorise(double budget) const {
    auto factors = std::make_unique<Factors>(size_);
    for (const Link& link : links_) factors->add(link.from, link.to, link.weight);
    const bool finished = factors->run(budget, [&](std::uint32_t node) {
      const auto loop = factors->find(node, node);
      const Extended gap = loop ? 1 - factors->entries[*loop].weight : 1;
      return gap > kLeastGap ? gap : kUnbounded;  // An infinite pivot marks divergence, and spreads no NaN.
    });
    return finished ? std::move(factors) : nullptr;
  }

  static void substitute(const Factors& factors, std::vector<Extended>& x) {
    if (std::ranges::max(factors.gap) == kUnbounded) return diverge(x);
    const auto sum = [&](const Factors::List& row) {
      Extended total = 0;
      for (const std::uint32_t entry : row)
        total += factors.entries[entry].weight * x[factors.entries[entry].to];
      return total;
    };
    for (const std::uint32_t i : factors.order) x[i] = (x[i] + sum(factors.lower[i])) / factors.gap[i];
    for (const std::uint32_t i : factors.order | std::views::reverse) {
      x[i] += sum(factors.upper[i]) / factors.gap[i];
    }
  }

  // Sums the series of Gauss–Seidel steps, damped so that it cannot oscillate. If one step scales every entry
  // by between `low` and `high`, so do all later ones (Collatz–Wielandt), which brackets the rest of the
  // series.
  bool iterate(std::vector<Extended>& x) const {
    std::vector<Extended> term = x, next(size_), sum(size_);
    for (const Link& link : links_) {
      if (link.to < link.from) term[link.from] += link.weight * term[link.to];
    }
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      poll_interrupt();
      std::ranges::fill(next, 0);
      for (const Link& link : links_)
        next[link.from] += link.weight * (link.to < link.from ? next : term)[link.to];
      Extended low = kUnbounded, high = 0, share = 0;
      for (std::size_t i = 0; i < size_; ++i) {
        if (term[i] == 0 && next[i] == 0) continue;
        const Extended ratio = term[i] > 0 ? next[i] / term[i] : kUnbounded;
        low = std::min(low, ratio), high = std::max(high, ratio);
        if (term[i] > 0) share = std::max(share, term[i] / (sum[i] + term[i]));
      }
      if (low > 1 - kLeastGap) return diverge(x), true;
      if (high < 1 && share * (high - low) <= 1e-16 * (1 - high) + 1e-17 * share) {
        for (std::size_t i = 0; i < size_; ++i) x[i] = sum[i] + term[i] / (1 - low);
        return true;
      }
      for (std::size_t i = 0; i < size_; ++i) {
        sum[i] += term[i] / 2;
        term[i] = (term[i] + next[i]) / 2;
      }
    }
    return false;
  }

  std::size_t size_;
  std::vector<Link> links_;
  bool direct_;
  mutable std::mutex factorising_;
  mutable std::unique_ptr<Factors> factors_;
};

std::vector<Edge> edges_of(std::size_t size, std::span<const Link> links) {
  std::vector<Edge> edges;
  for (const Link& link : links) {
    require(link.from < size && link.to < size && link.weight >= 0, "a link is out of range or negative");
    if (link.weight > 0) edges.emplace_back(link.from, link.to);
  }
  return edges;
}

}  // namespace

struct Closure::Blocks {
  Components components;
  std::vector<Link> outer = {};                        // between components, in the order of `from`'s
  std::vector<Extended> loops = {};                    // for components of one node
  std::vector<std::unique_ptr<const Block>> big = {};  // for the others
};

Closure::Closure(std::size_t size, std::span<const Link> links) {
  auto blocks = std::make_shared<Blocks>(Blocks{Components(size, edges_of(size, links))});
  const auto& [members, of, place] = blocks->components;
  std::vector<std::vector<Link>> inner(members.size());
  blocks->loops.resize(members.size());
  blocks->big.resize(members.size());
  for (const Link& link : links) {
    const std::uint32_t component = of[link.from];
    if (link.weight == 0) continue;
    if (component != of[link.to]) {
      blocks->outer.push_back(link);
    } else if (members[component].size() == 1) {
      blocks->loops[component] += link.weight;
    } else {
      inner[component].push_back({place[link.from], place[link.to], link.weight});
    }
  }
  std::ranges::stable_sort(blocks->outer, {},
                           [&](const Link& link) { return blocks->components.of[link.from]; });
  for (std::size_t c = 0; c < members.size(); ++c) {
    if (!inner[c].empty()) blocks->big[c] = std::make_unique<Block>(members[c].size(), std::move(inner[c]));
  }
  blocks_ = std::move(blocks);
}

void Closure::apply(std::span<Extended> values) const {
  const Components& components = blocks_->components;
  require(values.size() == components.of.size(), "the vector does not have the size of the matrix");
  auto link = blocks_->outer.begin();
  std::vector<Extended> part;
  for (std::size_t c = 0; c < components.members.size(); ++c) {
    for (; link != blocks_->outer.end() && components.of[link->from] == c; ++link) {
      values[link->from] += link->weight * values[link->to];
    }
    const auto& members = components.members[c];
    if (blocks_->big[c]) {
      part.clear();
      for (const std::uint32_t node : members) part.push_back(values[node]);
      blocks_->big[c]->solve(part);
      for (const std::uint32_t node : members) values[node] = part[components.place[node]];
    } else if (Extended& value = values[members[0]]; blocks_->loops[c] > 0 && value > 0) {
      value = 1 - blocks_->loops[c] > kLeastGap ? value / (1 - blocks_->loops[c]) : kUnbounded;
    }
  }
}

}  // namespace randlang
