#include <array>
#include <cmath>
#include <numeric>

#include "numeric/simd_math.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/rules/hierarchy.hpp"
#include "randlang/theory/row_average.hpp"
#include "rules/tuples.hpp"

namespace randlang {
namespace {

constexpr std::uint64_t kFilteredSalt = 0x46696C7465726564;  // "Filtered"

// Its bits are the same on every machine.
double portable_normal(Stream& random) {
  const double u = random.uniform();
  std::array<double, kLanes<double>> tails{}, normals{};
  tails.fill(u <= 0.5 ? u : u - 1);
  normal_scores(tails.data(), tails.size(), normals.data());
  return normals[0];
}

RuleLayer dealt_pairs(Symbol q, double sigma, std::uint64_t seed) {
  Stream random(derive(mix(seed_key(seed) ^ kFilteredSalt), q));
  std::vector<Symbol> pairs(std::size_t{q} * q);
  std::iota(pairs.begin(), pairs.end(), 0);
  for (std::size_t i = 1; i < pairs.size(); ++i) std::swap(pairs[i], pairs[random.below(i + 1)]);
  RuleLayer layer;
  for (const Symbol pair : pairs) {
    layer.add_rule(std::array{pair / q, pair % q}, sigma * portable_normal(random));
    if (layer.log_weights.size() % q == 0) layer.end_head();
  }
  return layer;
}

// From the log laws of some nodes, q numbers each, those of their left and right children in turn.
std::vector<double> laws_of_children(const RuleLayer& layer, const std::vector<double>& laws) {
  const std::size_t q = layer.heads();
  std::vector<double> below(2 * laws.size(), -kInfinity);
  for (std::size_t node = 0; node < laws.size() / q; ++node) {
    poll_interrupt();
    for (std::uint32_t r = 0; r < layer.rules(); ++r) {
      for (const std::size_t side : {0, 1}) {
        double& child = below[(2 * node + side) * q + layer.body(r)[side]];
        child = log_add(child, laws[node * q + r / q] + layer.log_weights[r]);
      }
    }
  }
  return below;
}

double filtered_children(double q, double L, double k) {
  return 2 * q * q * (L - k) + (k > 0) * q * q * q * std::exp2(k);
}

}  // namespace

FilteredTree::FilteredTree(std::int64_t q, std::int64_t L, double sigma, std::int64_t k)
    : q_(q), L_(L), k_(k), sigma_(sigma) {
  require(q >= 2, "q must be at least 2");
  require(L >= 1, "L must be at least 1");
  require(k >= 0 && k <= L, "k must be from 0 to L = ", L, ", not ", k);
  require(sigma >= 0 && sigma <= 1e6, "sigma must be from 0 to 1e6, not ", sigma);
  require_layered_size(std::exp2(L), filtered_children(q, L, k));
}

LayeredGrammar FilteredTree::draw(std::uint64_t seed) const {
  require_layered_memory(filtered_children(q_, L_, k_));
  const auto q = static_cast<Symbol>(q_);
  const std::vector<double> root(q);
  const RuleLayer rules = LayeredGrammar(root, {dealt_pairs(q, sigma_, seed)}, q).layers()[0];
  std::vector<RuleLayer> layers(k_);
  layers.resize(L_, rules);
  // The log law of each node of depth t under each root.
  std::vector<double> laws(std::size_t{q} * q, -kInfinity);
  for (Symbol a = 0; a < q; ++a) laws[a * q + a] = 0;
  for (std::int64_t t = 0; t < k_; ++t) {
    laws = laws_of_children(rules, laws);
    for (Symbol node = 0; node < q << t; ++node, layers[t].end_head()) {
      if (t + 1 < k_) {
        layers[t].add_rule(std::array{2 * node, 2 * node + 1});
        continue;
      }
      const double *left = &laws[std::size_t{2} * node * q], *right = left + q;
      for (Symbol b = 0; b < q; ++b) {
        for (Symbol c = 0; c < q; ++c) {
          if (left[b] + right[c] > -kInfinity) layers[t].add_rule(std::array{b, c}, left[b] + right[c]);
        }
      }
    }
  }
  return {root, std::move(layers), q};
}

// Over the dealings of the pairs, a symbol is uniform at the depths 0 and 1 whatever the logits, so there the
// mean over one row of rules is exact. Deeper, a row can be used twice on a path, and sways how often it is.
ClosedForms FilteredTree::closed_forms() const {
  const double length = std::exp2(L_), log_q = std::log(q_);
  ClosedForms forms{{"mean_length", length}};
  if (k_ > 0) return forms;
  forms.insert({{"ambiguity", 0.0}, {"log_sentence_count", length * log_q}});
  if (const double count = std::pow(q_, length); count < kInfinity) forms["sentence_count"] = count;
  if (sigma_ != 0 && (L_ > 2 || sigma_ < 0.01 || sigma_ > 100)) return forms;
  const theory::RowAverage row =
      sigma_ == 0 ? theory::RowAverage{.participation = 1.0 / q_, .entropy = log_q}
                  : theory::row_average(theory::Row::surface(q_, log_q / (2 * sigma_ * sigma_)));
  const double whole = log_q + (length - 1) * row.entropy;
  forms.insert({{"hidden_entropy", row.entropy / 2},
                {"participation", row.participation},
                {"sentence_entropy", whole},
                {"derivation_entropy", whole},
                {"entropy_per_word", whole / length},
                {"entropy_per_token", whole / (length + 1)}});
  return forms;
}

}  // namespace randlang
