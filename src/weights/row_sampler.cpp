#include "weights/row_sampler.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numeric/alias.hpp"
#include "numeric/exponentials.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/parallel.hpp"
#include "weights/random_rows.hpp"

namespace randlang {
namespace {

constexpr double kTinyTable = 1 << 12;
// Tables of this many slots take a few milliseconds to build and stay in the second-level cache.
constexpr double kSmallTable = 1 << 18;
// Hot rows, which no short list covers, are worth spelling out up to this size.
constexpr double kLargeTable = 1 << 21;
constexpr Symbol kMaxTableHeads = 1 << 14;
// The share of the weight that a list of the heaviest rules aims to leave to the blocks.
constexpr double kBlockShare = 1e-4;
// The share of those blocks that the table of ranks leaves out.
constexpr double kUnheldShare = 0.1;

// A member is drawn from a power of two of ranks, which may overhang the end of the last block.
double ranks_drawn(const RowLaw& law, int j) { return static_cast<double>(std::bit_ceil(law.block_size(j))); }

// Scratch memory for filling a SlotTable row by row.
class SlotWriter {
 public:
  explicit SlotWriter(SlotTable& table) : table_(&table), alias_(std::size_t{1} << table.bits) {}

  // The place for a row's weights; it ends up holding the ties.
  std::span<double> weights(Symbol head) { return {&table_->ties[head * alias_.size()], alias_.size()}; }

  void finish(Symbol head, std::size_t entries) {
    if (head % 64 == 63 || entries > 4096) poll_interrupt();
    const std::span<double> keep = weights(head);
    std::fill(keep.begin() + entries, keep.end(), 0.0);
    build_alias(keep, alias_, work_);
    std::uint32_t* const slots = &table_->slots[head * keep.size()];
    const int bits = table_->bits;
    const auto levels = static_cast<double>(std::uint64_t{1} << (32 - bits));
    for (std::size_t i = 0; i < keep.size(); ++i) {
      const auto threshold = static_cast<std::int32_t>(std::min(keep[i] * levels, levels - 1));
      slots[i] = static_cast<std::uint32_t>(threshold) << bits | alias_[i];
      keep[i] = keep[i] * levels - threshold;
    }
  }

