#include "weights/row_counts.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "numeric/exponentials.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang {

std::vector<std::uint64_t> draw_rule_counts(const RandomRows& rows, Symbol head, std::uint64_t draws,
                                            Stream& random) {
  const RowLaw& law = rows.law();
  const Buffer<Edge> edges = rows.edges(head, 1);
  const Buffer<double> at_edges = rows.log_weights_at(edges);
  // The heaviest ranks are spelled out. A later block is proposed as if all of it weighed as much as its
  // edge.
  const int spelled_blocks = std::min({static_cast<int>(std::bit_width(draws)), law.blocks, 16});
  const std::size_t spelled = std::min(law.width, (std::uint64_t{1} << spelled_blocks) - 1);
  std::vector<double> sums(spelled);
  rows.ranked(head, edges.data(), 1, sums, nullptr);
  for (int j = spelled_blocks; j < law.blocks; ++j) {
    sums.push_back(at_edges[j] + std::log(static_cast<double>(law.block_size(j))));
  }
  exponentials(sums, at_edges[0], sums.data());
  std::partial_sum(sums.begin(), sums.end(), sums.begin());

  std::vector<std::uint64_t> counts(spelled), later_ranks;
  for (std::uint64_t done = 0; done < draws;) {
    if (done % (1 << 16) == (1 << 16) - 1) poll_interrupt();
    const std::size_t entry =
        std::lower_bound(sums.begin(), sums.end() - 1, random.uniform() * sums.back()) - sums.begin();
    if (entry < spelled) {
      ++counts[entry];
    } else {
      const int j = spelled_blocks + static_cast<int>(entry - spelled);
      const std::uint64_t rank = (std::uint64_t{1} << j) + random.below(law.block_size(j));
      const double needed = at_edges[j] + std::log(random.uniform());
      double log_weight = j + 1 < law.blocks ? at_edges[j + 1] : -HUGE_VAL;
      if (log_weight < needed) rows.ranked(head, edges.data(), rank, {&log_weight, 1}, nullptr);
      if (log_weight < needed) continue;
      later_ranks.push_back(rank);
    }
    ++done;
  }
  std::erase(counts, 0);
  std::ranges::sort(later_ranks);
  for (std::size_t i = 0; i < later_ranks.size(); ++i) {
    if (i == 0 || later_ranks[i] != later_ranks[i - 1]) counts.push_back(0);
    ++counts.back();
  }
  return counts;
}

}  // namespace randlang
