#include "measure/rule_counter.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "measure/observable.hpp"
#include "numeric/exponentials.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/parallel.hpp"
#include "randlang/numeric/random.hpp"
#include "weights/node_keys.hpp"
#include "weights/random_rows.hpp"

namespace randlang {
namespace {

constexpr Symbol kMostSymbols = 128;
constexpr std::uint64_t kMostBranchings = 100'000'000;
// A whole row of weights this far below the heaviest is lost in the rounding of its sum.
constexpr double kNegligible = 47;
constexpr std::size_t kFan = SumTree::kFan;

std::size_t groups_of(std::size_t size) { return (size + kFan - 1) / kFan; }

// Turns weights into running sums, padded with zeros to whole groups. Short chains of additions overlap.
double accumulate_groups(double* weights, std::size_t size) {
  std::fill(weights + size, weights + kFan * groups_of(size), 0.0);
  double before = 0;
  for (double* group = weights; group < weights + size; group += kFan) {
    double sum = 0;
    for (std::size_t i = 0; i < kFan; ++i) group[i] = before + (sum += group[i]);
    before += sum;
  }
  return before;
}

// A branching: 2i or 2i + 1 if it is a child of number i in pre-order, and its depth, which is 0 for a root.
struct Place {
  std::uint32_t slot, depth;
};

// Here and below, idle writes are cheaper than branches that cannot be predicted.
Buffer<Place> bernoulli_places(const Bernoulli& law, std::uint32_t n, Stream& random) {
  Buffer<Place> places(n), waiting(n + 3);
  waiting[0] = {0, 0};  // never removed: the next root
  for (std::uint32_t node = 0, top = 0; node < n; ++node) {
    if (node % 0x100000 == 0xFFFFF) poll_interrupt();
    const std::uint32_t depth = (places[node] = waiting[top]).depth + 1;
    top -= top > 0;
    for (const std::uint32_t slot : {2 * node + 1, 2 * node}) {
      waiting[top + 1] = {slot, depth};
      top += random.uniform() >= law.p_emit;
    }
  }
  return places;
}

Buffer<Place> shaped_places(const TreeLaw& law, std::uint32_t n, Stream& random) {
  Buffer<Place> places(n), waiting(n + 2);
  Buffer<std::uint8_t> shape;
  for (std::uint32_t node = 0; node < n; shape.clear()) {
    poll_interrupt();
    draw_shape(law, random, shape);
    waiting[0] = {0, 0};
    for (std::size_t i = 0, top = 0; i < shape.size() && node < n; ++i) {
      const std::uint32_t depth = (places[node] = waiting[top]).depth + 1;
      waiting[top] = {2 * node + 1, depth};
      waiting[top + 1] = {2 * node, depth};
      node += shape[i];
      top += 2 * std::size_t{shape[i]} - 1;
    }
  }
  return places;
}

}  // namespace

Skeleton::Name Skeleton::name_of(const Language& language, std::uint64_t branchings) {
  const auto* fixed = std::get_if<Symbol>(&language.root());
  const Bernoulli limits = is_limited(language.trees()) ? std::get<Bernoulli>(language.trees()) : Bernoulli();
  return {1.0 * branchings,        1.0 * language.trees().index(),
          language.mean_length(),  1.0 * limits.min_length,
          1.0 * limits.max_length, fixed ? *fixed : -1.0 * language.symbols()};
}

Skeleton::Skeleton(const Language& language, std::uint64_t branchings, std::uint64_t key)
    : name(name_of(language, branchings)) {
  require_memory(48.0 * branchings, message("a corpus of ", branchings, " branchings"));
  const auto n = static_cast<std::uint32_t>(branchings);
  Stream random(key);
  const Bernoulli* const bernoulli = plain_bernoulli(language.trees());
  const Buffer<Place> places =
      bernoulli ? bernoulli_places(*bernoulli, n, random) : shaped_places(language.trees(), n, random);

  std::vector<std::uint32_t>& next = depth_ends;
  next.resize(std::ranges::max(places, {}, &Place::depth).depth + 2);
  for (const Place& place : places) ++next[place.depth + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  slots.resize(2 * std::size_t{n} + next[1]);
  const auto* fixed = std::get_if<Symbol>(&language.root());
  for (std::uint8_t& root : std::span(slots).last(next[1])) {
    root = static_cast<std::uint8_t>(fixed ? *fixed : random.below(language.symbols()));
  }
  head_slots.resize(n);
  in_pre_order.resize(n);
  uniforms.resize(n);
  leading_bits.resize(n);
  for (std::uint32_t i = 0; i < n; ++i) {
    const auto [slot, depth] = places[i];
    const std::uint32_t node = in_pre_order[i] = next[depth]++;
    head_slots[node] = depth == 0 ? 2 * n + node : 2 * in_pre_order[slot / 2] + slot % 2;
    uniforms[i] = random.uniform();
  }
  std::ranges::transform(uniforms, leading_bits.begin(),
                         [](double u) { return static_cast<std::uint8_t>(u * 256); });
}

void RuleCounter::check(const Language& language, const Selection& selection) {
  constexpr const char* kNeeds = "the fast method needs ";
  require(language.symbols() <= kMostSymbols, kNeeds, "N up to ", kMostSymbols, ", not ", language.symbols());
  require(language.measure() == Measure::local, kNeeds, "the local measure");
  require(!language.grammar().word_rules(), kNeeds, "a grammar without T");
  require(!std::holds_alternative<std::vector<double>>(language.root()), kNeeds, "a fixed or a uniform root");
  require(language.mean_length() > 1, kNeeds, "a mean sentence length above 1");
  require(selection.branchings > 0 && selection.branchings <= kMostBranchings, kNeeds,
          "the corpus length in branchings, up to 1e8");
  for (const Observable* observable : observables(selection)) {
    require(observable->fast, "the fast method cannot measure ", observable->name);
  }
}

void RuleCounter::draw_normals(Symbol N) {
  N_ = N;
  width_ = N_ * N;
  normals_.resize(N * width_);
  children_.resize(2 * N * width_);
  uses_.assign(N * width_, 0);
  const RandomRows rows(seed_, N, N, true, 0.5 * portable_log(N));  // of variance 1
  const Buffer<Edge> edges = rows.edges(0, N);
  Buffer<std::uint64_t> columns(width_);
  for (Symbol head = 0; head < N; ++head) {
    const std::size_t first = head * width_;
    rows.ranked(head, &edges[head * (edges.size() / N)], 1, {&normals_[first], width_}, columns.data());
    for (std::size_t i = 0; i < width_; ++i) {
      children_[2 * (first + i)] = static_cast<std::uint8_t>(columns[i] >> 32);
      children_[2 * (first + i) + 1] = static_cast<std::uint8_t>(columns[i]);
    }
  }
}

Measurements RuleCounter::measure(double x, const Language& like, const Selection& selection) {
  const std::uint64_t n = selection.branchings.value_or(0);
  if (like.symbols() != N_) draw_normals(like.symbols());
  if (!skeleton_ || skeleton_->name != Skeleton::name_of(like, n))
    skeleton_ = std::make_unique<Skeleton>(like, n, mix(seed_key(seed_) + 2));
  const double sigma = RandomRows(seed_, N_, N_, true, x).law().sigma;
  weigh(sigma);
  rules_.resize(n + kSlack);
  RANDLANG_DISPATCH(draw_ranks_kernel)(tree_, children_.data(), width_, *skeleton_, rules_.data());
  return count(sigma, selection);
}

void RuleCounter::weigh(double sigma) {
  // Rank 2^j is the heaviest from there on.
  std::size_t kept = 1;
  for (const double* row = normals_.data(); row < normals_.data() + normals_.size(); row += width_) {
    while (kept < width_ && sigma * (row[0] - row[kept]) < kNegligible) kept = 2 * kept + 1;
  }
  std::vector<std::size_t> sizes{std::min(kept, width_)};
  while (sizes.front() > kFan) sizes.insert(sizes.begin(), groups_of(sizes.front()));
  const int levels = tree_.levels = static_cast<int>(sizes.size());
  auto& starts = tree_.starts;
  for (int level = 0; level < levels; ++level)
    starts[level + 1] = starts[level] + kFan * (groups_of(sizes[level]) + 1);
  tree_.sums.resize(N_ * starts[levels]);
  tree_.totals.resize(N_);

  for (std::size_t head = 0; head < N_; ++head) {
    const double* const normals = &normals_[head * width_];
    double* const sums = &tree_.sums[head * starts[levels]];
    const std::span weights(sums + starts[levels - 1], sizes.back());
    for (std::size_t i = 0; i < weights.size(); ++i) weights[i] = sigma * normals[i];
    exponentials(weights, weights[0], weights.data());
    tree_.totals[head] = accumulate_groups(weights.data(), weights.size());
    for (int level = levels - 1; level >= 0; --level) {
      for (std::size_t i = 0; level + 1 < levels && i < sizes[level]; ++i) {
        sums[starts[level] + i] = sums[starts[level + 1] + kFan * i + kFan - 1];
      }
      // No search passes the last entry, however its target was rounded.
      std::fill(sums + starts[level] + sizes[level] - 1, sums + starts[level + 1], kInfinity);
    }
  }
}

Measurements RuleCounter::count(double sigma, const Selection& selection) {
  const std::size_t n = skeleton_->in_pre_order.size(), tenth = n / 10;
  Buffer<std::uint32_t> seen(std::min(n, uses_.size()));
  std::vector<std::uint64_t> marks = log_marks(n);
  const auto at_tenth = marks.insert(std::ranges::lower_bound(marks, tenth), tenth) - marks.begin();
  const std::uint32_t* const order = skeleton_->in_pre_order.data();
  std::size_t distinct = 0, done = 0, early = 0;
  Curve growth;
  for (std::ptrdiff_t mark = 0; mark < std::ssize(marks); ++mark) {
    const std::span nodes(order + done, marks[mark] - done);
    distinct +=
        RANDLANG_DISPATCH(count_uses_kernel)(rules_.data(), nodes, uses_.data(), seen.data() + distinct);
    done = marks[mark];
    if (mark == at_tenth) early = distinct;
    if (mark != at_tenth) growth.add(done, distinct);
  }

  std::vector<double> log_sums(N_);
  for (std::size_t head = 0; head < N_; ++head) {
    log_sums[head] = sigma * normals_[head * width_] + portable_log(tree_.totals[head]);
  }
  Buffer<std::uint64_t> counts(distinct);
  Buffer<double> chances(distinct);
  double log_weight = 0, surprise = 0;
  for (std::size_t i = 0; i < distinct; ++i) {
    const double X = sigma * normals_[seen[i]];
    counts[i] = std::exchange(uses_[seen[i]], 0);
    chances[i] = X - log_sums[seen[i] / static_cast<std::uint32_t>(width_)];
    log_weight += counts[i] * X;
    surprise -= counts[i] * chances[i];
  }
  exponentials(chances, 0, chances.data());

  const double chance = std::inner_product(counts.begin(), counts.end(), chances.begin(), 0.0);
  const RuleUses uses{1.0 * width_,   std::move(growth), 1.0 * early, counts,
                      log_weight / n, surprise / n,      chance / n};
  Measurements out;
  out.numbers["branchings"] = n;
  for (const Observable* observable : observables(selection)) observable->fast(uses, out);
  return out;
}

}  // namespace randlang
