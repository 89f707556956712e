#pragma once

// The ensembles of layered grammars. Each draws the same grammar from a seed in every release.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "randlang/rules/layered.hpp"

namespace randlang {

/// Predictions by name, as docs/hierarchies.md defines them: a number, or a value for each height from 1 to
/// L. One that does not apply is left out. A name that starts with "reference_" is a law reported for trained
/// networks, and no property of the language.
using ClosedForms = std::map<std::string, std::variant<double, std::vector<double>>>;

/// The Random Hierarchy Model of Cagnetta, Petrini, Tomasini, Favero and Wyart (arXiv 2307.02129): L layers
/// of rules, in which each symbol has m rules of s children, and no two rules have the same children. There
/// are n equally likely roots, and v symbols at each other depth. Those at depth L are the words.
class Hierarchy {
 public:
  /// Rule k = 1..m of a symbol has the weight k^−(1 + exponent), as in Cagnetta, Kang and Wyart
  /// (arXiv 2505.07067). This holds in one layer, counted from 1 at the top, or else in all.
  struct Zipf {
    double exponent;
    std::optional<std::int64_t> layer;
  };

  /// Needs v ≥ 2, s ≥ 2, L ≥ 1, 1 ≤ m ≤ v^(s − 1) and 1 ≤ n ≤ v^s / m.
  Hierarchy(std::int64_t v, std::int64_t m, std::int64_t s, std::int64_t L, std::int64_t n,
            std::optional<Zipf> zipf = std::nullopt);

  /// A layer's tuples are drawn in turn from its own stream, a child at a time, and repeats skipped. So they
  /// do not depend on L or on the weights, and a larger n only adds classes.
  LayeredGrammar draw(std::uint64_t seed) const;

  /// Some need the size of a corpus.
  ClosedForms closed_forms(std::optional<double> sentences = std::nullopt) const;
  /// The mean-field belief in the true symbol at the heights 0 to L, if a share `noise` of the belief in each
  /// word is spread evenly (Sclocchi, Favero and Wyart, arXiv 2402.16991). Needs equal weights.
  std::vector<double> mean_field(double noise) const;

 private:
  std::vector<double> log_weights(std::int64_t depth) const;
  std::int64_t heads(std::int64_t depth) const { return depth == 0 ? n_ : v_; }
  /// The chance that some other tuple is a rule of one of so many heads, given that one tuple is.
  double chance_of_rule(double heads) const;
  void add_laws_by_height(ClosedForms& forms) const;
  void add_transition(ClosedForms& forms) const;

  std::int64_t v_, m_, s_, L_, n_;
  std::optional<Zipf> zipf_;
};

/// The varying-tree form of Parley, Cagnetta and Wyart (arXiv 2602.06065). Each symbol has m2 pairs and m3
/// triples, dealt as in a Hierarchy, and a pair is eta times as likely as a triple.
class VaryingHierarchy {
 public:
  VaryingHierarchy(std::int64_t v, std::int64_t m2, std::int64_t m3, std::int64_t L, std::int64_t n,
                   double eta);

  LayeredGrammar draw(std::uint64_t seed) const;
  ClosedForms closed_forms() const;
  /// The probability of each length from 0 to 3^L. Needs L ≤ 9.
  std::vector<double> length_law() const;

 private:
  double pair_share() const { return 1 / (1 + m3_ / (eta_ * m2_)); }

  std::int64_t v_, m2_, m3_, L_, n_;
  double eta_;
};

/// The filtered trees of Garnier-Brun, Mézard, Moscato and Saglietti (arXiv 2408.15138). The q² pairs are
/// dealt to q symbols, with normal logits of spread sigma, and serve all L layers. The nodes at depth k are
/// independent given the root. To that end a node at a depth t from 1 to k − 1 holds 2^t root + its position.
class FilteredTree {
 public:
  FilteredTree(std::int64_t q, std::int64_t L, double sigma, std::int64_t k);

  /// The pairs and the normals depend on q and the seed alone.
  LayeredGrammar draw(std::uint64_t seed) const;
  ClosedForms closed_forms() const;

 private:
  std::int64_t q_, L_, k_;
  double sigma_;
};

/// The grammars of Allen-Zhu and Li (arXiv 2305.13673), with an alphabet of the given size at each depth. A
/// symbol's number of rules, and each rule's length, are uniform on a range. Its rules are equally likely.
class Lano {
 public:
  struct Range {
    std::int64_t least, most;
  };

  /// `distinct_children` forbids a symbol twice in one body, and `distinct_bodies` a body twice in one layer.
  Lano(std::vector<std::int64_t> sizes, Range rules, Range lengths, bool distinct_children,
       bool distinct_bodies);

  LayeredGrammar draw(std::uint64_t seed) const;
  ClosedForms closed_forms() const;

 private:
  double bodies(std::size_t depth, std::int64_t length) const;
  std::optional<double> mean_children(std::size_t depth) const;

  std::vector<std::int64_t> sizes_;
  Range rules_, lengths_;
  bool distinct_children_, distinct_bodies_;
};

}  // namespace randlang
