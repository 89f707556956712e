#include <algorithm>
#include <cmath>
#include <utility>

#include "boltzmann/saddle_process.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang::boltzmann {
namespace {

// Calls visit(b, c) for each rule a → b c that is not missing.
template <class Visit>
void for_each_rule(const SaddleProcess& process, std::size_t a, const Visit& visit) {
  poll_interrupt();
  const std::size_t N = process.N;
  for (std::size_t b = 0; b < N; ++b) {
    for (std::size_t c = 0; c < N; ++c) {
      if (process.rules[(a * N + b) * N + c] > -kInfinity) visit(b, c);
    }
  }
}

// The fewest words below each symbol; infinite if it has no derivation.
std::vector<double> shortest_lengths(const SaddleProcess& process) {
  std::vector<double> shortest(process.N, kInfinity), before;
  while (shortest != before) {
    before = shortest;
    for (std::size_t a = 0; a < process.N; ++a) {
      if (process.emissions[a] > -kInfinity) {
        shortest[a] = 1;
        continue;
      }
      for_each_rule(process, a, [&](std::size_t b, std::size_t c) {
        shortest[a] = std::min(shortest[a], shortest[b] + shortest[c]);
      });
    }
  }
  return shortest;
}

}  // namespace

Lengths prune(SaddleProcess& process) {
  const std::size_t N = process.N;
  const std::vector<double> shortest = shortest_lengths(process);
  Lengths lengths{kInfinity, 0};
  std::vector<std::size_t> used;
  std::vector<char> is_used(N);
  const auto use = [&](std::size_t a) {
    if (!std::exchange(is_used[a], true)) used.push_back(a);
  };
  // Each choice adds some words to the shortest way on, and the step divides all of these.
  const auto allow = [&](double excess) {
    while (excess > 0) lengths.step = std::exchange(excess, std::fmod(lengths.step, excess));
  };

  for (std::size_t a = 0; a < N; ++a) {
    if (process.root[a] == -kInfinity || shortest[a] == kInfinity) continue;
    use(a);
    allow(std::abs(shortest[a] - shortest[used[0]]));
    lengths.shortest = std::min(lengths.shortest, shortest[a]);
  }
  require(!used.empty(), "the grammar has no derivation from its root: too many rules are missing");
  for (std::size_t done = 0; done < used.size();) {
    const std::size_t a = used[done++];
    for_each_rule(process, a, [&](std::size_t b, std::size_t c) {
      if (shortest[b] + shortest[c] == kInfinity) return;
      use(b);
      use(c);
      if (lengths.step != 1) allow(shortest[b] + shortest[c] - shortest[a]);
    });
  }

  // Rules that lead to these symbols vanish with their y.
  for (std::size_t a = 0; a < N; ++a) {
    if (is_used[a]) continue;
    process.emissions[a] = -kInfinity;
    std::fill_n(&process.rules[a * N * N], N * N, -kInfinity);
  }
  return lengths;
}

}  // namespace randlang::boltzmann
