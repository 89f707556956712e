#include "language/global_sampler.hpp"

#include <algorithm>

#include "boltzmann/downward.hpp"
#include "numeric/exponentials.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang {
namespace {

using namespace boltzmann;

// Balanced trees have one law of rules for each level and head, tabulated if all have this many entries.
constexpr std::size_t kMaxPairEntries = 1 << 23;

struct SamplerTables {
  SamplerTables(const Language& language, Factors weights) : law(language.trees()), messages(weights, law) {
    const std::size_t N = weights.N, width = messages.rules.width;
    if (language.grammar().word_rules()) {
      Buffer<double> row(weights.T);
      for (std::size_t a = 0; a < N; ++a) {
        poll_interrupt();
        const double top = std::ranges::max(weights.word_row(a));
        words.push_back(
            alias(row, top == -kInfinity ? 0 : exponentials(weights.word_row(a), top, row.data())));
      }
    }
    if (!std::holds_alternative<Balanced>(law) || messages.size() * N * width > kMaxPairEntries) return;
    Buffer<double> row(width);
    for (std::size_t level = 1; level < messages.size(); ++level) {
      for (std::size_t a = 0; a < N; ++a)
        pairs.push_back(
            alias(row, RANDLANG_DISPATCH(pairs_kernel)(messages, messages.subtrees[level], a, row.data())));
    }
  }

  // A row without weight belongs to a symbol that is never drawn in that place.
  static AliasTable alias(std::span<const double> row, double sum) {
    return sum > 0 ? AliasTable(row) : AliasTable(std::vector{1.0});
  }

  TreeLaw law;
  MessageTables messages;
  std::vector<AliasTable> words;  ///< empty without a word layer
  std::vector<AliasTable> pairs;
};

class GlobalSampler final : public Sampler {
 public:
  explicit GlobalSampler(const SamplerTables& tables)
      : tables_(&tables), messages_(tables.messages), scratch_(tables.messages.scratch()) {}

  void draw(std::uint64_t key, std::uint64_t first, std::size_t count, Corpus& out) override {
    constexpr std::size_t kMaxForest = 4096;
    for (std::size_t done = 0; done < count;) {
      poll_interrupt();
      messages_.clear();
      forest_.clear();
      while (done < count && !messages_.full() && forest_.size() < kMaxForest) {
        Stream random(derive(key, first + done++));
        const std::uint32_t tree = draw_tree(random, out);
        forest_.emplace_back(tree, random);
      }
      messages_.propagate();
      for (auto& [tree, random] : forest_) draw_sentence(tree, random, out);
    }
  }

 private:
  // Returns the number of the tree among the subtrees of `messages_`.
  std::uint32_t draw_tree(Stream& random, Corpus& out) {
    const bool balanced = std::holds_alternative<Balanced>(tables_->law);
    if (!balanced || shape_.empty()) {
      shape_.clear();
      draw_shape(tables_->law, random, shape_);
    }
    if (out.derivations) std::ranges::copy(shape_, extend(out.shapes, shape_.size()));
    return balanced ? tables_->messages.size() - 1 : messages_.add(shape_);
  }

  void draw_sentence(std::uint32_t tree, Stream& random, Corpus& out) {
    const std::size_t length = messages_.subtree(tree).leaves;
    if (!out.derivations) hidden_.clear();
    const Workspace workspace{out.derivations ? extend(out.rules, length - 1) : nullptr,
                              extend(out.derivations ? out.hidden : hidden_, length), queue(length),
                              scratch_.data()};
    RANDLANG_DISPATCH(derive_kernel)(messages_, tree, tables_->pairs, random, workspace);
    std::visit([&](auto& tokens) { emit({workspace.hidden, length}, random, extend(tokens, length)); },
               out.tokens);
    out.offsets.push_back(out.offsets.back() + length);
  }

  template <class Token>
  void emit(std::span<const Symbol> hidden, Stream& random, Token* tokens) const {
    if (tables_->words.empty()) {
      std::ranges::copy(hidden, tokens);
    } else {
      for (const Symbol symbol : hidden) *tokens++ = tables_->words[symbol].draw(random);
    }
  }

  template <class T>
  static T* extend(Buffer<T>& array, std::size_t more) {
    array.resize(array.size() + more);
    return array.data() + array.size() - more;
  }

  OpenNode* queue(std::size_t length) {
    if (queue_.size() <= length) queue_.resize(length + 1);
    return queue_.data();
  }

  const SamplerTables* tables_;
  ForestMessages messages_;
  std::vector<std::pair<std::uint32_t, Stream>> forest_;
  Buffer<std::uint8_t> shape_;
  Buffer<Symbol> hidden_;
  Buffer<OpenNode> queue_;
  Buffer<double> scratch_;
};

}  // namespace

SamplerFactory global_samplers(const Language& language) {
  const auto tables = std::make_shared<const SamplerTables>(language, Factors(language, 1));
  return [tables] { return std::make_unique<GlobalSampler>(*tables); };
}

}  // namespace randlang
