#include "language/weighing.hpp"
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

}  // namespace

template <>
void rescale_kernel<kIsa>(ScaledRows& rows, std::size_t row) {
  const std::size_t width = rows.width;
  double *logs = &rows.log[row * width], *linear = &rows.linear[row * width];
  const double top = rows.top[row] = largest(logs, width), shift = top == -kInfinity ? 0 : top;
  for (std::size_t i = 0; i < width; i += kStep) {
    const Doubles scaled = load(logs + i) - shift;
    store(logs + i, scaled);
    store(linear + i, cut_exp(scaled));
  }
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
      combine_rows(tables.rules[a].linear, child.linear, N, padded, sums);
      take_logs(tables, sums, logs,
                [&](std::size_t c) { return weigh_left(tables, a, c, child, terms).log_total(); });
    } else {
      for (std::size_t b = 0; b < N; ++b) logs[b] = weigh_right(tables, a, b, child, terms).log_total();
    }
  }
}

template <>
void join_kernel<kIsa>(const MessageTables& tables, Subtree subtree, ScaledRows& messages, std::size_t number,
                       double* scratch) {
  const std::size_t N = tables.N, padded = tables.padded;
  const Scaled left = messages[subtree.left], right = messages[subtree.right];
  double *logs = &messages.log[number * padded], *sums = &messages.linear[number * padded];
  const double* tops = tables.rules.top.data();
  if (std::min(subtree.left, subtree.right) < tables.size()) {
    const bool by_right = subtree.right < tables.size();
    const Contraction& table = by_right ? tables.as_right[subtree.right] : tables.as_left[subtree.left];
    const Scaled other = by_right ? left : right;
    combine_rows(table.transposed.data(), other.linear, N, padded, sums);
    take_logs(tables, sums, logs,
              [&](std::size_t a) { return weigh(table.rows[a], other, padded, scratch).log_total(); });
    tops = table.rows.top.data();
  } else {
    poll_interrupt();
    for (std::size_t a = 0; a < padded; ++a) {
      const Mass mass = a < N ? weigh_right_marginal(tables, a, left, right, scratch) : Mass{};
      sums[a] = mass.sum;
      logs[a] = mass.shift;
    }
    for (std::size_t a = 0; a < padded; a += kStep)
      store(logs + a, load(logs + a) + safe_log(load(sums + a)));
  }
  for (std::size_t a = 0; a < padded; a += kStep) store(logs + a, load(logs + a) + load(tops + a));
  rescale_kernel<kIsa>(messages, number);
  messages.top[number] += messages.top[subtree.left] + messages.top[subtree.right];
}

}  // namespace randlang::boltzmann
RANDLANG_KERNELS_END
