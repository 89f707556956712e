#include "boltzmann/downward.hpp"
#include "boltzmann/ordered_sums.hpp"
#include "randlang/numeric/parallel.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang::boltzmann {
namespace {

// Draws a lane, and then an entry of that lane. Each running sum ends exactly at the total that its target
// lies below, so an entry of weight 0 is never drawn.
[[gnu::always_inline]] inline Symbol pick(const Mass& mass, const double* weights, std::size_t size,
                                          Stream& random) {
  double target = random.uniform() * mass.sum, sum = 0;
  std::size_t lane = 0, group = 0;
  for (std::size_t j = 0; j + 1 < kGroup; ++j) lane += (sum += mass.lanes[j]) <= target;
  target = random.uniform() * mass.lanes[lane];
  sum = 0;
  for (std::size_t i = lane; i + kGroup < size; i += kGroup) group += (sum += weights[i]) <= target;
  return group * kGroup + lane;
}

[[gnu::always_inline]] inline Rule draw_rule(const ForestMessages& messages, Subtree subtree, Symbol a,
                                             Stream& random, double* weights) {
  const MessageTables& tables = messages.tables();
  const std::size_t padded = tables.padded;
  const Scaled left = messages.message(subtree.left), right = messages.message(subtree.right);
  if (subtree.right < tables.size()) {
    const Symbol b =
        pick(weigh(tables.as_right[subtree.right].rows[a], left, padded, weights), weights, padded, random);
    return {a, b, pick(weigh_right(tables, a, b, right, weights), weights, padded, random)};
  }
  const bool dense = subtree.left >= tables.size();
  if (dense) combine_rows<1>(tables.rules[a].linear, {left.linear}, tables.N, padded, weights);
  const Mass rights = dense ? weigh_right_marginal(tables, a, left, right, weights, weights + padded)
                            : weigh(tables.as_left[subtree.left].rows[a], right, padded, weights);
  const Symbol c = pick(rights, weights, padded, random);
  return {a, pick(weigh_left(tables, a, c, left, weights), weights, padded, random), c};
}

// Level by level, so that neighbouring draws do not wait for each other. A child writes its symbol at its
// first word even if it branches: the leaf there comes later.
template <class DrawRule>
[[gnu::always_inline]] inline void expand(const ForestMessages& messages, OpenNode root, const Workspace& out,
                                          const DrawRule& draw) {
  OpenNode* queue = out.queue;
  std::size_t end = 0;
  const auto open = [&](OpenNode node) {
    queue[end] = node;
    end += node.subtree != 0;
    out.hidden[node.word] = node.symbol;
  };
  open(root);
  for (std::size_t i = 0; i < end; ++i) {
    if (i % 1024 == 1023) poll_interrupt();
    const OpenNode node = queue[i];
    const Subtree subtree = messages.subtree(node.subtree);
    const Rule rule = draw(node, subtree);
    if (out.rules) out.rules[node.rule] = rule;
    const std::uint32_t skipped = messages.subtree(subtree.left).leaves;
    open({subtree.left, rule.left, node.rule + 1, node.word});
    open({subtree.right, rule.right, node.rule + skipped, node.word + skipped});
  }
}

// Adds factor × weights to two rows.
void add_twice(const double* weights, double factor, std::size_t size, double* first, double* second) {
  for (std::size_t i = 0; i < size; i += kStep) {
    const Doubles shares = load(weights + i) * factor;
    store(first + i, load(first + i) + shares);
    store(second + i, load(second + i) + shares);
  }
}

// A count too small to matter is dropped before its products turn subnormal.
bool negligible(double count) { return count < 1e-100; }

// Passes the symbols on a subtree to the child beside a tabulated one, which is settled later.
void spread_beside(const MessageTables& tables, Subtree subtree, const double* heads, Scaled left,
                   Scaled right, TreeCounts& counts, double* weights) {
  const std::size_t N = tables.N, padded = tables.padded;
  const bool by_right = subtree.right < tables.size();
  const ScaledRows& rows = (by_right ? tables.as_right[subtree.right] : tables.as_left[subtree.left]).rows;
  double* waiting =
      by_right ? &counts.as_right[subtree.right * N * padded] : &counts.as_left[subtree.left * N * padded];
  double* other = &counts.symbols[(by_right ? subtree.left : subtree.right) * padded];
  for (std::size_t a = 0; a < N; ++a) {
    if (negligible(heads[a])) continue;
    const Mass mass = weigh(rows[a], by_right ? left : right, padded, weights);
    add_twice(weights, heads[a] / mass.sum, padded, waiting + a * padded, other);
  }
}

// Adds factor × weights to the counts of one head's rules, of right children, and of left children in lanes.
void add_pairs(const MessageTables& tables, const double* weights, double factor, double* rules,
               double* rights, double* lanes) {
  const std::size_t padded = tables.padded;
  for (std::size_t b = 0; b < tables.N; ++b) {
    const double* row = weights + b * padded;
    double* counts = rules + b * padded;
    Doubles sums[kGroup / kStep] = {};
    for (std::size_t first = 0; first < padded; first += kGroup) {
      for (std::size_t part = 0, c = first; part < kGroup / kStep; ++part, c += kStep) {
        const Doubles shares = load(row + c) * factor;
        store(counts + c, load(counts + c) + shares);
        store(rights + c, load(rights + c) + shares);
        sums[part] += shares;
      }
    }
    for (std::size_t j = 0; j < kGroup; j += kStep)
      store(lanes + b * kGroup + j, load(lanes + b * kGroup + j) + sums[j / kStep]);
  }
}

// Passes the symbols on subtrees without a tabulated child to both children, one head's rules at a time.
void spread_dense(const ForestMessages& messages, std::span<const std::uint32_t> numbers, TreeCounts& counts,
                  double* weights) {
  const MessageTables& tables = messages.tables();
  const std::size_t N = tables.N, padded = tables.padded, each = N * kGroup;
  Buffer<double> lanes(numbers.size() * each, 0.0);
  for (std::size_t a = 0; a < N; ++a) {
    if (a % 8 == 0) poll_interrupt();
    for (std::size_t k = 0; k < numbers.size(); ++k) {
      const double count = counts.symbols[numbers[k] * padded + a];
      if (negligible(count)) continue;
      const Subtree subtree = messages.subtree(numbers[k]);
      const Mass mass =
          weigh_pairs(tables, a, messages.message(subtree.left), messages.message(subtree.right), weights);
      add_pairs(tables, weights, count / mass.sum, &counts.rules[a * N * padded],
                &counts.symbols[subtree.right * padded], &lanes[k * each]);
    }
  }
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    double* lefts = &counts.symbols[messages.subtree(numbers[k]).left * padded];
    for (std::size_t i = 0; i < each; ++i) lefts[i / kGroup] += lanes[k * each + i];
  }
}

}  // namespace

