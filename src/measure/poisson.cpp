#include "randlang/measure/poisson.hpp"

#include <algorithm>
#include <cmath>

#include "measure/probe.hpp"
#include "numeric/exponentials.hpp"
#include "randlang/measure/averages.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang {
namespace {

// Sums add_part(part, sums) over the parts of `shares`, in an order that does not depend on the threads.
std::vector<double> sum_parts(
    std::span<const double> shares, std::size_t terms, int threads,
    const std::function<void(std::span<const double>, std::span<double>)>& add_part) {
  constexpr std::size_t kPart = 1 << 14;
  const std::size_t parts = (shares.size() + kPart - 1) / kPart;
  std::vector<double> table(parts * terms), sums(terms);
  parallel_for(parts, threads, [&](std::size_t part, int /*worker*/) {
    add_part(shares.subspan(part * kPart, std::min(kPart, shares.size() - part * kPart)),
             std::span(table).subspan(part * terms, terms));
  });
  for (std::size_t i = 0; i < table.size(); ++i) sums[i % terms] += table[i];
  return sums;
}

Curve numbered_from_one(const std::vector<double>& values) {
  Curve curve;
  for (const double value : values) curve.add(curve.x.size() + 1, value);
  return curve;
}

void require_draws(double n) {
  require(n >= 0 && n < 0x1p63, "the corpus length must be below 2^63, not ", n);
}

// Keeping each use with probability `kept` turns a Poisson count of mean m r into one of mean kept · m r. So
// the expected spectrum of what is kept estimates the formulas without bias.
Curve thinned(const Curve& spectrum, double kept, double& distinct) {
  std::vector<double> sums(kPoissonTerms);
  for (std::size_t i = 0; i < spectrum.x.size(); ++i) {
    const double count = spectrum.x[i], log_none = count * std::log1p(-kept);
    distinct -= spectrum.y[i] * std::expm1(log_none);
    double binomial = std::exp(log_none);
    for (int k = 1; k <= kPoissonTerms && k <= count; ++k) {
      binomial *= (count - k + 1) / k * kept / (1 - kept);
      sums[k - 1] += spectrum.y[i] * binomial;
    }
  }
  return numbered_from_one(sums);
}

}  // namespace

Curve poisson_growth(std::span<const double> shares, double n, int threads) {
  require_draws(n);
  if (n == 0) return {};
  Curve curve;
  for (const std::uint64_t mark : log_marks(static_cast<std::uint64_t>(std::ceil(n)))) {
    curve.x.push_back(std::min<double>(mark, n));
  }
  curve.y =
      sum_parts(shares, curve.x.size(), threads, [&](std::span<const double> part, std::span<double> sums) {
        // Most rules of a cold grammar are so rare that the first two terms of the series are exact.
        Buffer<double> common, exponents;
        double rare = 0, rare_squares = 0;
        for (const double share : part) {
          if (n * share > 1e-6) {
            common.push_back(share);
          } else if (share > 1e-150) {
            rare += share;
            rare_squares += share * share;
          }
        }
        exponents.resize(common.size());
        for (std::size_t i = 0; i < sums.size(); ++i) {
          const double draws = curve.x[i];
          std::ranges::transform(common, exponents.begin(), [draws](double share) { return -draws * share; });
          sums[i] =
              common.size() - exponentials(exponents, 0, nullptr) + draws * (rare - draws * rare_squares / 2);
        }
      });
  return curve;
}

Curve poisson_spectrum(std::span<const double> shares, double n, int threads) {
  require_draws(n);
  if (n == 0) return {};
  return numbered_from_one(
      sum_parts(shares, kPoissonTerms, threads, [n](std::span<const double> part, std::span<double> sums) {
        for (const double share : part) {
          const double mean = n * share;
          double term = std::exp(-mean);
          for (int k = 1; k <= kPoissonTerms && (term > 1e-40 || k < mean); ++k)
            sums[k - 1] += term *= mean / k;
        }
      }));
}

Measurements poisson_rules(const Source& source, std::uint64_t n, std::uint64_t seed, int threads) {
  constexpr int kCorpora = 8;
  require(n >= 1 && n < std::uint64_t{1} << 58, "branchings must be from 1 to 2^58, not ", n);
  const std::uint64_t longer = std::max<std::uint64_t>(16 * n, 1 << 17);
  const Selection selection{.groups = {"rules"}, .branchings = longer};
  std::vector<double> distinct(kCorpora);
  std::vector<Curve> spectra;
  for (int i = 0; i < kCorpora; ++i) {
    const auto counts = measure(source, {.seed = replica_seed(seed, i), .threads = threads}, selection);
    spectra.push_back(thinned(counts.curves.at("rule_spectrum"), 1.0 * n / longer, distinct[i]));
  }
  Measurements out;
  put(out, "distinct_rules", covering_mean(distinct));
  out.curves["rule_spectrum"] = mean_curve(spectra, false);
  return out;
}

}  // namespace randlang
