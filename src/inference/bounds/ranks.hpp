#pragma once

// Between the ranks and the columns of random rows. That costs a tenth of what a weight does.

#include <vector>

#include "numeric/dispatch.hpp"
#include "weights/row_law.hpp"

namespace randlang::inference::bounds {

/// The rules with two given symbols, and any head or else any right child. Word rules have 0 on the right.
struct Line {
  static constexpr Symbol kAny = ~Symbol{0};
  Symbol head, left, right;
};

/// Takes each rank − 1 of one row to its column, as RandomRows::ranked gives it.
RANDLANG_KERNEL(void, columns_at_kernel, (const RowLaw& law, Symbol head, std::span<std::uint64_t> places));
/// Appends the symbols below `size` that make a rule among the `ranks` heaviest of its row.
RANDLANG_KERNEL(void, heavy_on_line_kernel,
                (const RowLaw& law, const Line& line, Symbol size, std::uint64_t ranks,
                 std::vector<Symbol>& found));

}  // namespace randlang::inference::bounds
