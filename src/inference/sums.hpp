#pragma once

#include "inference/chart.hpp"

namespace randlang::inference {

/// Sums by key, which cost by the keys that are used.
class Sums {
 public:
  void reset(std::size_t keys) {
    clear();
    if (values_.size() < keys) values_.resize(keys);
  }
  void clear() {
    for (const std::uint32_t key : keys_) values_[key] = {};
    keys_.clear();
  }
  /// Takes a term above 0, and tells whether its key is new.
  bool add(std::uint32_t key, Wide term, Semiring semiring) {
    Wide& sum = values_[key];
    if (sum) {
      sum = join(sum, term, semiring);
      return false;
    }
    keys_.push_back(key);
    sum = term;
    return true;
  }
  Wide& operator[](std::size_t key) { return values_[key]; }
  const std::vector<std::uint32_t>& keys() const { return keys_; }

 private:
  Buffer<Wide> values_;
  std::vector<std::uint32_t> keys_;
};

}  // namespace randlang::inference
