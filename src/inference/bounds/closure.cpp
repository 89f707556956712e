// L = I + q M (I + q M (…)), from the inside out. Step k from the top weighs q^k, so it needs only the links
// above a cut that grows with k. What it skips adds at most q^(k+1) · cut_k · Σ_a L[a, b] to column b.

#include "inference/bounds/closure.hpp"

#include "inference/bounds/steps.hpp"
#include "randlang/numeric/error.hpp"

namespace randlang::inference::bounds {
namespace {

// The first cut is this many times that of the marginals, and each is 1 / (kCutSlack · q) times the last.
constexpr double kFirstCut = 10, kCutSlack = 1.2;
// The relative error of one step in floats, and the most that dropping tiny entries takes from any other.
constexpr double kStepRounding = (kClosureRun + 3) * 0x1p-24, kDropped = 1e-18;
// A path of k steps has k times the error of one. Those longer than this are bounded by their total weight.
constexpr int kShortPath = 16;
constexpr double kStepsForLink = 4;
// Smaller entries are dropped, so that no product is subnormal.
constexpr double kLeastEntry = 1e-20;
// So many rows of a block stay in the cache of one core.
constexpr Symbol kRowsInTile = 2048;
constexpr std::size_t kLinksForTiles = 40;  // for each head: fewer are not worth tiles

// The links that reach `least`, in groups by the tile that they lead to, and then by head.
Marginals::Links tiled(const Marginals::Links& links, Symbol rows_in_tile, float least) {
  const std::size_t N = links.size();
  return {N * ((N + rows_in_tile - 1) / rows_in_tile), [&](const auto& add) {
            for (std::size_t head = 0; head < N; ++head) {
              for (const Marginals::Link& link : links[head]) {
                if (link.weight < least) break;
                add(link.to / rows_in_tile * N + head, link);
              }
            }
          }};
}

}  // namespace

void Closure::require_room(Symbol symbols) {
  require_memory(4.0 * symbols * (symbols + kClosureBlock),
                 message("the table for prefixes at N = ", symbols));
}

Closure::Closure(const Marginals& marginals, const Marginals::Links& links, double q, Way way, int threads)
    : way(way), row_sum(1 / (1 - q)) {
  const auto N = static_cast<Symbol>(links.size());
  const std::size_t blocks = (N + kClosureBlock - 1) / kClosureBlock;
  stride = blocks * kClosureBlock;
  require_room(N);

  std::vector<Marginals::Links> levels;  // Each has its own copy, to be read straight through.
  double cut = kFirstCut * marginals.cut, reach = q, steps = 0;
  for (; cut < 1; cut /= kCutSlack * q, reach *= q) {  // NOLINT(bugprone-float-loop-counter): it is geometric
    leak += reach * rounded_up(cut);
    poll_interrupt();
    const bool many = levels.empty() || levels.back().items().size() > kLinksForTiles * N;
    levels.push_back(tiled(links, many ? kRowsInTile : N, static_cast<float>(cut)));
    steps += kStepsForLink *
             static_cast<double>(levels.back().items().size() + kClosureRun * levels.back().size());
  }
  leak += reach;

  const double growth = std::min(q / marginals.shrink, 0.999),
               step_error = 1 - marginals.shrink + kStepRounding;
  const double long_paths = 2 * std::pow(growth, kShortPath + 1) / ((1 - growth) * (1 - growth));
  down = growth < 0.999 ? std::max(0.0, 1 - kShortPath * step_error) : 0;
  under = step_error * long_paths;
  up = 1 / (1 - kShortPath * kStepRounding);
  over = kStepRounding * long_paths + kDropped + marginals.unread * q * row_sum * row_sum;

  table.resize(N * stride, 0);
  spread.resize(stride);
  Meter* const meter = Meter::current();
  Steps::plan(meter, N, blocks * steps);
  parallel_for(blocks, threads, [&](std::size_t block, int /*worker*/) {
    Steps taken(meter, N, steps);
    const std::size_t first = block * kClosureBlock, count = std::min<std::size_t>(kClosureBlock, N - first);
    Buffer<float> columns(std::size_t{N} * kClosureBlock, 0);
    Buffer<double> sums(columns.size(), 0);
    for (std::size_t k = levels.size();; --k) {
      for (std::size_t i = 0; i < count; ++i) columns[(first + i) * kClosureBlock + i] += 1;
      if (k == 0) break;
      const Marginals::Links& level = levels[k - 1];
      for (std::size_t group = 0; group < level.size(); group += N) {
        RANDLANG_DISPATCH(follow_links_kernel)(level, group, columns.data(), sums);
      }
      for (std::size_t i = 0; i < sums.size(); ++i) {
        const double value = q * std::exchange(sums[i], 0);
        columns[i] = static_cast<float>(value < kLeastEntry ? 0 : value);
      }
      taken.take(steps / levels.size());
    }
    for (std::size_t a = 0; a < N; ++a) {
      for (std::size_t i = 0; i < count; ++i) {
        const float entry = columns[a * kClosureBlock + i];
        table[way == Way::down ? a * stride + first + i : (first + i) * stride + a] = entry;
        spread[first + i] += entry;
      }
    }
  });
  for (double& sum : spread) {
    sum = N * leak < 1 ? std::min((up * sum + N * over) / (1 - N * leak), N * row_sum) : N * row_sum;
  }
}

}  // namespace randlang::inference::bounds
