#pragma once

// The items of a sentence are correlated, but sentences are independent. Every error is built on that.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "measure/probe.hpp"
#include "randlang/measure/tally.hpp"

namespace randlang {

/// The mean over all items, from each sentence's sum and size, with the standard error of that ratio.
class Ratio {
 public:
  void add(double sum, double size) {
    sentences_ += size > 0;
    sum_ += sum;
    size_ += size;
    sum_sum_ += sum * sum;
    sum_size_ += sum * size;
    size_size_ += size * size;
  }

  Estimate estimate(double scale = 1) const {
    const double mean = sum_ / size_;
    const double scatter = std::max(0.0, sum_sum_ - 2 * mean * sum_size_ + mean * mean * size_size_);
    const double error = sentences_ > 1 ? std::sqrt(scatter * sentences_ / (sentences_ - 1)) / size_ : NAN;
    return {scale * mean, std::abs(scale) * error};
  }

 private:
  double sentences_ = 0, sum_ = 0, size_ = 0, sum_sum_ = 0, sum_size_ = 0, size_size_ = 0;
};

/// The error of a number of distinct items at a fixed total: a jackknife over 64 groups of sentences.
class DistinctError {
 public:
  /// `ids` may stop short of the last of `ends`.
  void add(const Slice& slice, std::span<const std::size_t> ends, std::span<const Tally::Id> ids,
           std::size_t distinct) {
    seen_in_.resize(distinct, 0);
    for_each_sentence(slice, ends, [&](std::uint64_t sentence, std::size_t begin, std::size_t end) {
      end = std::clamp(ids.size(), begin, end);
      sizes_[sentence % kGroups] += end - begin;
      for (std::size_t i = begin; i < end; ++i) seen_in_[ids[i]] |= std::uint64_t{1} << sentence % kGroups;
    });
  }

  double error() const {
    std::array<double, kGroups> own{};
    for (const std::uint64_t groups : seen_in_) {
      if (std::has_single_bit(groups)) ++own[std::countr_zero(groups)];
    }
    Ratio novelty;
    double total = 0;
    for (std::size_t group = 0; group < kGroups; ++group) {
      novelty.add(own[group], sizes_[group]);
      total += sizes_[group];
    }
    return novelty.estimate(total).error;
  }

 private:
  static constexpr std::size_t kGroups = 64;

  Buffer<std::uint64_t> seen_in_;  // for each id, a bit for each group that holds it
  std::array<double, kGroups> sizes_{};
};

}  // namespace randlang
