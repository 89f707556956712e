#pragma once

#include <bit>
#include <optional>
#include <vector>

#include "inference/containers.hpp"
#include "inference/dense_list.hpp"
#include "inference/wide.hpp"
#include "numeric/product.hpp"
#include "randlang/language/language.hpp"
#include "randlang/language/rule_language.hpp"

namespace randlang::inference {

inline constexpr Symbol kMaxDenseSymbols = 1024;

/// One entry of a sparse vector over symbols.
struct Entry {
  Symbol symbol;
  Wide value;
};

/// A rule, in a group of rules that have one right-hand side.
struct Headed {
  Symbol head;
  std::uint32_t number;
  Wide weight;
};

/// Which trees a sentence is summed over.
enum class Shape { any, balanced, given };

/// A language as inference sees it: numbered rules with weights. A sentence weighs the sum over its trees of
/// the product of these. A dense grammar numbers a → b c by its place in (N, N, N), and then a → B by its
/// place in (N, T); a rule list has the numbers of its normal form. A list that is a DenseList makes a dense
/// model, which on balanced trees has a layer of (N, N, N) for each height.
struct Model {
  Model(const Language& language, bool given_trees);
  /// Without `balanced`, the shape is Shape::any whatever the list.
  explicit Model(const RuleLanguage& language, bool balanced = true);

  Symbol symbols, words;
  Shape shape = Shape::any;
  std::size_t length = 0;  ///< of every sentence, or 0 if it varies
  std::optional<Bernoulli>
      limits;            ///< the tree law, if it has limits; the weights are those of the plain law
  bool global = false;   ///< weights are to be divided by their sum over the sentences of the tree
  double log_shape = 0;  ///< what the weights leave out of the log probability of each tree
  Wide empty;            ///< the probability of the empty sentence
  std::vector<Entry> root;
  std::optional<RuleLanguage> list;     ///< empty for a dense model
  std::optional<DenseList> dense_list;  ///< the list, if any, that a dense model was made from
  std::size_t layers = 1;
  /// By number; the weights of one head's branching rules sum to at most 1.
  Buffer<double> log_weights;
  /// The rules of each word. Group `words` has each head's sum over all words, and the next is empty.
  Groups<Headed> lexicon;

  std::size_t first_word_rule() const { return layers * symbols * symbols * symbols; }
  /// The layer of the rules that join a span of this many words.
  std::size_t layer(std::size_t span) const { return layers > 1 ? std::bit_width(span >> 2) : 0; }
  /// The list in whose rules results are given, or null.
  const RuleLanguage* own_list() const {
    return list ? &*list : dense_list ? &dense_list->language : nullptr;
  }
  double log_weight(std::uint32_t number, Semiring semiring) const {
    return list && semiring == Semiring::max ? list->normal_form().rules()[number].log_best
                                             : log_weights[number];
  }
  /// For a dense grammar, the weight of a sentence of one word.
  Wide lone_word(Symbol word) const;
  /// The root's weight for one symbol.
  Wide root_weight(Symbol symbol) const;
  /// Σ_a heads[a] · weight(a → word).
  Wide emission(std::span<const Wide> heads, Symbol word) const;
};

}  // namespace randlang::inference
