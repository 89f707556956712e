#include "randlang/theory/closed_forms.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "randlang/numeric/special.hpp"
#include "randlang/theory/cutoff.hpp"
#include "randlang/theory/phases.hpp"

namespace randlang::theory {
namespace {

using std::numbers::e;
using std::numbers::pi;

void require_positive(const char* name, double value) {
  require(value > 0 && std::isfinite(value), name, " must be positive and finite, not ", value);
}

void require_frozen(const Row& row, const char* what) {
  require_range(row.x() <= kFreezingPoint, what, " needs ", row.children() == 2 ? "x ≤ 1/8" : "y ≤ 1/4");
}

/// W₋₁(−1/L) for L ≥ e, where rounding may pass the branch point.
double lower_branch(double L) { return L > e * (1 + 1e-15) ? lambert_wm1(-1 / L) : -1; }

/// The terms of Eq 25 at one G.
struct Terms {
  explicit Terms(double G) : L(std::log(G) / 1.5), alpha(scaling_alpha(G)), log_alpha(std::log(alpha)) {}
  double L, alpha, log_alpha;
  /// 1.5 L/(1 + alpha), so that G^beta = e^(2 share).
  double share = 1.5 * L / (1 + alpha);
  double p_over_Na = scaling_constants().c0 / 1.5 * log_alpha * std::exp(2 * share);
  double p_over_n = p_over_Na * std::exp(-1.5 * L);
  double F_z = -2 * std::log(log_alpha) + log_alpha - 2 * share;
  double F_p = p_over_n * (1 - share);
};

double transition_entropy(const Row& row) { return (1 - 1 / (8 * row.x())) * row.log_K() / 2; }

}  // namespace

double min_scaling_G() { return std::exp(1.5 * e); }

ScalingConstants scaling_constants() {
  const double c0 = std::sqrt(2 * pi * e * e * e);
  return {.G_min = min_scaling_G(),
          .beta_c = 2 / (1 + e),
          .c0 = c0,
          .C = 2 * std::log(1.5) - std::log(c0),
          .x_lo_prefactor = std::pow(8 * pi * e * e, -8.0 / 3) / 8};
}

double scaling_alpha(double G) {
  require_positive("G", G);
  require_range(G >= min_scaling_G(), "the scaling regime needs G ≥ 58.99, and G = ", Rounded{G});
  return std::exp(-lower_branch(std::log(G) / 1.5));
}

double scaling_entropy_offset(double G) {
  const Terms t(G);
  require_range(t.log_alpha > 1, "the entropy of the scaling regime is singular at G = 58.99");
  // Derivatives in L.
  const double d_log_alpha = t.log_alpha / (t.alpha - t.L);
  const double d_share = t.share * (1 / t.L - t.alpha * d_log_alpha / (1 + t.alpha));
  const double d_F_z = d_log_alpha * (1 - 2 / t.log_alpha) - 2 * d_share;
  const double d_F_p = t.F_p * (d_log_alpha / t.log_alpha + 2 * d_share - 1.5) - t.p_over_n * d_share;
  return (1 - scaling_constants().C - (t.F_z - t.F_p) + (d_F_z - d_F_p) / 1.5) / 2;
}

ScalingRegime scaling_regime(double G) {
  const Terms t(G);
  const double k_star = 1.5 / t.log_alpha, log_log_G = std::log(std::log(G));
  const double printed_alpha = t.L * std::log(t.L);
  return {.G = G,
          .L = t.L,
          .alpha = t.alpha,
          .beta = 2 / (1 + t.alpha),
          .k_star = k_star,
          .p_over_Na = t.p_over_Na,
          .printed_p_over_Na = scaling_constants().c0 / 1.5 * std::log(std::log(printed_alpha)) *
                               std::pow(G, 2 / (1 + printed_alpha)),
          .z_times_a = k_star * t.alpha / t.p_over_Na,
          .v = std::exp(k_star),
          .F_z = t.F_z,
          .F_p = t.F_p,
          .entropy_offset = G >= kMinEntropyG ? std::optional(scaling_entropy_offset(G)) : std::nullopt,
          .entropy_decay = -t.log_alpha / 2,
          .slow_factor = log_log_G - 2 / log_log_G - std::log(log_log_G)};
}

double leading_entropy(const Row& row) {
  require_frozen(row, "the logarithmic entropy");
  return std::log(8 * row.x()) / 4;
}

double saturation_onset(double uses_per_symbol) {
  require_positive("n/N", uses_per_symbol);
  const double x_lo = scaling_constants().x_lo_prefactor * std::pow(uses_per_symbol, -10.0 / 3);
  require_range(x_lo < kFreezingPoint, "n/N = ", Rounded{uses_per_symbol},
                " puts x_lo above the frozen phase");
  return x_lo;
}

CriticalRegime critical_regime(double a) {
  require_positive("a", a);
  require_range(a >= kMinCriticalA && a <= 1, "the critical regime needs 1/2 ≤ a ≤ 1, and a = ", Rounded{a});
  const double k_star = 0.75 + a / 2 + std::sqrt(a * a + a + 2.25) / 2, gap = k_star - a;
  return {.k_star = k_star,
          .p_over_N = a * std::sqrt(2 * pi * e) * std::exp(4 + 3 / gap) / gap,
          .entropy = std::log(a) / 2 + 1.5 * k_star / (gap * gap)};
}

double chi(double x) {
  require_positive("x", x);
  require_range(x >= kFreezingPoint, "chi needs x ≥ 1/8");
  // 2 + 1/(4x) − √(2/x), as a square.
  return 2 * std::pow(1 - 1 / std::sqrt(8 * x), 2);
}

TransitionRegime transition_regime(const RowUsage& usage) {
  const Row& row = usage.row;
  require_range(row.x() > kFreezingPoint, "the transition regime needs ",
                row.children() == 2 ? "x > 1/8" : "y > 1/4");
  TransitionRegime result;
  result.chi = chi(row.x());
  const double log_gamma_1 = result.chi * row.log_K() / 2, G = scaled_length(usage, true);
  result.log_crossover = std::log(usage.N) + 2 * log_gamma_1;
  result.all_distinct = std::log(usage.n) <= result.log_crossover;
  if (result.all_distinct) {
    result.distinct = usage.n;
    result.log_v = 1;
    result.log_z = -log_gamma_1 - 1;
  } else if (G > 1) {
    result.distinct = usage.N / 2 * std::exp(log_gamma_1) * std::sqrt(G) * std::log(G);
  }
  result.hidden_entropy = transition_entropy(row);
  result.printed_entropy = result.hidden_entropy + 0.5;
  return result;
}

double single_tree_z(double G) {
  require_positive("G", G);
  require_range(std::log(G) >= e, "the single-tree form needs G ≥ 15.15, and G = ", Rounded{G});
  return -std::expm1(lower_branch(std::log(G)));
}

SingleTree single_tree(const RowUsage& usage) {
  require_frozen(usage.row, "the single-tree form");
  const double a = cutoff(usage.row, true).a;
  SingleTree tree;
  tree.z = single_tree_z(scaled_length(usage, true));
  double sum = 0;
  for (int k = 1; std::pow(tree.z, k) > 1e-17; ++k) {
    tree.counts.push_back(std::pow(tree.z, k) / (k - a));
    sum += tree.counts.back();
  }
  // p = N a e^(n/p) sum, so (n/p) e^(n/p) = G/sum.
  tree.distinct = usage.n / lambert_w0(scaled_length(usage, true) / sum);
  require_range(tree.distinct < usage.N,
                "the single-tree form needs p < N, and gives p = ", Rounded{tree.distinct});
  for (double& count : tree.counts) count *= tree.distinct / sum;
  return tree;
}

double paper_energy(const Row& row) {
  return row.log_K() - std::min(cutoff(row, true).a, 1.0) / (2 * row.eps());
}

double paper_entropy(const Row& row) {
  require_range(row.x() > kFreezingPoint,
                "the entropy of the frozen phase depends on the corpus length: give n");
  return transition_entropy(row) * 2 / row.children();
}

double paper_entropy(const RowUsage& usage) {
  const Row& row = usage.row;
  if (row.x() > kFreezingPoint) return paper_entropy(row);
  const double G = scaled_length(usage, true);
  require_range(G >= kMinEntropyG, "the entropy of the frozen phase needs G ≥ 100, and G = ", Rounded{G});
  require_range(row.x() >= saturation_onset(usage.n / usage.N), "the theory does not hold below x_lo");
  return (std::log(cutoff(row, true).a) / 2 + scaling_entropy_offset(G)) * 2 / row.children();
}

double paper_distinct(const RowUsage& usage) {
  const std::string name = regime(usage);
  require_range(name != "saturation", "the theory does not hold below x_lo");
  const double a = cutoff(usage.row, true).a;
  double p = 0;
  if (name == "single tree") {
    p = single_tree(usage).distinct;
  } else if (name == "critical") {
    p = usage.N * critical_regime(a).p_over_N;
  } else if (name == "scaling" || name == "short corpus") {
    p = usage.N * a * scaling_regime(scaled_length(usage, true)).p_over_Na;
  } else {
    const std::optional<double> distinct = transition_regime(usage).distinct;
    if (!distinct) throw OutOfRange("the square-root law needs G > 1");
    p = *distinct;
  }
  require_range(p <= usage.n, "the form for the ", name, " regime gives ", Rounded{p}, " rules in ", usage.n,
                " uses");
  return p;
}

double heaps_words(double T, double q, bool exponential) {
  require(T >= 1 && std::isfinite(T), "T must be finite and at least 1, not ", T);
  require(q >= 0 && std::isfinite(q), "q must be finite and not negative, not ", q);
  if (q == 0) return 0;
  return -T * std::expm1(exponential ? -q / T : q * std::log1p(-1 / T));
}

ZipfExponents zipf_exponents(double heaps_exponent) {
  require(heaps_exponent > 0 && heaps_exponent <= 1, "Heaps' exponent must be above 0 and at most 1, not ",
          heaps_exponent);
  return {.rank = 1 / heaps_exponent, .frequency = 1 + heaps_exponent};
}

double code_length(double context, double Na, double constant) {
  require_positive("the context length", context);
  require_positive("Na", Na);
  require(std::isfinite(constant), "the constant must be finite, not ", constant);
  return constant - std::log(scaling_alpha(context / Na)) / 2;
}

double bits_per_character(double nats_per_token, double characters_per_token) {
  require_positive("characters_per_token", characters_per_token);
  return nats_per_token / (characters_per_token * std::numbers::ln2);
}

}  // namespace randlang::theory