 private:
  SlotTable* table_;
  Buffer<std::uint32_t> alias_, work_;
};

WholeRows whole_rows(const Rows& rows) {
  WholeRows whole{SlotTable(rows.heads(), rows.width()), rows.rights()};
  SlotWriter writer(whole.table);
  for (Symbol head = 0; head < rows.heads(); ++head) {
    const std::span<double> row = writer.weights(head).first(rows.width());
    rows.write_row(head, row);
    double top = largest(row);
    if (top == -kInfinity) top = row[0] = 0;
    exponentials(row, top, row.data());
    writer.finish(head, row.size());
  }
  return whole;
}

// Turns the log weights of blocks first, first + 1, ... into their masses over e^(the first log weight).
void to_masses(const RowLaw& law, int first, std::span<double> blocks) {
  exponentials(blocks, blocks[0], blocks.data());
  for (int i = 0; i < std::ssize(blocks); ++i) blocks[i] *= ranks_drawn(law, first + i);
}

// Where the blocks end that hold all but `share` of a typical row from block `first` on.
int blocks_that_matter(const RandomRows& rows, int first, double share) {
  const RowLaw& law = rows.law();
  if (first == law.blocks) return first;
  std::vector<Edge> typical(law.blocks);
  for (int j = 0; j < law.blocks; ++j) {
    const double above = static_cast<double>(std::uint64_t{1} << j) / static_cast<double>(law.width + 1);
    typical[j] = {above, 1 - above};
  }
  Buffer<double> mass = rows.log_weights_at(std::span(typical).subspan(first));
  to_masses(law, first, mass);
  std::partial_sum(mass.begin(), mass.end(), mass.begin());
  return first + 1 +
         static_cast<int>(std::ranges::lower_bound(mass, (1 - share) * mass.back()) - mass.begin());
}

// The least and the most that the construction's Gamma variates can be.
std::pair<double, double> gamma_range(double shape) {
  if (shape == 1) return {1e-16, 36.8};
  const double d = shape - 1.0 / 3, t = RowLaw::kLargestNormal / std::sqrt(9 * d), low = std::max(0.0, 1 - t),
               high = 1 + t;
  return {d * low * low * low, d * high * high * high};
}

// walk_edges in interval arithmetic.
void bound_edges(BoundedRows& rows) {
  const RowLaw& law = rows.law;
  for (int j = 0; j < law.blocks; ++j) {
    const int first = j - j % RowLaw::kGroup, last = std::min(first + RowLaw::kGroup, law.blocks) - 1;
    std::pair<double, double> before, after = gamma_range(law.step_past(last));
    for (int step = first; step <= last; ++step) {
      const auto [low, high] = gamma_range(RowLaw::step_to(step));
      auto& sum = step <= j ? before : after;
      sum = {sum.first + low, sum.second + high};
    }
    const double least = first ? rows.least[first - 1] : 0, most = first ? rows.most[first - 1] : 0;
    constexpr double kRounding = 1e-13;
    rows.least[j] = (1 - kRounding) * (least + (1 - least) * before.first / (before.first + after.second));
    rows.most[j] =
        std::min(1.0, (1 + kRounding) * (most + (1 - most) * before.second / (before.second + after.first)));
  }
  rows.least[law.blocks] = rows.most[law.blocks] = 1;
}

}  // namespace

SlotTable::SlotTable(Symbol heads, std::uint64_t entries)
    : bits(std::max<int>(1, std::bit_width(entries - 1))) {
  const double size = std::ldexp(heads, bits);
  require(size <= 0x1p31, "a stored grammar can be sampled up to 2^31 weights a layer, and this has ", size);
  require_memory(12 * size, "the sampling table");
  slots.resize(static_cast<std::size_t>(size));
  ties.resize(slots.size());
}

HeaviestRows heaviest_rows(const RandomRows& rows, int spelled_blocks) {
  const RowLaw& law = rows.law();
  const std::size_t spelled = std::min(law.width, (std::uint64_t{1} << spelled_blocks) - 1);
  const std::size_t others = law.blocks - spelled_blocks;
  HeaviestRows out{
      law,
      rows.heads(),
      spelled_blocks,
      SlotTable(rows.heads(), spelled + 2 * others),
      {},
      {},
      std::make_unique<RankTable>(law, rows.heads(), blocks_that_matter(rows, spelled_blocks, kUnheldShare))};
  out.outcomes.resize(out.table.slots.size(), 0);
  out.blocks.reserve(rows.heads() * others);
  const Buffer<Edge> edges = rows.edges(0, rows.heads());
  const Buffer<double> at_edges = rows.log_weights_at(edges);
  SlotWriter writer(out.table);
  Buffer<std::uint64_t> columns(spelled);
  for (Symbol head = 0; head < rows.heads(); ++head) {
    const std::size_t edge = head * (law.blocks + std::size_t{1});
    const std::span<double> weights = writer.weights(head).first(spelled + 2 * others);
    const auto outcome = [&](std::size_t entry) -> std::uint32_t& {
      return out.outcomes[entry * out.heads + head];
    };
    rows.ranked(head, &edges[edge], 1, weights.first(spelled), columns.data());
    for (std::size_t i = 0; i < spelled; ++i) outcome(i) = HeaviestRows::outcome_of(columns[i]);
    const std::span<double> doubtful = weights.subspan(spelled, others), sure = weights.last(others);
    std::copy_n(at_edges.begin() + edge + spelled_blocks, others, doubtful.begin());
    exponentials(weights.first(spelled + others), at_edges[edge], weights.data());
    for (std::size_t k = 0; k < others; ++k) {
      const int j = spelled_blocks + static_cast<int>(k);
      const double near = doubtful[k], far = k + 1 < others ? std::min(near, doubtful[k + 1]) : 0;
      doubtful[k] = (near - far) * ranks_drawn(law, j);
      sure[k] = far * ranks_drawn(law, j);
      outcome(spelled + k) = HeaviestRows::kDoubtfulBlock + j;
      outcome(spelled + others + k) = HeaviestRows::kSureBlock + j;
      out.blocks.push_back(
          {edges[edge + j].above, edges[edge + j + 1].above, at_edges[edge + j], near > 0 ? far / near : 0});
    }
    writer.finish(head, weights.size());
  }
  return out;
}

BoundedRows bounded_rows(const RandomRows& rows) {
  BoundedRows out{rows.law()};
  const RowLaw& law = out.law;
  bound_edges(out);
  std::vector<Edge> least(law.blocks);
  for (int j = 0; j < law.blocks; ++j) least[j] = {out.least[j], 1 - out.least[j]};
  std::ranges::copy(rows.log_weights_at(least), out.log_weight.begin());
  const auto masses = [&](int first) {
    std::vector<double> mass(out.log_weight.begin() + first, out.log_weight.begin() + law.blocks);
    to_masses(law, first, mass);
    return mass;
  };
  const auto sum = [](std::span<const double> mass) {
    return std::accumulate(mass.begin(), mass.end(), 0.0);
  };

  // The bounds on the first edges are very loose. They serve only for rows so hot that it does not matter.
  const int loose = std::min(law.blocks, BoundedRows::kMaxOwnBlocks);
  const std::vector<double> all = masses(0);
  out.own_blocks = sum(std::span(all).first(loose)) < 0.5 * sum(all) ? 0 : loose;
  if (out.own_blocks < law.blocks) {
    const std::vector<double> shared = masses(out.own_blocks);
    out.log_shared_mass = out.log_weight[out.own_blocks] + portable_log(sum(shared));
    std::partial_sum(shared.begin(), shared.end() - 1, std::back_inserter(out.shared_sums));
    for (double& below : out.shared_sums) below /= sum(shared);
  }
  for (int j = 0; j <= law.blocks; ++j) {
    out.rough[j] = {static_cast<float>(out.least[j]), static_cast<float>(out.most[j]),
                    static_cast<float>(out.log_weight[j] / law.sigma)};
  }
  auto from = out.guide.begin();
  int block = out.own_blocks;
  for (const double below : out.shared_sums) {
    const auto mixed =
        std::min(out.guide.begin() + static_cast<int>(below * out.guide.size()), out.guide.end() - 1);
    std::fill(std::min(from, mixed), mixed, block++);
    *mixed = BoundedRows::kMixed;
    from = mixed + 1;
  }
  std::fill(from, out.guide.end(), block);
  return out;
}

RowSampler row_sampler(const Rows& rows, bool pairs) {
  const auto* random = dynamic_cast<const RandomRows*>(&rows);
  const double weights = static_cast<double>(rows.heads()) * static_cast<double>(rows.width());
  if (!random || weights <= kTinyTable) return {whole_rows(rows), pairs};
  if (rows.heads() > kMaxTableHeads) {
    if (weights <= kLargeTable) return {whole_rows(rows), pairs};
    return {bounded_rows(*random), pairs};
  }
  const int needed = std::max(blocks_that_matter(*random, 0, kBlockShare), 4), blocks = random->law().blocks;
  const int affordable = std::bit_width(static_cast<std::uint64_t>(kSmallTable / rows.heads())) - 2;
  const bool short_list_serves = needed <= std::min(affordable, blocks - 3);
  if (weights <= kLargeTable && !short_list_serves) return {whole_rows(rows), pairs};
  return {heaviest_rows(*random, std::min({needed, affordable, blocks})), pairs};
}

}  // namespace randlang
