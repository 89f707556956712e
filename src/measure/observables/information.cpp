// Mutual information: of a parent and its child, of siblings, and of two words against their distance.

#include <algorithm>
#include <bit>
#include <cmath>

#include "measure/layer_probe.hpp"
#include "measure/observable.hpp"
#include "measure/pair_counts.hpp"

namespace randlang {
namespace {

// `entropy(keep)` is that of the symbols of a rule that `keep` marks.
template <class Entropy>
void report_family(Measurements& out, const Entropy& entropy) {
  const double children = entropy({0, 1, 0}).value + entropy({0, 0, 1}).value;
  const CountedEntropy left = entropy({1, 1, 0}), right = entropy({1, 0, 1}), siblings = entropy({0, 1, 1});
  put(out, "parent_child_information",
      CountedEntropy{entropy({1, 0, 0}).value + (children - left.value - right.value) / 2,
                     (left.bias + right.bias) / 2});
  put(out, "sibling_information", CountedEntropy{children - siblings.value, siblings.bias});
}

// Distant pairs come from a few long sentences, whose phrases repeat, so their counts clump and their entropy
// comes out too low. The same words, paired at random in whole runs, clump alike and carry no information.
// The difference of the two entropies is free of that bias.
class DistanceProbe : public Probe {
 public:
  DistanceProbe(const Outline& outline, int steps) : words_(outline.words) {
    for (int step = 0; step < steps; ++step) {
      pairs_.emplace_back(outline.words, outline.tokens);
      unrelated_.emplace_back(outline.words, outline.tokens);
    }
  }

  void add(const Slice& slice) override {
    require(slice.words.empty() || std::ranges::max(slice.words) < words_,
            "a symbol of the corpus is out of range");
    Buffer<Symbol> earlier(slice.words.size()), later(slice.words.size());
    for (std::size_t step = 0; step < pairs_.size(); ++step) {
      const std::size_t distance = std::size_t{1} << step;
      std::size_t count = 0;
      for_each_sentence(slice, slice.word_ends, [&](std::uint64_t, std::size_t begin, std::size_t end) {
        for (std::size_t i = begin; i + distance < end; ++i, ++count) {
          earlier[count] = slice.words[i];
          later[count] = slice.words[i + distance];
        }
      });
      pairs_[step].add({earlier.data(), count}, {later.data(), count});
      shuffle_runs({later.data(), count}, Stream(derive(seed_key(slice.first), step)));
      unrelated_[step].add({earlier.data(), count}, {later.data(), count});
    }
  }

  void report(Measurements& out) const {
    Curve& curve = out.curves["word_information"];
    for (std::size_t step = 0; step < pairs_.size(); ++step) {
      const CountedEntropy joint = counted_entropy(pairs_[step].spectrum());
      if (std::isnan(joint.value)) continue;
      const std::size_t distance = std::size_t{1} << step;
      curve.add(distance, entropy(unrelated_[step].spectrum(), 1) - joint.value);
      // The two biases differ only as far as the two laws do.
      out.numbers[message("word_information_", distance, "_bias")] =
          joint.bias * std::min(1.0, std::abs(curve.y.back()));
    }
  }

 private:
  static void shuffle_runs(std::span<Symbol> words, Stream random) {
    constexpr std::size_t kRun = 61;  // A prime, so that runs start at every place of a balanced tree.
    std::ranges::rotate(words, words.begin() + words.size() / 2);
    for (std::size_t run = 1; run < words.size() / kRun; ++run) {
      if (const std::size_t other = random.below(run + 1); other != run) {
        std::ranges::swap_ranges(words.subspan(run * kRun, kRun), words.subspan(other * kRun, kRun));
      }
    }
  }

  Symbol words_;
  std::vector<PairCounts> pairs_, unrelated_;  // at the distances 1, 2, 4, ...
};

Report sampled_information(Survey& survey) {
  const int distance = survey.selection.distance, steps = std::bit_width<unsigned>(distance);
  require(distance >= 1, "distance must be at least 1, not ", distance);
  const double pairs = std::min(survey.likely.words * survey.likely.words, survey.likely.rules);
  const auto* words = survey.attach<DistanceProbe>(2 * steps * pairs, survey.outline, steps);
  return [words, rules = survey.binary() ? survey.layer(Layer::hidden) : nullptr](Measurements& out) {
    words->report(out);
    if (rules) report_family(out, [&](Rule keep) { return rules->entropy(keep); });
  };
}

void exact_information(const ExactInput& input, Measurements& out) {
  const std::size_t N = input.grammar().symbols();
  report_family(out, [&](Rule keep) {
    const bool one_child = keep.left != keep.right;
    const std::size_t inner = keep.left ? 1 : N;
    if (keep.head)
      return CountedEntropy{
          entropy_of(one_child ? sum_over(input.shares.hidden.shares, N, inner) : input.shares.hidden.heads)};
    return CountedEntropy{entropy_of(one_child ? sum_over(input.siblings(), N, inner) : input.siblings())};
  });
}

}  // namespace

Observable information_observable() {
  using enum Quantity::Kind;
  constexpr auto kCounted = Quantity::Averaging::counted;
  return {"information",
          {{.name = "parent_child_information", .label = "I(parent; child)", .averaging = kCounted},
           {.name = "sibling_information", .label = "I(left; right)", .averaging = kCounted},
           {"word_information", "I(words {} apart)", "mutual information", "I(d)", series, "distance", "",
            true, true, kCounted}},
          sampled_information,
          exact_information};
}

}  // namespace randlang
