#include "language/local_sampler.hpp"

#include <algorithm>

#include "language/local_trees.hpp"
#include "numeric/alias.hpp"
#include "numeric/exponentials.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "weights/node_keys.hpp"

namespace randlang {
namespace {

struct SharedTables {
  LocalTables tables;
  Symbol symbols;
  std::variant<Symbol, UniformRoot, AliasTable> root;
};

class LocalSampler final : public Sampler {
 public:
  explicit LocalSampler(std::shared_ptr<const SharedTables> shared) : shared_(std::move(shared)) {}

  void draw(std::uint64_t key, std::uint64_t first, std::size_t count, Corpus& out) override {
    plant(key, first, count);
    RANDLANG_DISPATCH(grow_kernel)(shared_->tables, forest_, count, out);
  }

 private:
  void plant(std::uint64_t key, std::uint64_t first, std::size_t count) {
    const bool uniform = std::holds_alternative<UniformRoot>(shared_->root);
    RANDLANG_DISPATCH(plant_kernel)(forest_, key, first, count, uniform ? shared_->symbols : 0);
    const std::span keys(forest_.keys.data(), count);
    if (const auto* fixed = std::get_if<Symbol>(&shared_->root)) {
      std::fill_n(forest_.symbols.begin(), count, *fixed);
    } else if (const auto* law = std::get_if<AliasTable>(&shared_->root)) {
      std::ranges::transform(keys, forest_.symbols.begin(), [law](std::uint64_t root) {
        Stream random(derive(root, kRootSymbol));
        return law->draw(random);
      });
    }
    if (!shapes_come_first(shared_->tables.trees)) return;
    forest_.shapes.clear();
    forest_.cursors.clear();
    for (const std::uint64_t root : keys) {
      Stream random(derive(root, kShape));
      forest_.cursors.push_back({forest_.shapes.size(), 1});
      draw_shape(shared_->tables.trees, random, forest_.shapes);
    }
  }

  std::shared_ptr<const SharedTables> shared_;
  Forest forest_;
};

// A grammar from arrays may lack rules. Refuses it if a tree can reach a symbol that has none to use there.
void require_rules(const Language& language) {
  const Grammar& grammar = language.grammar();
  const Symbol N = grammar.symbols();
  const auto missing = [N](const Rows* rows) {
    std::vector<char> none(N);
    Buffer<double> row(rows ? rows->width() : 0);
    for (Symbol a = 0; rows && a < N; ++a) {
      rows->write_row(a, row);
      none[a] = largest(row) == -kInfinity;
    }
    return none;
  };
  const std::vector<char> no_rule = missing(&grammar.rules()), no_word = missing(grammar.word_rules());
  if (std::ranges::max(no_rule) + std::ranges::max(no_word) == 0) return;

  // Nodes lie at depths up to `deepest`, and leaves at any depth from `shallowest` on.
  std::int64_t shallowest = 0, deepest = language.mean_length() > 1 ? kMaxLength : 0;
  const auto* balanced = std::get_if<Balanced>(&language.trees());
  if (balanced) shallowest = deepest = balanced->depth;
  if (const auto* fixed = std::get_if<FixedLength>(&language.trees())) {
    deepest = fixed->length - 1;
    shallowest = std::min<std::int64_t>(1, deepest);
  }
  if (const auto* bernoulli = std::get_if<Bernoulli>(&language.trees())) {
    deepest = std::min(deepest, bernoulli->max_length - 1);
    shallowest = bernoulli->min_length > 1 ? 1 : 0;
  }
  std::vector<double> level = language.root_probabilities();
  std::vector<char> expanded(N);
  Buffer<double> row(grammar.rules().width());
  for (std::int64_t depth = 0; depth <= deepest && std::ranges::max(level) > 0; ++depth) {
    std::vector<double> next(N);
    for (Symbol a = 0; a < N; ++a) {
      if (level[a] == 0) continue;
      require(depth < shallowest || !no_word[a], "symbol ", a,
              " can be a leaf, but all its word rules are missing");
      if (depth == deepest || (std::exchange(expanded[a], 1) && !balanced)) continue;
      require(!no_rule[a], "symbol ", a, " can have to branch, but all its rules are missing");
      grammar.rules().write_row(a, row);
      for (std::size_t i = 0; i < row.size(); ++i) {
        if (row[i] > -kInfinity) next[i / N] = next[i % N] = 1;
      }
    }
    level = std::move(next);
  }
}

}  // namespace

SamplerFactory local_samplers(const Language& language) {
  const Grammar& grammar = language.grammar();
  if (!grammar.ensemble()) require_rules(language);
  auto shared = std::make_shared<SharedTables>(
      SharedTables{{language.trees(), row_sampler(grammar.rules(), true), std::nullopt},
                   grammar.symbols(),
                   UniformRoot{}});
  if (grammar.word_rules()) shared->tables.words = row_sampler(*grammar.word_rules(), false);
  if (const auto* fixed = std::get_if<Symbol>(&language.root())) shared->root = *fixed;
  if (const auto* law = std::get_if<std::vector<double>>(&language.root())) shared->root = AliasTable(*law);
  return [shared] { return std::make_unique<LocalSampler>(shared); };
}

}  // namespace randlang
