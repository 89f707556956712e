#pragma once

// The items of a sentence are correlated, but sentences are independent. Every error is built on that.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "measure/probe.hpp"
#include "randlang/measure/tally.hpp"
#include "randlang/numeric/student.hpp"

namespace randlang {

/// Joins neighbouring sentences into passages, as long as thousands of passages remain. They give the same
/// errors as sentences do, from loops whose ends the processor has to guess less often.
class Passages {
 public:
  explicit Passages(const Outline& outline)
      : sentences_(static_cast<std::size_t>(std::clamp(outline.sentences / 4096, 1.0, 64.0))) {}

  std::span<const std::size_t> ends(std::span<const std::size_t> sentence_ends) {
    ends_.clear();
    for (std::size_t i = sentences_; i < sentence_ends.size(); i += sentences_)
      ends_.push_back(sentence_ends[i - 1]);
    ends_.push_back(sentence_ends.back());
    return ends_;
  }

 private:
  std::size_t sentences_;
  std::vector<std::size_t> ends_;
};

/// The mean over all items, from each sentence's sum and size, with the error of that ratio.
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

  double standard_error() const { return error_among(sentences_); }

  /// A few long sentences can hold most of the items, and then the scatter is known as from only that many.
  Estimate estimate(double scale = 1) const {
    const double count = std::max(2.0, size_ * size_ / size_size_);
    return {scale * sum_ / size_, std::abs(scale) * student_factor(count - 1) * error_among(count)};
  }

 private:
  double error_among(double count) const {
    const double mean = sum_ / size_;
    const double scatter = std::max(0.0, sum_sum_ - 2 * mean * sum_size_ + mean * mean * size_size_);
    return sentences_ > 1 ? std::sqrt(scatter * count / (count - 1)) / size_ : NAN;
  }

  double sentences_ = 0, sum_ = 0, size_ = 0, sum_sum_ = 0, sum_size_ = 0, size_size_ = 0;
};

/// The error of a number of distinct items at a fixed total: a jackknife over 64 groups of sentences.
class DistinctError {
 public:
  /// `ids` may stop short of the last of `ends`.
  void add(std::span<const std::size_t> ends, std::span<const Tally::Id> ids, std::size_t distinct) {
    seen_in_.resize(distinct, 0);
    std::size_t begin = 0;
    for (std::size_t end : ends) {
      end = std::min(end, ids.size());
      const std::size_t group = turn_++ % kGroups;
      sizes_[group] += end - begin;
      for (; begin < end; ++begin) seen_in_[ids[begin]] |= std::uint64_t{1} << group;
    }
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
    return total * novelty.standard_error();  // This jackknife errs on the wide side as it is.
  }

 private:
  static constexpr std::size_t kGroups = 64;

  Buffer<std::uint64_t> seen_in_;  // for each id, a bit for each group that holds it
  std::array<double, kGroups> sizes_{};
  std::size_t turn_ = 0;
};

}  // namespace randlang
