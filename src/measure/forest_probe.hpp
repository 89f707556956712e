#pragma once

#include <array>
#include <functional>
#include <utility>

#include "measure/sentence_errors.hpp"

namespace randlang {

/// For totals that are exact on given trees, as under the global measure: one for the branchings and one for
/// the words. Trees are taken in batches, whose scatter gives the errors.
class ForestProbe : public Probe {
 public:
  struct Totals {
    double hidden = 0, surface = 0;
  };
  struct Means {
    Ratio hidden, surface;  ///< per branching, and per word
  };
  /// Takes trees end to end in pre-order.
  using Function = std::function<Totals(std::span<const std::uint8_t>)>;

  explicit ForestProbe(Function function) : function_(std::move(function)) {}

  void add(const Slice& slice) override {
    constexpr std::size_t kFull = 1 << 20;
    std::size_t start = 0;
    for (std::size_t i = 0; i < slice.word_ends.size(); ++i) {
      auto& batch = batches_[(slice.first + i) % batches_.size()];
      const std::size_t end = slice.word_ends[i] + slice.rule_ends[i];
      batch.insert(batch.end(), slice.shapes.begin() + start, slice.shapes.begin() + end);
      start = end;
      if (batch.size() < kFull) continue;
      add_batch(batch, means_);
      batch.clear();
    }
  }

  Means means() const {
    Means means = means_;
    for (const auto& batch : batches_) add_batch(batch, means);
    return means;
  }

 private:
  void add_batch(std::span<const std::uint8_t> shapes, Means& means) const {
    if (shapes.empty()) return;
    const Totals totals = function_(shapes);
    const double words = std::ranges::count(shapes, 0);
    means.hidden.add(totals.hidden, shapes.size() - words);
    means.surface.add(totals.surface, words);
  }

  Function function_;
  std::array<std::vector<std::uint8_t>, 16> batches_;
  Means means_;
};

}  // namespace randlang
