#include "inference/bounds/layer.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "numeric/exponentials.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/parallel.hpp"
#include "weights/random_rows.hpp"

namespace randlang::inference::bounds {
namespace {

constexpr std::uint64_t kMostInAll = 30'000'000, kMostInRow = 4096, kLeastInRow = 32;
constexpr double kLeastCut = 1e-13;
constexpr Symbol kSampledRows = 24;

// A long row is summed until its bounds are this close, or this many times deeper than it is listed.
constexpr double kSumTolerance = 5e-6, kDeepSumTolerance = 2e-7;
constexpr std::uint64_t kSumDepth = 16;
// Covers the rounding of a row's sum, and weights that are out of order by their own rounding.
constexpr double kSumRounding = 2e-7, kOrderRounding = 1e-6;

// Takes a row's weights in any order, once the bounds on Σ e^(X − top) are known.
class Lister {
 public:
  Lister(double top, double low, double high, double log_cut)
      : log_cut_(log_cut), low_(low * (1 - kSumRounding)) {
    row_.norm = {top, std::log(low_), low_ / (high * (1 + kSumRounding)) * (1 - 0x1p-21)};
  }

  bool may_list_below(double X) const { return row_.norm.log_high(X) + kOrderRounding >= log_cut_; }
  void take(double X, Symbol left, Symbol right) {
    const double log = row_.norm.log_high(X);
    const double weight = std::exp(log);
    if (log < log_cut_) {
      light_ += weight;
    } else {
      row_.rules.push_back({left, right, rounded_up(weight)});
    }
  }
  // `untaken` bounds Σ e^(X − top) over the weights that were not taken.
  HeavyRow done(double untaken) {
    row_.unlisted = std::min(1.0, (light_ + untaken / low_) * (1 + 10 * kOrderRounding) + 1e-250);
    row_.rules.shrink_to_fit();
    return std::move(row_);
  }

 private:
  double log_cut_, low_, light_ = 0;
  HeavyRow row_;
};

// The weights of block j lie between edges j and j + 1, so the light blocks need not be computed.
HeavyRow read_random(const RandomRows& rows, Symbol head, double log_cut, double tolerance,
                     std::uint64_t most_summed, std::uint64_t ranks) {
  const RowLaw& law = rows.law();
  const Buffer<Edge> edges = rows.edges(head, 1);
  const Buffer<double> X = rows.log_weights_at(edges);
  std::vector<double> least(law.blocks + 1), most(law.blocks + 1);  // the sums from each block on
  for (int j = law.blocks - 1; j >= 0; --j) {
    const auto size = static_cast<double>(law.block_size(j));
    least[j] = least[j + 1] + (j + 1 < law.blocks ? size * std::exp(X[j + 1] - X[0]) : 0);
    most[j] = most[j + 1] + size * std::exp(X[j] - X[0]);
  }
  const auto first_rank = [&](int j) { return std::min(std::uint64_t{1} << j, law.width + 1); };

  int summed = 1;
  while (summed < law.blocks && first_rank(summed) < most_summed &&
         most[summed] - least[summed] > tolerance * least[0]) {
    ++summed;
  }
  Buffer<double> logs(first_rank(summed) - 1);
  rows.ranked(head, edges.data(), 1, logs, nullptr);
  const double sum = exponentials(logs, X[0], nullptr);
  Lister lister(X[0], sum + least[summed], sum + most[summed], log_cut);

  int listed = 1;
  while (listed < law.blocks && first_rank(listed) <= ranks && lister.may_list_below(X[listed])) ++listed;
  double untaken = most[std::max(listed, summed)];
  if (summed > listed)
    untaken += exponentials(std::span(logs).subspan(first_rank(listed) - 1), X[0], nullptr);
  logs.resize(first_rank(listed) - 1);
  Buffer<std::uint64_t> columns(logs.size());
  rows.ranked(head, edges.data(), 1, logs, columns.data());
  for (std::size_t i = 0; i < logs.size(); ++i) {
    const auto high = static_cast<Symbol>(columns[i] >> 32), low = static_cast<Symbol>(columns[i]);
    lister.take(logs[i], law.pairs ? high : low, law.pairs ? low : 0);
  }
  return lister.done(untaken);
}

HeavyRow read_stored(const Rows& rows, Symbol head, double log_cut) {
  Buffer<double> logs(rows.width());
  rows.write_row(head, logs);
  const double top = largest(logs);
  if (top == -kInfinity) return {};
  const double sum = exponentials(logs, top, nullptr);
  Lister lister(top, sum, sum, log_cut);
  for (std::size_t i = 0; i < logs.size(); ++i) lister.take(logs[i], i / rows.rights(), i % rows.rights());
  return lister.done(0);
}

}  // namespace

Layer::Layer(const Rows& rows)
    : rows_(&rows),
      wanted_(std::clamp(std::min(kMostInAll / rows.heads(), std::max<std::uint64_t>(rows.width() / 8, 512)),
                         kLeastInRow, kMostInRow)),
      sum_tolerance_(kSumTolerance),
      log_cut_(std::log(kLeastCut)) {
  const Symbol sampled = std::min(kSampledRows, rows.heads());
  std::vector<float> weights;
  for (Symbol i = 0; i < sampled; ++i) {
    poll_interrupt();
    const HeavyRow row = read(std::uint64_t{i} * rows.heads() / sampled, 2 * wanted_);
    for (const HeavyRow::Rule& rule : row.rules) weights.push_back(rule.weight);
    mean_unlisted_ += row.unlisted / sampled;
  }
  const std::size_t listed = std::min<std::size_t>(wanted_ * sampled, weights.size());
  if (const auto first_out = weights.begin() + listed; first_out != weights.end()) {
    std::ranges::nth_element(weights, first_out, std::greater());
    log_cut_ = std::log(static_cast<double>(*first_out));
    mean_unlisted_ += std::accumulate(first_out, weights.end(), 0.0) / sampled;
  }
  cut_ = rounded_up(std::exp(log_cut_));
  mean_listed_ = static_cast<double>(listed) / sampled;
}

Layer Layer::deepened(double factor) const {
  Layer deep = *this;
  deep.sum_tolerance_ = kDeepSumTolerance;
  deep.log_cut_ = std::max(log_cut_ - std::log(factor), std::log(kLeastCut));
  deep.cut_ = rounded_up(std::exp(deep.log_cut_));
  return deep;
}

HeavyRow Layer::read(Symbol head, std::uint64_t ranks) const {
  const auto* random = dynamic_cast<const RandomRows*>(rows_);
  return random ? read_random(*random, head, log_cut_, sum_tolerance_, kSumDepth * wanted_, ranks)
                : read_stored(*rows_, head, log_cut_);
}

}  // namespace randlang::inference::bounds
