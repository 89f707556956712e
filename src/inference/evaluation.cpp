#include "randlang/inference/evaluation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "measure/sentence_errors.hpp"
#include "randlang/inference/loss.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang::inference {
namespace {

// The mean over the tokens of some rows.
class RowMeans {
 public:
  void add(std::span<const double> row) {
    double sum = 0, size = 0;
    for (const double value : row) {
      if (std::isnan(value)) continue;
      sum += value;
      ++size;
    }
    if (size == 0) return;
    ratio_.add(sum, size);
    means_.push_back(sum / size);
    tokens_ += size;
  }

  double tokens() const { return tokens_; }

  Estimate estimate(Scatter scatter, Symbol words) const {
    if (means_.empty()) return {NAN, NAN};
    const Estimate plain = ratio_.estimate();
    const auto rows = static_cast<double>(means_.size());
    if (!std::isfinite(plain.value)) return {plain.value, NAN};
    if (scatter == Scatter::averaged) return plain;
    if (scatter == Scatter::sentences)
      return {plain.value, loss_error(ratio_.standard_error(), rows, tokens_, words)};
    return {plain.value, mean_window_loss(means_, std::lround(tokens_ / rows), words).error};
  }

 private:
  Ratio ratio_;
  std::vector<double> means_;
  double tokens_ = 0;
};

}  // namespace

ModelLosses model_losses(std::span<const double> logits, std::size_t columns,
                         std::span<const std::int64_t> targets, std::size_t width, int threads) {
  require(width > 0 && targets.size() % width == 0 && logits.size() == targets.size() * columns,
          "logits must have a row of scores for each target");
  require(std::ranges::all_of(targets, [&](std::int64_t one) { return one < std::int64_t(columns); }),
          "logits must have a score for every token");
  const Buffer<double> blank(targets.size(), NAN);
  ModelLosses losses{blank, blank, blank};
  const std::size_t step = 1 + (1 << 16) / (columns + 1);
  parallel_for((targets.size() + step - 1) / step, threads, [&](std::size_t task, int /*worker*/) {
    for (std::size_t i = task * step; i < std::min(targets.size(), (task + 1) * step); ++i) {
      if (targets[i] < 0) continue;
      const auto scores = logits.subspan(i * columns, columns);
      require(std::ranges::all_of(scores, [](double score) { return score < kInfinity; }),
              "logits must not hold NaN or +inf");
      const double sum = log_sum_exp(scores);
      require(sum > -kInfinity, "logits must not be -inf for every token");
      losses.own[i] = sum - scores[targets[i]];
      if (i % width > 0 && targets[i - 1] >= 0) losses.previous[i] = sum - scores[targets[i - 1]];
      if ((i + 1) % width > 0 && targets[i + 1] >= 0) losses.next[i] = sum - scores[targets[i + 1]];
    }
  });
  return losses;
}

PositionMeans position_means(std::span<const double> values, std::size_t width, Scatter scatter,
                             Symbol words) {
  require(width > 0 && values.size() % width == 0, "values must be rows of at least one position");
  PositionMeans means;
  for (std::size_t k = 0; k < width; ++k) {
    poll_interrupt();
    RowMeans column;
    for (std::size_t i = k; i < values.size(); i += width) column.add(values.subspan(i, 1));
    const Estimate mean = column.estimate(scatter, words);
    means.value.push_back(mean.value);
    means.error.push_back(mean.error);
    means.count.push_back(std::llround(column.tokens()));
  }
  RowMeans all;
  for (std::size_t i = 0; i < values.size(); i += width) all.add(values.subspan(i, width));
  means.all = all.estimate(scatter, words);
  return means;
}

Estimate mean_share(std::span<const double> shares, std::span<const std::int64_t> groups) {
  require(!groups.empty() && groups.front() == 0 && groups.back() == std::ssize(shares) &&
              std::ranges::is_sorted(groups),
          "the groups must cover the shares in order");
  if (shares.empty()) return {NAN, NAN};
  Ratio grouped;
  for (std::size_t i = 1; i < groups.size(); ++i) {
    const auto group = shares.subspan(groups[i - 1], groups[i] - groups[i - 1]);
    grouped.add(std::accumulate(group.begin(), group.end(), 0.0), static_cast<double>(group.size()));
  }
  // Agresti and Coull's interval: the scatter is taken with two more shares of 0 and two of 1.
  const double count = static_cast<double>(shares.size()) + 4;
  const double mean = std::accumulate(shares.begin(), shares.end(), 2.0) / count;
  const double square = std::inner_product(shares.begin(), shares.end(), shares.begin(), 2.0) / count;
  const Estimate found = grouped.estimate();
  return {found.value, std::fmax(found.error, std::sqrt((square - mean * mean) / count))};
}

}  // namespace randlang::inference
