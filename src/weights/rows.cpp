#include "randlang/weights/rows.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/exponentials.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang {
namespace {

void require_below(std::span<const Symbol> symbols, Symbol bound) {
  const Symbol top = symbols.empty() ? 0 : std::ranges::max(symbols);
  require(top < bound, "index ", top, " is out of range: it must be from 0 to ", bound - 1);
}

}  // namespace

void Rows::log_weights(std::span<const Symbol> heads, std::span<const Symbol> lefts,
                       std::span<const Symbol> rights, std::span<double> out) const {
  require(heads.size() == out.size() && lefts.size() == out.size() &&
              (rights.empty() || rights.size() == out.size()),
          "the arrays of symbols differ in length");
  require_below(heads, heads_);
  require_below(lefts, lefts_);
  require_below(rights, rights_);
  constexpr std::size_t kBatch = 1 << 16;
  for (std::size_t first = 0; first < out.size(); first += kBatch) {
    if (first > 0) poll_interrupt();
    const std::size_t count = std::min(kBatch, out.size() - first);
    look_up(heads.subspan(first, count), lefts.subspan(first, count),
            rights.empty() ? rights : rights.subspan(first, count), out.subspan(first, count));
  }
}

Buffer<double> Rows::written_out(int threads) const {
  const std::uint64_t K = width();
  require_memory(8.0 * heads_ * K, message("the tensor of ", heads_, " × ", K, " weights"));
  Buffer<double> all(heads_ * K);
  const std::size_t per_task = std::max<std::uint64_t>(1, (1 << 16) / K);
  parallel_for((heads_ + per_task - 1) / per_task, threads, [&](std::size_t task, int /*worker*/) {
    const std::size_t end = std::min<std::size_t>(heads_, (task + 1) * per_task);
    for (std::size_t head = task * per_task; head < end; ++head) write_row(head, {&all[head * K], K});
  });
  return all;
}

RowSummary Rows::summary(Symbol head) const {
  require_below({&head, 1}, heads_);
  Buffer<double> row(width());
  write_row(head, row);
  return summarise(row);
}

RowSummary summarise(std::span<const double> log_weights) {
  const double top = largest(log_weights);
  if (top == -kInfinity) return {-kInfinity, 0, 0, 0, 0};
  Buffer<double> weights(log_weights.size());
  const double sum = exponentials(log_weights, top, weights.data());
  double below_top = 0, squares = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    below_top += weights[i] * std::min(top - log_weights[i], 1e300);  // A missing rule adds 0, not NaN.
    squares += weights[i] * weights[i];
  }
  below_top /= sum;
  return {top + std::log(sum), 0, top - below_top, squares / (sum * sum), std::log(sum) + below_top};
}

}  // namespace randlang
