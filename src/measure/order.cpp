#include "randlang/measure/order.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "measure/probe.hpp"
#include "randlang/measure/averages.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang {
namespace {

Estimate mean_square(const Rows& rows, bool random) {
  if (!random || 1.0 * rows.heads() * rows.width() <= 0x1p22) {
    Buffer<double> row(rows.width());
    double sum = 0;
    for (Symbol head = 0; head < rows.heads(); ++head) {
      poll_interrupt();
      rows.write_row(head, row);
      sum += std::inner_product(row.begin(), row.end(), row.begin(), 0.0);
    }
    return {sum / rows.heads() / rows.width(), 0};
  }
  constexpr std::size_t kSample = 1 << 16;
  Buffer<Symbol> heads(kSample), lefts(kSample), rights(kSample);
  Stream places(seed_key(0));
  for (std::size_t i = 0; i < kSample; ++i) {
    heads[i] = places.below(rows.heads());
    lefts[i] = places.below(rows.lefts());
    rights[i] = places.below(rows.rights());
  }
  Buffer<double> squares(kSample);
  rows.log_weights(heads, lefts, rights, squares);
  for (double& value : squares) value *= value;
  return mean_over_grammars(squares);
}

}  // namespace

Buffer<double> rule_shares(const Corpus& corpus) {
  require_derivations(corpus);
  require(!corpus.rules.empty(), "the corpus has no branchings");
  const std::size_t N = corpus.symbols;
  require_memory(8 * std::pow(N, 3), message("the tensor of ", N, "³ rules"));
  Buffer<double> shares(N * N * N, 0.0);
  for (const Rule& rule : corpus.rules) ++shares[(rule.head * N + rule.left) * N + rule.right];
  for (double& share : shares) share /= corpus.rules.size();
  return shares;
}

Buffer<double> order_tensor(Buffer<double> shares, Symbol N) {
  require(shares.size() == std::pow(N, 3), "the shares of the rules must be an (N, N, N) array");
  const std::size_t K = std::size_t{N} * N;
  for (Symbol head = 0; head < N; ++head) {
    const std::span row(&shares[head * K], K);
    const double total = std::accumulate(row.begin(), row.end(), 0.0);
    for (double& share : row) share = K * share - total;
  }
  return shares;
}

Measurements sparsities(const Grammar& grammar) {
  Measurements out;
  const bool random = grammar.ensemble().has_value();
  put(out, "hidden_sparsity", mean_square(grammar.rules(), random));
  if (grammar.word_rules()) put(out, "surface_sparsity", mean_square(*grammar.word_rules(), random));
  return out;
}

}  // namespace randlang
