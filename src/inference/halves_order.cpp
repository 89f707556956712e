#include "inference/halves_order.hpp"

namespace randlang::inference {

HalvesOrder::HalvesOrder(std::uint32_t length) : length(length), side_(length | 1) {
  const Stretch first{0, length / 2}, second{length / 2 + 1, length};
  list_within(Side::left, first);
  list_within(Side::right, second);
  std::vector<Debt> debts;
  list_across(first, second, debts);
  if (!meetings_.empty()) meetings_.push_back(meetings_.back());
}

// When a child of u words needs a sibling, the next u − 1 are finished too, so its matrix is read once for
// them all.
void HalvesOrder::list_within(Side side, Stretch half) {
  auto& starts = starts_[static_cast<int>(side)];
  starts.push_back(spans_.size());
  for (std::uint32_t width = 1; width < half.size(); ++width) {
    for (std::uint32_t i = half.first, j = i + width; j <= half.last; ++i, ++j) {
      for (std::uint32_t u = 1; u < width; ++u) {
        if ((width - 1) % u > 0) continue;
        side == Side::left ? list_left(i, i + u, {j, std::min(j + u - 1, half.last)})
                           : list_right({i - std::min(u - 1, i - half.first), i}, j - u, j);
      }
      list_span(i, j);
    }
    starts.push_back(spans_.size());
  }
}

// Halving the longer stretch lets most matrices meet many siblings at a time. The splits in its nearer part
// are then owed to the spans of the farther one. They are added as late as can be, which gives the processor
// work that need not wait for the span just finished.
void HalvesOrder::list_across(Stretch starts, Stretch ends, std::vector<Debt>& debts) {
  if (starts.size() > ends.size()) {
    const std::uint32_t cut = starts.first + starts.size() / 2;
    list_across({cut, starts.last}, ends, debts);
    debts.push_back({Side::left, {cut, starts.last}, ends});
    list_across({starts.first, cut - 1}, ends, debts);
    debts.pop_back();
  } else if (ends.size() > 1) {
    const std::uint32_t cut = ends.last - ends.size() / 2;
    list_across(starts, {ends.first, cut}, debts);
    debts.push_back({Side::right, {ends.first, cut}, starts});
    list_across(starts, {cut + 1, ends.last}, debts);
    debts.pop_back();
  } else if (const std::uint32_t i = starts.first, j = ends.first; j > i + 1) {
    for (const auto& [side, splits, others] : debts) {
      for (std::uint32_t k = 0; k < splits.size(); ++k) {
        if (side == Side::left && j == others.first) list_left(i, splits.last - k, others);
        if (side == Side::right && i == others.last) list_right(others, splits.first + k, j);
      }
    }
    list_span(i, j);
  }
}

void HalvesOrder::list_left(std::uint32_t start, std::uint32_t split, Stretch ends) {
  meetings_.push_back({cell(start, split).as_left, cell(split, ends.first).as_left,
                       start * side_ + ends.first, 1, static_cast<std::uint16_t>(ends.size())});
}

void HalvesOrder::list_right(Stretch starts, std::uint32_t split, std::uint32_t end) {
  meetings_.push_back({cell(split, end).as_left, cell(starts.first, split).as_right,
                       starts.first * side_ + end, static_cast<std::uint16_t>(side_),
                       static_cast<std::uint16_t>(starts.size())});
}

void HalvesOrder::list_span(std::uint32_t start, std::uint32_t end) {
  const Cell span = cell(start, end);
  spans_.push_back({span.as_left, span.as_right, start, start * side_ + end, span.splits,
                    spans_.empty() ? 0 : spans_.back().end_meeting,
                    static_cast<std::uint32_t>(meetings_.size())});
}

Cell HalvesOrder::cell(std::uint32_t start, std::uint32_t end) const {
  return span_cell({0, length, 0, 0, nullptr}, 0, start, end);
}

}  // namespace randlang::inference