template <>
void derive_kernel<kIsa>(const ForestMessages& messages, std::uint32_t tree,
                         std::span<const AliasTable> pairs, Stream& stream, const Workspace& out) {
  const MessageTables& tables = messages.tables();
  const std::uint32_t N = tables.N, padded = tables.padded;
  Stream random = stream;
  const Mass roots = weigh(tables.root[0], messages.message(tree), padded, out.scratch);
  if (roots.sum == 0) refuse_tree(messages.subtree(tree).leaves);
  const OpenNode root{tree, pick(roots, out.scratch, padded, random), 0, 0};
  if (pairs.empty()) {
    expand(messages, root, out, [&](OpenNode node, Subtree subtree) {
      return draw_rule(messages, subtree, node.symbol, random, out.scratch);
    });
  } else {
    expand(messages, root, out, [&](OpenNode node, Subtree /*subtree*/) {
      const Symbol pair = pairs[(node.subtree - 1) * N + node.symbol].draw(random);
      return Rule{node.symbol, pair / padded, pair % padded};
    });
  }
  stream = random;
}

template <>
double pairs_kernel<kIsa>(const MessageTables& tables, Subtree subtree, std::size_t a, double* out) {
  return weigh_pairs(tables, a, tables.messages[subtree.left], tables.messages[subtree.right], out).sum;
}

template <>
void spread_kernel<kIsa>(const ForestMessages& messages, TreeCounts& counts, double* scratch) {
  constexpr std::size_t kBatch = 16;
  const MessageTables& tables = messages.tables();
  for (std::size_t stage = messages.stages().size(); stage-- > 0;) {
    const auto [numbers, dense] = messages.stages()[stage];
    if (dense) {
      for (std::size_t first = 0; first < numbers.size(); first += kBatch)
        spread_dense(messages, numbers.subspan(first, std::min(kBatch, numbers.size() - first)), counts,
                     scratch);
      continue;
    }
    for (std::size_t i = numbers.size(); i-- > 0;) {
      if (i % 32 == 0) poll_interrupt();
      const Subtree subtree = messages.subtree(numbers[i]);
      spread_beside(tables, subtree, &counts.symbols[numbers[i] * tables.padded],
                    messages.message(subtree.left), messages.message(subtree.right), counts, scratch);
    }
  }
}

template <>
void settle_kernel<kIsa>(const MessageTables& tables, TreeCounts& counts, double* scratch) {
  const std::size_t N = tables.N, padded = tables.padded;
  for (std::size_t number = tables.size(); number-- > 0;) {
    const Scaled message = tables.messages[number];
    double* symbols = &counts.symbols[number * padded];
    for (std::size_t a = 0; a < N; ++a) {
      poll_interrupt();
      double* rules = &counts.rules[a * N * padded];
      for (std::size_t other = 0; other < N; ++other) {
        const std::size_t place = (number * N + a) * padded + other;
        if (const double count = counts.as_right[place]; !negligible(count)) {
          const Mass mass = weigh_right(tables, a, other, message, scratch);
          add_twice(scratch, count / mass.sum, padded, rules + other * padded, symbols);
        }
        if (const double count = counts.as_left[place]; !negligible(count)) {
          const double factor = count / weigh_left(tables, a, other, message, scratch).sum;
          for (std::size_t b = 0; b < N; ++b) symbols[b] += scratch[b] * factor;
          for (std::size_t b = 0; b < N; ++b) rules[b * padded + other] += scratch[b] * factor;
        }
      }
    }
    if (number == 0) break;
    const Subtree subtree = tables.subtrees[number];
    spread_beside(tables, subtree, symbols, tables.messages[subtree.left], tables.messages[subtree.right],
                  counts, scratch);
  }
}

}  // namespace randlang::boltzmann
RANDLANG_KERNELS_END
