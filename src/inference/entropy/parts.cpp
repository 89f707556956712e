#include "inference/entropy/parts.hpp"

#include <algorithm>
#include <cmath>

#include "randlang/numeric/parallel.hpp"

namespace randlang::inference::entropies {
namespace {

constexpr std::size_t kFirstBand = 8, kGrowth = 4, kLeastBands = 3;
// A further band is parsed if its budget holds this many of its longest parts.
constexpr double kPartsForBand = 64;
constexpr std::size_t kLeastParts = 48;  // that a band keeps, whatever its budget

}  // namespace

void Census::add(const Features& features, double parts) {
  count += parts;
  for (std::size_t j = 0; j < kFeatures; ++j) sums[j] += features[j];
}

Census Band::all() const {
  Census sum;
  for (const Census& group : groups) sum.add(group.sums, group.count);
  return sum;
}

Parts::Parts(Derivations& derivations, double tokens, std::size_t groups, std::uint64_t key)
    : groups(groups), derivations_(derivations), random_(key) {
  double budget = tokens / 2;
  for (std::size_t longest = kFirstBand;
       !derivations.bounded && (bands.size() < kLeastBands || budget >= kPartsForBand * longest);
       longest *= kGrowth) {
    bands.push_back({longest, budget});
    budget /= 2;
  }
  bands.push_back({SIZE_MAX, tokens});
  if (bands.size() > 1) bands.back().threshold = 0;
  for (Band& band : bands) band.groups.resize(groups);
}

std::size_t Parts::band_of(std::size_t size) const {
  std::size_t band = 0;
  while (size > bands[band].longest) ++band;
  return band;
}

void Parts::add(const Corpus& corpus) {
  derivations_.open(corpus);
  for (std::size_t i = 0; i < corpus.sentences(); ++i) {
    if (i % 1024 == 0 || corpus.length(i) > 1024) poll_interrupt();
    const std::size_t group = sentences_++ % groups.size();
    const auto [frame, expected] = derivations_.list(i, nodes_);
    subtree_costs_.assign(nodes_.size(), 0);
    for (std::size_t node = nodes_.size(); node-- > 0;) {
      subtree_costs_[node] += nodes_[node].cost;
      if (node > 0) subtree_costs_[nodes_[node].parent] += subtree_costs_[node];
    }
    groups[group].tokens += corpus.length(i) + 1;
    groups[group].cost += frame + subtree_costs_[0];
    groups[group].expected_cost += expected;
    cut(corpus, i, frame, group);
  }
}

void Parts::cut(const Corpus& corpus, std::size_t sentence, double frame, std::size_t group) {
  cuts_.clear();
  part_of_.resize(nodes_.size());
  for (std::uint32_t i = 0; i < nodes_.size(); ++i) {
    const Node& node = nodes_[i];
    const bool root = i == 0;
    if (root || (node.size > 1 && band_of(node.size) < band_of(nodes_[node.parent].size))) {
      const double log_size = std::log(std::max<double>(node.size, 1));
      const double cost = subtree_costs_[i] + (root ? frame : derivations_.subtree_frame(node.size));
      Features features{};
      features[kLogSize] = log_size;
      features[kUnknownRoots] = root && derivations_.fixed_root ? 0 : 1;
      features[kWholeSentence] = root ? 1 : 0;
      if (!root) {
        Cut& above = cuts_[part_of_[node.parent]];
        above.features[kLogSize] -= log_size;
        above.features[kUnknownRoots] -= 1;
        if (above.kept)
          above.kept->subtrees.push_back({node.first - nodes_[above.node].first, node.size, cost, node.rule});
      }
      part_of_[i] = cuts_.size();
      Cut& own = cuts_.emplace_back(Cut{i, features, {}});
      if (const double key = random_.uniform(); key < bands[band_of(node.size)].threshold)
        own.kept = Part{key, {}, {}, {{0, node.size, cost, node.rule}}};
    } else {
      part_of_[i] = part_of_[node.parent];
    }
    Features& features = cuts_[part_of_[i]].features;
    features[kNodes] += node.size > 1 ? 1 : 0;
    features[kCost] += node.cost;
  }
  for (auto& [top, features, kept] : cuts_) {
    const Node& node = nodes_[top];
    Band& band = bands[band_of(node.size)];
    band.groups[group].add(features);
    if (!kept || kept->key >= band.threshold) continue;
    kept->features = features;
    std::vector<std::int32_t>& words = kept->words;
    const std::size_t first = corpus.offsets[sentence] + node.first;
    std::visit([&](const auto& all) { words.assign(all.data() + first, all.data() + first + node.size); },
               corpus.tokens);
    keep(band, std::move(*kept));
  }
}

void Parts::keep(Band& band, Part part) {
  band.kept += part.words.size() + 1;
  band.sample.push_back(std::move(part));
  std::ranges::push_heap(band.sample, {}, &Part::key);
  while (band.kept > band.budget && band.sample.size() > kLeastParts) {
    std::ranges::pop_heap(band.sample, {}, &Part::key);
    band.threshold = band.sample.back().key;
    band.kept -= band.sample.back().words.size() + 1;
    band.sample.pop_back();
  }
}

}  // namespace randlang::inference::entropies
