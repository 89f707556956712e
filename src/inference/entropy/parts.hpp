#pragma once

// The ambiguity of a sampled derivation is log P(words) − log P(derivation). To spare the chart long
// sentences, trees are cut into parts at the nodes whose size passes into another band: up to 8 words, up to
// 32, and so on. A part's share is the ambiguity of its subtree less that of the subtrees that hang from it.
// The shares of a tree add up to its ambiguity, and most parts are small.

#include <array>
#include <vector>

#include "inference/entropy/derivations.hpp"
#include "randlang/numeric/random.hpp"

namespace randlang::inference::entropies {

/// What is known of a part without a chart. Each adds up over parts, as the shares do.
enum Feature : std::uint8_t {
  kNodes,          ///< those over two or more words
  kCost,           ///< of its rules
  kLogSize,        ///< of its subtree, less those that hang from it
  kUnknownRoots,   ///< likewise, the subtrees whose symbol the scorer is not told
  kWholeSentence,  ///< 1 if it holds the root
  kFeatures
};
using Features = std::array<double, kFeatures>;

/// A subtree to be scored.
struct Subtree {
  std::uint32_t first, size;  ///< among the words of its part
  double cost;                ///< −log P of its derivation
  Rule top;
};

struct Part {
  double key;  ///< random; the parts with the least keys are kept
  Features features;
  std::vector<std::int32_t> words;
  std::vector<Subtree> subtrees;  ///< its own, and then those that hang from it
};

/// The sums over some parts.
struct Census {
  double count = 0;
  Features sums{};

  void add(const Features& features, double parts = 1);
};

struct Band {
  std::size_t longest;
  double budget;  ///< of words to keep
  std::vector<Part> sample = {};
  std::vector<Census> groups = {};

  double kept = 0, threshold = 1;
  Census all() const;
};

/// Cuts sampled sentences into parts, counts them all by groups of sentences, and keeps a random few.
class Parts {
 public:
  Parts(Derivations& derivations, double tokens, std::size_t groups, std::uint64_t key);

  void add(const Corpus& corpus);

  /// By size. The last has no limit, and unless it is the only one, it keeps no sample.
  std::vector<Band> bands;

  /// The sums over a group of sentences.
  struct Group {
    double tokens = 0, cost = 0, expected_cost = 0;
  };
  std::vector<Group> groups;

 private:
  void cut(const Corpus& corpus, std::size_t sentence, double frame, std::size_t group);
  static void keep(Band& band, Part part);
  std::size_t band_of(std::size_t size) const;

  Derivations& derivations_;
  Stream random_;
  std::size_t sentences_ = 0;

  // For the sentence in hand.
  struct Cut {
    std::uint32_t node;
    Features features;
    std::optional<Part> kept;
  };
  std::vector<Node> nodes_;
  std::vector<double> subtree_costs_;
  std::vector<std::uint32_t> part_of_;
  std::vector<Cut> cuts_;
};

}  // namespace randlang::inference::entropies
