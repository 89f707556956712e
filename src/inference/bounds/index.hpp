#pragma once

#include <memory>
#include <optional>

#include "inference/bounds/layer.hpp"
#include "inference/containers.hpp"
#include "randlang/weights/grammar.hpp"

namespace randlang::inference::bounds {

/// A grammar's layers, and what their first rows tell. It takes milliseconds at any size.
struct Survey {
  explicit Survey(const Grammar& grammar);

  /// The probability of the rules, or of the word rules if that is more, that an average row leaves unlisted.
  double unlisted() const;

  Grammar grammar;
  Layer rules;
  std::optional<Layer> words;
};

/// The heavy rules of a grammar under the local measure. Every weight is an upper bound on a probability,
/// and every group has its heaviest first.
struct Index {
  struct Rule {
    Symbol other, head;  ///< `other` is the child under which it is not filed
    float weight;
  };
  struct Head {
    Symbol head;
    float weight;
  };
  /// The marginals are listed down to this.
  static constexpr double kMarginalCut = 1e-7;

  Index(const Survey& survey, int threads);

  Survey survey;
  ReadRows rule_rows, word_rows;
  Groups<Rule> rules;                  ///< by left child
  Groups<Head> words;                  ///< by word
  Groups<Head> with_left, with_right;  ///< by one child: the listed rules, summed over the other
  double shrink = 1;                   ///< takes any branching rule's weight to a lower bound
  double unlisted = 0;                 ///< the most that any head's unlisted branching rules sum to
};

/// The rules of each head summed over one child, which is how a prefix sees them. They come from deeper in
/// the rows than the index, since N light rules add up in each.
struct Marginals {
  struct Link {
    Symbol to;
    float weight;  ///< an upper bound, once `unread_in_link` is added
  };
  using Links = Groups<Link>;

  /// Refused before any work if they would not fit in memory.
  Marginals(const Survey& survey, int threads);

  /// The same links from their other ends.
  static Links reversed(const Links& links, int threads);

  Links lefts, rights;        ///< by head, heaviest first
  double cut = 0;             ///< lighter sums are not listed
  double unread = 0;          ///< the most that a head's rules hold beyond the depth that was read
  double shrink = 1;          ///< takes any weight to a lower bound
  double unread_in_link = 0;  ///< the most of `unread` that can have one child
};

/// The survey and index of one grammar, each made on first use.
class SharedIndex {
 public:
  /// The same object for all copies of a grammar, as long as anyone holds it.
  static std::shared_ptr<const SharedIndex> of(const Grammar& grammar);
  explicit SharedIndex(Grammar grammar) : grammar_(std::move(grammar)) {}

  const Survey& survey() const;
  const Index& index(int threads) const;
  /// Refuses an index that is yet to be made and would not fit in memory.
  void require_room() const;
  /// The listed rules by their right child.
  const Groups<Index::Rule>& by_right(int threads) const;
  /// The listed word rules by their head, each with its word in the place of that.
  const Groups<Index::Head>& words_by_head(int threads) const;
  const Marginals& marginals(int threads) const;

 private:
  Grammar grammar_;
  Lazy<Survey> survey_;
  Lazy<Index> index_;
  Lazy<Groups<Index::Rule>> by_right_;
  Lazy<Groups<Index::Head>> words_by_head_;
  Lazy<Marginals> marginals_;
};

}  // namespace randlang::inference::bounds
