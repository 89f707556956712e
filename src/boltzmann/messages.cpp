#include "boltzmann/messages.hpp"

#include <algorithm>
#include <numeric>

#include "randlang/numeric/error.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang::boltzmann {
namespace {

// With the 23 shapes of up to five leaves, about one branching in twenty has no tabulated child.
constexpr std::uint32_t kTabulatedLeaves = 5;

std::vector<Subtree> common_subtrees(const TreeLaw& law) {
  std::vector<Subtree> all(1);
  if (const auto* balanced = std::get_if<Balanced>(&law)) {
    for (std::uint32_t depth = 0; depth < balanced->depth; ++depth)
      all.push_back({depth, depth, 2U << depth});
    return all;
  }
  for (std::uint32_t leaves = 2; leaves <= kTabulatedLeaves; ++leaves) {
    const std::uint32_t smaller = all.size();
    for (std::uint32_t left = 0; left < smaller; ++left) {
      for (std::uint32_t right = 0; right < smaller; ++right) {
        if (all[left].leaves + all[right].leaves == leaves) all.push_back({left, right, leaves});
      }
    }
  }
  return all;
}

ScaledRows scaled_rules(Factors& weights) {
  const std::size_t N = weights.N, padded = pad(N);
  ScaledRows rows(0, N * padded);
  // The source is released before the plain numbers are made, so that two copies exist at most.
  rows.log.resize(N * rows.width, -kInfinity);
  for (std::size_t ab = 0; ab < N * N; ++ab) std::copy_n(&weights.rules[ab * N], N, &rows.log[ab * padded]);
  weights.rules = Buffer<double>();
  rows.linear.resize(rows.log.size());
  rows.top.resize(padded, -kInfinity);
  for (std::size_t a = 0; a < N; ++a) {
    poll_interrupt();
    rows.rescale(a);
  }
  return rows;
}

Contraction contract(const MessageTables& tables, Scaled child, bool on_left, double* scratch) {
  const std::size_t N = tables.N, padded = tables.padded;
  Contraction out{ScaledRows(padded, padded), Buffer<double>(N * padded, 0.0)};
  RANDLANG_DISPATCH(contract_kernel)(tables, child, on_left, out.rows, scratch);
  for (std::size_t a = 0; a < N; ++a) {
    out.rows.rescale(a);
    out.rows.top[a] += tables.rules.top[a];
    for (std::size_t b = 0; b < N; ++b) out.transposed[b * padded + a] = out.rows[a].linear[b];
  }
  return out;
}

}  // namespace

ScaledRows::ScaledRows(std::size_t rows, std::size_t width)
    : width(width), linear(rows * width, 0.0), log(rows * width, -kInfinity), top(rows, -kInfinity) {}

void ScaledRows::rescale(std::size_t row) { RANDLANG_DISPATCH(rescale_kernel)(*this, row); }

MessageTables::MessageTables(Factors& weights, const TreeLaw& law)
    : N(weights.N),
      padded(pad(N)),
      subtrees(common_subtrees(law)),
      parents(size() * size()),
      rules(scaled_rules(weights)),
      root(1, padded),
      messages(size(), padded) {
  std::ranges::copy(weights.root, root.log.begin());
  root.rescale(0);
  std::ranges::copy(weights.emissions(), messages.log.begin());
  messages.rescale(0);
  Buffer<double> scratch = this->scratch();
  for (std::uint32_t number = 0; number < size(); ++number) {
    if (number > 0) {
      const Subtree subtree = subtrees[number];
      parents[subtree.left * size() + subtree.right] = number;
      RANDLANG_DISPATCH(join_kernel)(*this, subtrees, {{&number, 1}, false}, messages, scratch.data());
    }
    as_left.push_back(contract(*this, messages[number], true, scratch.data()));
    as_right.push_back(contract(*this, messages[number], false, scratch.data()));
  }
}

ForestMessages::ForestMessages(const MessageTables& tables)
    : tables_(&tables), subtrees_(tables.subtrees), messages_(tables.messages), scratch_(tables.scratch()) {}

void ForestMessages::clear() {
  subtrees_.resize(tables_->size());
  nodes_ = 0;
}

std::uint32_t ForestMessages::add(std::span<const std::uint8_t> shape) {
  const std::uint32_t tabulated = tables_->size();
  nodes_ += shape.size();
  if (shape.size() > (1 << 20))
    require_memory(20.0 * shape.size(), randlang::message("a tree of ", shape.size() / 2 + 1, " words"));
  stack_.clear();
  // Read backwards, pre-order gives both children just before their parent.
  for (std::size_t i = shape.size(); i-- > 0;) {
    if (!shape[i]) {
      stack_.push_back(0);
      continue;
    }
    const std::uint32_t left = stack_.back();
    stack_.pop_back();
    const std::uint32_t right = stack_.back();
    std::uint32_t number = std::max(left, right) < tabulated ? tables_->parents[left * tabulated + right] : 0;
    if (number == 0) {
      number = subtrees_.size();
      subtrees_.push_back({left, right, subtrees_[left].leaves + subtrees_[right].leaves});
    }
    stack_.back() = number;
  }
  return stack_.back();
}

// Odd stages are dense. Each subtree takes the first stage of its kind that its children allow.
void ForestMessages::schedule() {
  const std::uint32_t tabulated = tables_->size();
  stage_of_.assign(size(), 0);
  std::vector<std::uint32_t> starts(1);
  for (std::uint32_t number = tabulated; number < size(); ++number) {
    const Subtree subtree = subtrees_[number];
    const std::uint32_t after = std::max(stage_of_[subtree.left], stage_of_[subtree.right]);
    const bool dense = std::min(subtree.left, subtree.right) >= tabulated;
    const std::uint32_t stage = stage_of_[number] = after + after % 2 + dense;
    if (stage + 2 > starts.size()) starts.resize(stage + 2);
    ++starts[stage + 1];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  order_.resize(starts.back());
  stages_.clear();
  for (std::size_t stage = 0; stage + 1 < starts.size(); ++stage)
    stages_.push_back(
        {std::span(order_).subspan(starts[stage], starts[stage + 1] - starts[stage]), stage % 2 == 1});
  for (std::uint32_t number = tabulated; number < size(); ++number)
    order_[starts[stage_of_[number]]++] = number;
}

void ForestMessages::propagate() {
  const std::size_t count = size(), width = messages_.width;
  if (count > messages_.top.size()) {
    if (count > (1 << 16))
      require_memory(16.0 * count * width, randlang::message("the global measure on a tree of ",
                                                             subtrees_.back().leaves, " words"));
    messages_.linear.resize(count * width);
    messages_.log.resize(count * width);
    messages_.top.resize(count);
  }
  schedule();
  for (const Stage& stage : stages_)
    RANDLANG_DISPATCH(join_kernel)(*tables_, subtrees_, stage, messages_, scratch_.data());
}

double ForestMessages::weigh_root(std::uint32_t tree, std::span<double> log_probabilities) const {
  for (std::size_t a = 0; a < tables_->N; ++a)
    log_probabilities[a] = tables_->root[0].log[a] + messages_[tree].log[a];
  const double sum = log_sum_exp(log_probabilities);
  if (sum == -kInfinity) refuse_tree(subtrees_[tree].leaves);
  for (double& value : log_probabilities) value -= sum;
  return sum + tables_->root.top[0] + messages_.top[tree];
}

void refuse_tree(std::size_t leaves) {
  refuse("the grammar has no derivation on a tree of length ", leaves,
         ", so the global measure is undefined on it: too many rules are missing");
}

}  // namespace randlang::boltzmann
