#include "measure/sentence_errors.hpp"
#include "randlang/boltzmann/boltzmann.hpp"

namespace randlang {
namespace {

// The probability of a derivation needs its tree's partition function, and the pass that finds it also gives
// the tree's exact entropy. Trees are taken in batches, whose scatter gives the error.
class ForestProbe : public Probe {
 public:
  explicit ForestProbe(const Setting& setting) : setting_(setting) {}

  void add(const Slice& slice) override {
    constexpr std::size_t kFull = 1 << 20;
    std::size_t start = 0;
    for (std::size_t i = 0; i < slice.word_ends.size(); ++i) {
      auto& batch = batches_[(slice.first + i) % batches_.size()];
      const std::size_t end = slice.word_ends[i] + slice.rule_ends[i];
      batch.insert(batch.end(), slice.shapes.begin() + start, slice.shapes.begin() + end);
      start = end;
      if (batch.size() < kFull) continue;
      add_batch(batch, entropy_);
      batch.clear();
    }
  }

  void report(Measurements& out) const override {
    Ratio entropy = entropy_;
    for (const auto& batch : batches_) add_batch(batch, entropy);
    put(out, "hidden_entropy", entropy.estimate(0.5));
  }

 private:
  void add_batch(std::span<const std::uint8_t> shapes, Ratio& entropy) const {
    if (shapes.empty()) return;
    const auto totals = thermodynamics(*setting_.language, shapes, {}, setting_.threads);
    entropy.add(totals.hidden_entropy, totals.tokens - totals.sentences);
  }

  Setting setting_;
  std::array<std::vector<std::uint8_t>, 16> batches_;
  Ratio entropy_;
};

}  // namespace

std::unique_ptr<Probe> forest_probe(const Setting& setting) { return std::make_unique<ForestProbe>(setting); }

}  // namespace randlang
