#pragma once

#include <numeric>
#include <span>

#include "numeric/lazy.hpp"
#include "randlang/numeric/memory.hpp"

namespace randlang::inference {

/// Items grouped by a small whole key, in one array.
template <class T>
class Groups {
 public:
  Groups() = default;
  /// each(add) calls add(key, item) for every item. It runs twice; items keep their order within a group.
  template <class Each>
  Groups(std::size_t keys, const Each& each) : starts_(keys + 2, 0) {
    each([&](std::size_t key, const T& /*item*/) { ++starts_[key + 2]; });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    items_.resize(starts_.back());
    each([&](std::size_t key, const T& item) { items_[starts_[key + 1]++] = item; });
  }

  std::size_t size() const { return starts_.size() - 2; }
  std::span<const T> operator[](std::size_t key) const {
    return {items_.data() + starts_[key], items_.data() + starts_[key + 1]};
  }
  std::span<const T> items() const { return items_; }
  std::span<T> items() { return items_; }

 private:
  Buffer<std::size_t> starts_{0, 0};
  Buffer<T> items_;
};

}  // namespace randlang::inference
