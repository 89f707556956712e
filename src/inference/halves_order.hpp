#pragma once

#include <array>

#include "inference/tables.hpp"

namespace randlang::inference {

/// The order in which the chart by halves fills a sentence of one length: each half a width at a time, and
/// then the spans across them. Slots count from the sentence's first.
///
/// A span's splits are added up in its sum. The sums lie in a square, so that those with one start, and those
/// with one end, are evenly spaced.
class HalvesOrder {
 public:
  /// A child within a half, with a run of its siblings and the sums of their parents.
  struct Meeting {
    Slot child, siblings;
    std::uint32_t sums;
    std::uint16_t stride, count;
  };

  /// A span has all its splits after these meetings and those of the spans before it.
  struct Span {
    Slot as_left, as_right;
    std::uint32_t start, sum, splits;
    std::uint32_t first_meeting, end_meeting;
  };

  explicit HalvesOrder(std::uint32_t length);

  const std::uint32_t length;
  std::uint32_t sums() const { return length * side_ + 1; }

  /// The spans of `width` words in a half. The word between the halves is in neither.
  std::span<const Span> within(Side side, std::uint32_t width) const {
    const auto& starts = starts_[static_cast<int>(side)];
    if (width >= starts.size()) return {};
    return {spans_.data() + starts[width - 1], spans_.data() + starts[width]};
  }
  std::span<const Span> across() const { return std::span(spans_).subspan(starts_[1].back()); }
  /// One more follows the last, for those who look ahead.
  const Meeting* meetings() const { return meetings_.data(); }

 private:
  /// The positions from `first` to `last`, both included.
  struct Stretch {
    std::uint32_t first, last;
    std::uint32_t size() const { return last + 1 - first; }
  };
  /// Splits at these positions, whose parents have these other ends.
  struct Debt {
    Side side;
    Stretch splits, others;
  };

  void list_within(Side side, Stretch half);
  void list_across(Stretch starts, Stretch ends, std::vector<Debt>& debts);
  void list_left(std::uint32_t start, std::uint32_t split, Stretch ends);
  void list_right(Stretch starts, std::uint32_t split, std::uint32_t end);
  void list_span(std::uint32_t start, std::uint32_t end);
  Cell cell(std::uint32_t start, std::uint32_t end) const;

  const std::uint32_t side_;  // of the square; odd, to spread a column over the sets of a cache
  std::vector<Meeting> meetings_;
  std::vector<Span> spans_;
  std::array<std::vector<std::size_t>, 2> starts_;  // of each width in `spans_`, by side
};

}  // namespace randlang::inference
