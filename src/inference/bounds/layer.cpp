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

constexpr std::uint64_t kMostInAll = 40'000'000, kMostInRow = 4096, kLeastInRow = 32;
constexpr double kLeastCut = 1e-13;
// The cut is set from this share of the rows.
constexpr Symbol kRowsForSampled = 64, kLeastSampled = 24, kMostSampled = 128;

// A long row is summed until its bounds are this close, or this many times deeper than it is listed.
constexpr double kSumTolerance = 5e-6, kDeepSumTolerance = 2e-7;
constexpr std::uint64_t kSumDepth = 16;
// Covers the rounding of a row's sum, and weights that are out of order by their own rounding.
constexpr double kSumRounding = 2e-7, kOrderRounding = 1e-6;
// Of finding a rule's rank from its symbols, and of finding its weight.
constexpr double kRankSteps = 20, kWeightSteps = 200;

// From bounds on Σ e^(X − top).
Norm norm_between(double top, double low, double high) {
  low *= 1 - kSumRounding;
  return {top, std::log(low), low / (high * (1 + kSumRounding)) * (1 - 0x1p-21)};
}

// Lists the heavy ones among weights w = e^(X − top), with no symbols yet, and returns their places.
// `untaken` bounds the sum of the row's other weights.
Buffer<std::uint64_t> list_heavy(HeavyRow& row, std::span<const double> X, std::span<const double> w,
                                 double log_cut, double untaken) {
  Buffer<std::uint64_t> places(X.size());
  std::size_t count = 0;
  for (std::size_t i = 0; i < X.size(); ++i) {
    const bool heavy = row.norm.log_high(X[i]) >= log_cut;
    places[count] = i;
    count += heavy;
    untaken += w[i] * !heavy;
  }
  places.resize(count);
  const double unit = std::exp(-row.norm.log_sum);
  row.rules.resize(count);
  for (std::size_t i = 0; i < count; ++i) row.rules[i].weight = rounded_up(w[places[i]] * unit);
  row.unlisted = std::min(1.0, untaken * unit * (1 + 10 * kOrderRounding) + 1e-250);
  return places;
}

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
  Buffer<double> logs, weights;
  // Computes the weights of the blocks before this one, and returns the sum of the new ones.
  const auto compute = [&](int block) {
    const std::size_t known = logs.size();
    logs.resize(first_rank(block) - 1);
    weights.resize(logs.size());
    rows.ranked(head, edges.data(), known + 1, std::span(logs).subspan(known), nullptr);
    return exponentials(std::span(logs).subspan(known), X[0], weights.data() + known);
  };
  const double sum = compute(summed);
  HeavyRow row;
  row.norm = norm_between(X[0], sum + least[summed], sum + most[summed]);
  for (int j = 0; j < law.blocks; ++j) row.ceilings.push_back(row.norm.log_high(X[j]) + kOrderRounding);

  int listed = 1;
  while (listed < law.blocks && first_rank(listed) <= ranks && row.ceilings[listed] >= log_cut) ++listed;
  if (listed > summed) compute(listed);
  const std::size_t taken = first_rank(listed) - 1;
  const double untaken = std::reduce(weights.begin() + taken, weights.end(), most[std::max(listed, summed)]);
  Buffer<std::uint64_t> columns = list_heavy(row, std::span(logs).first(taken), weights, log_cut, untaken);
  RANDLANG_DISPATCH(columns_at_kernel)(law, head, columns);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const auto high = static_cast<Symbol>(columns[i] >> 32), low = static_cast<Symbol>(columns[i]);
    row.rules[i].left = law.pairs ? high : low;
    row.rules[i].right = law.pairs ? low : 0;
  }
  return row;
}

HeavyRow read_stored(const Rows& rows, Symbol head, double log_cut) {
  Buffer<double> logs(rows.width()), weights(rows.width());
  rows.write_row(head, logs);
  const double top = largest(logs);
  if (top == -kInfinity) return {};
  const double sum = exponentials(logs, top, weights.data());
  HeavyRow row;
  row.norm = norm_between(top, sum, sum);
  const Buffer<std::uint64_t> places = list_heavy(row, logs, weights, log_cut, 0);
  for (std::size_t i = 0; i < places.size(); ++i) {
    row.rules[i].left = places[i] / rows.rights();
    row.rules[i].right = places[i] % rows.rights();
  }
  return row;
}

}  // namespace

Layer::Layer(const Rows& rows)
    : rows_(&rows),
      wanted_(std::clamp(std::min(kMostInAll / rows.heads(), std::max<std::uint64_t>(rows.width() / 8, 512)),
                         kLeastInRow, kMostInRow)),
      most_summed_(kSumDepth * wanted_),
      sum_tolerance_(kSumTolerance) {
  choose_cut();
}

void Layer::choose_cut() {
  log_cut_ = std::log(kLeastCut);
  mean_unlisted_ = 0;
  const Symbol sampled =
      std::min(std::clamp(rows_->heads() / kRowsForSampled, kLeastSampled, kMostSampled), rows_->heads());
  std::vector<float> weights;
  for (Symbol i = 0; i < sampled; ++i) {
    poll_interrupt();
    const HeavyRow row = read(std::uint64_t{i} * rows_->heads() / sampled, 2 * wanted_);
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

Layer Layer::deepened(std::uint64_t times) const {
  Layer deep = *this;
  deep.sum_tolerance_ = kDeepSumTolerance;
  deep.wanted_ *= times;
  deep.choose_cut();
  return deep;
}

HeavyRow Layer::read(Symbol head, std::uint64_t ranks) const {
  const auto* random = dynamic_cast<const RandomRows*>(rows_);
  return random ? read_random(*random, head, log_cut_, sum_tolerance_, most_summed_, ranks)
                : read_stored(*rows_, head, log_cut_);
}

std::vector<ReadRows::Found> ReadRows::unlisted_on(const Layer& layer, const Line& line, double least,
                                                   Steps& steps) const {
  const double log_least = std::log(least);
  const auto size = static_cast<Symbol>(norms.size());
  std::vector<Symbol> any;
  if (const auto* random = dynamic_cast<const RandomRows*>(&layer.rows())) {
    const auto blocks = std::ranges::count_if(ceilings, [&](double log) { return log >= log_least; });
    RANDLANG_DISPATCH(heavy_on_line_kernel)(random->law(), line, size, (std::uint64_t{1} << blocks) - 1, any);
  } else {
    any.resize(size);
    std::iota(any.begin(), any.end(), 0);
  }
  steps.take(kRankSteps * size + kWeightSteps * any.size());

  const bool any_head = line.head == Line::kAny;
  const std::vector<Symbol> lefts(any.size(), line.left),
      given(any.size(), any_head ? line.right : line.head);
  const std::vector<Symbol>& heads = any_head ? any : given;
  std::vector<double> X(any.size());
  layer.rows().log_weights(heads, lefts, any_head ? given : any, X);
  std::vector<Found> found;
  for (std::size_t i = 0; i < any.size(); ++i) {
    const double log = norms[heads[i]].log_high(X[i]);
    if (log < layer.log_cut() && log >= log_least) found.push_back({any[i], rounded_up(std::exp(log))});
  }
  return found;
}

}  // namespace randlang::inference::bounds
