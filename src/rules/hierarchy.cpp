#include "randlang/rules/hierarchy.hpp"

#include <cmath>

#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/special.hpp"
#include "rules/tuples.hpp"

namespace randlang {
namespace {

constexpr std::uint64_t kHierarchySalt = 0x4869657261726368;  // "Hierarch"

// The tuples of one layer of either kind of hierarchy.
std::vector<Symbol> layer_tuples(std::uint64_t seed, std::int64_t depth, std::int64_t v, std::int64_t s,
                                 std::int64_t count) {
  return different_tuples(Stream(derive(derive(mix(seed_key(seed) ^ kHierarchySalt), s), depth)), v, s,
                          count);
}

void require_tuples(const char* name, std::int64_t m, std::int64_t v, std::int64_t s, std::int64_t n) {
  const double most = std::round(std::pow(v, s - 1));
  require(m <= most, name, " must be at most v^", s - 1, " = ", most,
          ", since no two rules have the same children");
  require(1.0 * n * m <= most * v, "n ", name, " must be at most v^", s, " = ", most * v,
          ", since no two rules have the same children");
}

// x^0 + ... + x^(terms − 1)
double geometric_sum(double x, std::int64_t terms) {
  return x == 1 ? terms : (std::pow(x, terms) - 1) / (x - 1);
}

}  // namespace

Hierarchy::Hierarchy(std::int64_t v, std::int64_t m, std::int64_t s, std::int64_t L, std::int64_t n,
                     std::optional<Zipf> zipf)
    : v_(v), m_(m), s_(s), L_(L), n_(n), zipf_(zipf) {
  require(v >= 2 && s >= 2, "v and s must be at least 2");
  require(m >= 1 && L >= 1 && n >= 1, "m, L and n must be at least 1");
  require_tuples("m", m, v, s, n);
  require_layered_size(std::pow(s, L), (n + 1.0 * v * (L - 1)) * m * s + v);
  if (!zipf) return;
  require(zipf->exponent >= -1 && (zipf->exponent <= 1e9 || zipf->exponent == kInfinity),
          "zipf_a must be from -1 to 1e9, or inf, not ", zipf->exponent);
  require(zipf->layer.value_or(1) >= 1 && zipf->layer.value_or(1) <= L,
          "zipf_layer must be from 1, the top, to L = ", L);
}

std::vector<double> Hierarchy::log_weights(std::int64_t depth) const {
  std::vector<double> weights(m_);
  if (!zipf_ || zipf_->layer.value_or(depth + 1) != depth + 1) return weights;
  for (std::int64_t k = 1; k < m_; ++k) weights[k] = -(1 + zipf_->exponent) * std::log(k + 1);
  return weights;
}

LayeredGrammar Hierarchy::draw(std::uint64_t seed) const {
  require_layered_memory((n_ + 1.0 * v_ * (L_ - 1)) * m_ * s_);
  std::vector<RuleLayer> layers(L_);
  for (std::int64_t t = 0; t < L_; ++t) {
    const std::vector<Symbol> tuples = layer_tuples(seed, t, v_, s_, heads(t) * m_);
    const std::vector<double> weights = log_weights(t);
    for (std::int64_t a = 0; a < heads(t); ++a, layers[t].end_head()) {
      for (std::int64_t k = 0; k < m_; ++k)
        layers[t].add_rule(std::span(tuples).subspan((a * m_ + k) * s_, s_), weights[k]);
    }
  }
  return {std::vector<double>(n_), std::move(layers), static_cast<Symbol>(v_)};
}

double Hierarchy::chance_of_rule(double heads) const { return (heads * m_ - 1) / (std::pow(v_, s_) - 1); }

ClosedForms Hierarchy::closed_forms(std::optional<double> sentences) const {
  const double length = std::pow(s_, L_), nodes = geometric_sum(s_, L_);
  double entropy = 0, participation = 0, log_count = std::log(n_), count = n_;
  for (std::int64_t t = 0; t < L_; ++t) {
    const std::vector<double> weights = log_weights(t);
    const RowSummary row = summarise(weights);
    const double width = std::pow(s_, t), possible = weights.back() == -kInfinity ? 1 : m_;
    entropy += width * row.entropy;
    participation += width * row.participation;
    log_count += width * std::log(possible);
    count *= std::pow(possible, width);
  }
  const double whole = std::log(n_) + entropy;
  ClosedForms forms{{"mean_length", length},
                    {"hidden_entropy", entropy / (s_ * nodes)},
                    {"participation", participation / nodes},
                    {"sentence_entropy", whole},
                    {"derivation_entropy", whole},
                    {"entropy_per_word", whole / length},
                    {"entropy_per_token", whole / (length + 1)},
                    {"ambiguity", 0.0},
                    {"log_sentence_count", log_count}};
  if (count < kInfinity) forms["sentence_count"] = count;
  if (zipf_) {
    const double a = zipf_->exponent;
    if (a > 0 && a < kInfinity) forms["reference_class_exponent"] = -a / (1 + a);
    return forms;
  }
  if (const double P = sentences.value_or(0); P > 0) {
    forms["repeat_probability"] = -std::expm1(P * std::log1p(-std::exp(-log_count)));
    forms["correlation_noise"] = 1 / (v_ * std::sqrt(P));
  }
  add_laws_by_height(forms);
  add_transition(forms);
  return forms;
}

void Hierarchy::add_laws_by_height(ClosedForms& forms) const {
  const double v = v_, m = m_, f = m / std::pow(v, s_ - 1), f0 = chance_of_rule(1);
  std::vector<double> correlations, allowed, plateaus, last, shared, diffusion;
  // The chance that a wrong last word fits the window. Its recursion starts at the top of the window.
  const auto fits = [&](std::int64_t height) {
    double chance = chance_of_rule(heads(L_ - height));
    for (std::int64_t l = 1; l < height; ++l) chance = f0 + (chance_of_rule(v) - f0) * chance;
    return chance;
  };
  for (std::int64_t l = 1; l <= L_; ++l) {
    const double top = heads(L_ - l);
    correlations.push_back(
        std::sqrt(std::max(0.0, 1 - f * top / v) / (v * v * top * std::pow(m, 2 * l - 1))));
    allowed.push_back(1 + (v - 1) * fits(l));
    plateaus.push_back(std::log(allowed.back()));
    last.push_back(v * std::pow(m, 2 * l - 1) / (1 - f));
    shared.push_back(v * std::pow(m, l + 2) / (1 - f));
    diffusion.push_back(v * std::pow(m, l + 1) / (1 - f));
  }
  forms.insert({{"token_correlations", correlations}, {"allowed_tokens", allowed}, {"plateaus", plateaus}});
  forms["reference_class_samples"] = n_ * std::pow(m, L_);
  if (f >= 1) return;
  forms.insert({{"reference_last_token_samples", last},
                {"reference_weight_sharing_samples", shared},
                {"reference_diffusion_samples", diffusion},
                {"reference_latent_samples", v * m * m * m / (1 - f)}});
  if (m_ > 1) forms["reference_last_token_exponent"] = std::log(f) / (2 * std::log(m));
}

// The map p → [p^s + f0 (1 − p^s)] / [p^s + f1 (1 − p^s)] has the fixed points 1/v and 1. If both are stable,
// an unstable one lies between.
void Hierarchy::add_transition(ClosedForms& forms) const {
  const double f0 = chance_of_rule(1), f1 = chance_of_rule(v_), flat = 1.0 / v_;
  // It has the sign of F(p) − p, without the zero at 1.
  const auto gain = [&](double p) { return std::pow(p, s_) + (f0 - p * f1) * geometric_sum(p, s_); };
  const Point low{flat * (1 + 1e-6), gain(flat * (1 + 1e-6))}, high{1, gain(1)};
  if (!(low.value < 0 && high.value > 0)) return;
  const double p = find_root(gain, low, high, 1e-15), power = std::pow(p, s_);
  const double slope = s_ * power / p * (f1 - f0) / std::pow(power + f1 * (1 - power), 2);
  forms.insert({{"critical_belief", p},
                {"critical_noise", (1 - p) / (1 - flat)},
                {"correlation_length_exponent", std::log(s_) / std::log(slope)}});
}

std::vector<double> Hierarchy::mean_field(double noise) const {
  require(!zipf_, "the mean-field map needs rules of equal weight: leave out zipf_a");
  require(noise >= 0 && noise <= 1, "noise must be from 0 to 1, not ", noise);
  require(std::pow(v_, s_) < 1e300, "the mean-field map needs v^s below 1e300");
  std::vector<double> beliefs{1 - noise + noise / v_};
  for (std::int64_t t = L_; t-- > 0;) {
    const double right = std::pow(beliefs.back(), s_), wrong = 1 - right;
    beliefs.push_back((right + chance_of_rule(1) * wrong) / (right + chance_of_rule(heads(t)) * wrong));
  }
  return beliefs;
}

VaryingHierarchy::VaryingHierarchy(std::int64_t v, std::int64_t m2, std::int64_t m3, std::int64_t L,
                                   std::int64_t n, double eta)
    : v_(v), m2_(m2), m3_(m3), L_(L), n_(n), eta_(eta) {
  require(v >= 2, "v must be at least 2");
  require(L >= 1 && n >= 1, "L and n must be at least 1");
  require(m2 >= 0 && m3 >= 0 && (m2 > 0 || m3 > 0), "a symbol needs a rule: m2 or m3 must be at least 1");
  require(eta >= 1e-100 && eta <= 1e100, "eta must be from 1e-100 to 1e100, not ", eta);
  require_tuples("m2", m2, v, 2, n);
  require_tuples("m3", m3, v, 3, n);
  require_layered_size(std::pow(m3 > 0 ? 3 : 2, L), (n + 1.0 * v * (L - 1)) * (2.0 * m2 + 3.0 * m3) + v);
}

LayeredGrammar VaryingHierarchy::draw(std::uint64_t seed) const {
  require_layered_memory((n_ + 1.0 * v_ * (L_ - 1)) * (2 * m2_ + 3 * m3_));
  std::vector<RuleLayer> layers(L_);
  for (std::int64_t t = 0; t < L_; ++t) {
    const std::int64_t heads = t == 0 ? n_ : v_;
    const std::vector<Symbol> pairs = layer_tuples(seed, t, v_, 2, heads * m2_);
    const std::vector<Symbol> triples = layer_tuples(seed, t, v_, 3, heads * m3_);
    for (std::int64_t a = 0; a < heads; ++a, layers[t].end_head()) {
      for (std::int64_t k = a * m2_; k < (a + 1) * m2_; ++k)
        layers[t].add_rule(std::span(pairs).subspan(2 * k, 2), std::log(eta_));
      for (std::int64_t k = a * m3_; k < (a + 1) * m3_; ++k)
        layers[t].add_rule(std::span(triples).subspan(3 * k, 3));
    }
  }
  return {std::vector<double>(n_), std::move(layers), static_cast<Symbol>(v_)};
}

ClosedForms VaryingHierarchy::closed_forms() const {
  const double w = pair_share(), children = 3 - w, total = eta_ * m2_ + m3_;
  const double entropy = std::log(total) - w * std::log(eta_);
  ClosedForms forms{{"mean_length", std::pow(children, L_)},
                    {"pair_share", w},
                    {"hidden_entropy", entropy / children},
                    {"participation", (w * eta_ + 1 - w) / total},
                    {"derivation_entropy", std::log(n_) + entropy * geometric_sum(children, L_)}};
  if (m2_ > 0 && m3_ > 0) forms["reference_class_samples"] = std::pow(2 * m2_ / (w * w), L_ - 1) * v_ * m3_;
  return forms;
}

// A tree one layer deeper is two or three independent trees.
std::vector<double> VaryingHierarchy::length_law() const {
  require(L_ <= 9, "the law of lengths needs L up to 9");
  const auto convolved = [](const std::vector<double>& a, const std::vector<double>& b) {
    std::vector<double> sum(a.size() + b.size() - 1);
    for (std::size_t i = 0; i < a.size(); ++i) {
      for (std::size_t j = 0; j < b.size(); ++j) sum[i + j] += a[i] * b[j];
    }
    return sum;
  };
  std::vector<double> law{0, 1};
  for (std::int64_t t = 0; t < L_; ++t) {
    const std::vector<double> two = convolved(law, law);
    law = convolved(two, law);
    for (std::size_t i = 0; i < law.size(); ++i)
      law[i] = (1 - pair_share()) * law[i] + (i < two.size() ? pair_share() * two[i] : 0);
  }
  return law;
}

}  // namespace randlang
