#pragma once

#include <algorithm>
#include <utility>

#include "randlang/weights/rows.hpp"

namespace randlang {

/// Rows held as a (heads, lefts, rights) array.
class StoredRows final : public Rows {
 public:
  StoredRows(Symbol heads, Symbol lefts, Symbol rights, Buffer<double> values)
      : Rows(heads, lefts, rights), values_(std::move(values)) {}

  void write_row(Symbol head, std::span<double> out) const override {
    std::copy_n(&values_[head * width()], width(), out.begin());
  }

 private:
  void look_up(std::span<const Symbol> heads, std::span<const Symbol> lefts, std::span<const Symbol> rights,
               std::span<double> out) const override {
    for (std::size_t i = 0; i < out.size(); ++i) {
      const std::uint64_t column =
          std::uint64_t{lefts[i]} * this->rights() + (rights.empty() ? 0 : rights[i]);
      out[i] = values_[heads[i] * width() + column];
    }
  }

  Buffer<double> values_;
};

}  // namespace randlang
