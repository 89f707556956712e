#include "boltzmann/ordered_sums.hpp"
#include "randlang/numeric/parallel.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang::boltzmann {
namespace {

Doubles safe_log(Doubles sums) { return sums < kSafeSum ? splat(-kInfinity) : log(sums); }

// Replaces each sum by its log, or by redo(i) if it is too small to trust.
template <class Redo>
void take_logs(const MessageTables& tables, const double* sums, double* out, const Redo& redo) {
  for (std::size_t i = 0; i < tables.padded; i += kStep) store(out + i, safe_log(load(sums + i)));
  for (std::size_t i = 0; i < tables.N; ++i) {
    if (sums[i] < kSafeSum) [[unlikely]]
      out[i] = redo(i);
  }
}

void rescale(ScaledRows& rows, std::size_t row) {
  const std::size_t width = rows.width;
  double *logs = &rows.log[row * width], *linear = &rows.linear[row * width];
  const double top = rows.top[row] = largest(logs, width), shift = top == -kInfinity ? 0 : top;
  for (std::size_t i = 0; i < width; i += kStep) {
    const Doubles scaled = load(logs + i) - shift;
    store(logs + i, scaled);
    store(linear + i, cut_exp(scaled));
  }
}

// Completes a message whose logs lack the scale of each head's rules.
void finish(Subtree subtree, std::uint32_t number, const double* tops, ScaledRows& messages) {
  double* logs = &messages.log[number * messages.width];
  for (std::size_t a = 0; a < messages.width; a += kStep) store(logs + a, load(logs + a) + load(tops + a));
  rescale(messages, number);
  messages.top[number] += messages.top[subtree.left] + messages.top[subtree.right];
}

void join_beside(const MessageTables& tables, Subtree subtree, std::uint32_t number, ScaledRows& messages,
                 double* scratch) {
  const std::size_t padded = tables.padded;
  const bool by_right = subtree.right < tables.size();
  const Contraction& table = by_right ? tables.as_right[subtree.right] : tables.as_left[subtree.left];
  const Scaled other = messages[by_right ? subtree.left : subtree.right];
  double* sums = &messages.linear[number * padded];
  combine_rows<1>(table.transposed.data(), {other.linear}, tables.N, padded, sums);
  take_logs(tables, sums, &messages.log[number * padded],
            [&](std::size_t a) { return weigh(table.rows[a], other, padded, scratch).log_total(); });
  finish(subtree, number, table.rows.top.data(), messages);
}

// Leaves the sum and the shift of head a in the two rows of each message. `Sets` subtrees share each load of
// a rule.
template <std::size_t Sets = kVectorBytes == 64 ? 4 : 2>
void sum_head(const MessageTables& tables, std::size_t a, std::span<const Subtree> subtrees,
              std::span<const std::uint32_t> numbers, ScaledRows& messages, double* scratch) {
  const std::size_t padded = tables.padded;
  for (; numbers.size() >= Sets; numbers = numbers.subspan(Sets)) {
    std::array<const double*, Sets> lefts{};
    for (std::size_t k = 0; k < Sets; ++k) lefts[k] = messages[subtrees[numbers[k]].left].linear;
    combine_rows<Sets>(tables.rules[a].linear, lefts, tables.N, padded, scratch);
    for (std::size_t k = 0; k < Sets; ++k) {
      const Subtree subtree = subtrees[numbers[k]];
      const Mass mass = weigh_right_marginal(tables, a, messages[subtree.left], messages[subtree.right],
                                             scratch + k * padded, scratch + Sets * padded);
      messages.linear[numbers[k] * padded + a] = mass.sum;
      messages.log[numbers[k] * padded + a] = mass.shift;
    }
  }
  if constexpr (Sets > 1) sum_head<Sets / 2>(tables, a, subtrees, numbers, messages, scratch);
}

void join_dense(const MessageTables& tables, std::span<const Subtree> subtrees,
                std::span<const std::uint32_t> numbers, ScaledRows& messages, double* scratch) {
  const std::size_t N = tables.N, padded = tables.padded;
  for (std::size_t a = 0; a < N; ++a) {
    if (a % 32 == 0) poll_interrupt();
    sum_head(tables, a, subtrees, numbers, messages, scratch);
  }
  for (const std::uint32_t number : numbers) {
    double *logs = &messages.log[number * padded], *sums = &messages.linear[number * padded];
    for (std::size_t a = N; a < padded; ++a) logs[a] = sums[a] = 0;
    for (std::size_t a = 0; a < padded; a += kStep)
      store(logs + a, load(logs + a) + safe_log(load(sums + a)));
    finish(subtrees[number], number, tables.rules.top.data(), messages);
  }
}

}  // namespace

template <>
void rescale_kernel<kIsa>(ScaledRows& rows, std::size_t row) {
  rescale(rows, row);
}

template <>
void contract_kernel<kIsa>(const MessageTables& tables, Scaled child, bool on_left, ScaledRows& out,
                           double* scratch) {
  const std::size_t N = tables.N, padded = tables.padded;
  double *sums = scratch, *terms = scratch + padded;
  for (std::size_t a = 0; a < N; ++a) {
    poll_interrupt();
    double* logs = &out.log[a * padded];
    if (on_left) {
      combine_rows<1>(tables.rules[a].linear, {child.linear}, N, padded, sums);
      take_logs(tables, sums, logs,
                [&](std::size_t c) { return weigh_left(tables, a, c, child, terms).log_total(); });
    } else {
      for (std::size_t b = 0; b < N; ++b) logs[b] = weigh_right(tables, a, b, child, terms).log_total();
    }
  }
}

template <>
void join_kernel<kIsa>(const MessageTables& tables, std::span<const Subtree> subtrees,
                       ForestMessages::Stage stage, ScaledRows& messages, double* scratch) {
  if (stage.dense) {
    // The messages of a batch and one head's rules stay in cache together.
    constexpr std::size_t kBatch = 64;
    for (std::size_t first = 0; first < stage.numbers.size(); first += kBatch)
      join_dense(tables, subtrees,
                 stage.numbers.subspan(first, std::min(kBatch, stage.numbers.size() - first)), messages,
                 scratch);
    return;
  }
  for (const std::uint32_t number : stage.numbers) {
    if (number % 32 == 0) poll_interrupt();
    join_beside(tables, subtrees[number], number, messages, scratch);
  }
}

}  // namespace randlang::boltzmann
RANDLANG_KERNELS_END
