#include "inference/child_rules.hpp"

#include <algorithm>

namespace randlang::inference {
namespace {

constexpr std::size_t kWordMatrixBytes = 16 << 20, kPartBytes = 1 << 20;
constexpr std::size_t kLead = 4096;  // entries by which fetching runs ahead of a product

// An odd number of panels puts the matrices of a tile in different cache sets.
std::size_t in_odd_panels(std::size_t entries) {
  const std::size_t panel = panel_columns<float>(active_isa());
  return ((entries + panel - 1) / panel | 1) * panel;
}

}  // namespace

ChildRules::ChildRules(const Tables& tables, Side side)
    : size(in_odd_panels(tables.model.symbols * tables.dense<float>().width)),
      dense_(tables.dense<float>()),
      N_(tables.model.symbols),
      panel_(panel_columns<float>(active_isa())),
      packed_(N_ * size + kLead, 0),
      store_(std::min(dense_.leaf_powers.size(), kWordMatrixBytes / sizeof(float) / size) * size),
      by_word_(dense_.leaf_powers.size()) {
  const float* const rules = dense_.rules().values.data();
  const std::size_t width = dense_.width;
  for (std::size_t column = 0, run = 0; column < N_ * width; column += run) {
    const std::size_t sibling = column / width, parent = column % width, place = column % panel_;
    run = std::min(width - parent, panel_ - place);
    for (std::size_t child = 0; child < N_; ++child) {
      const std::size_t row = side == Side::left ? child * N_ + sibling : sibling * N_ + child;
      std::copy_n(rules + row * width + parent, run,
                  &packed_[(column - place) * N_ + child * panel_ + place]);
    }
  }
}

void ChildRules::apply(const float* children, std::size_t count, float* matrices, bool backwards) const {
  const std::size_t all = (N_ * dense_.width + panel_ - 1) / panel_ * panel_;
  const std::size_t most = kPartBytes / sizeof(float) / N_ / panel_ * panel_, parts = (all + most - 1) / most;
  for (std::size_t part = 0; part < parts; ++part) {
    const std::size_t first = (backwards ? parts - 1 - part : part) * most,
                      columns = std::min(most, all - first);
    Product<float> product{count,  columns,          N_,  children, dense_.width, 1, &packed_[first * N_],
                           panel_, matrices + first, size};
    product.packed = true;
    product.ahead = {product.b + kLead, columns * N_};
    multiply(product);
  }
}

void ChildRules::look_up(std::span<const Symbol> words, std::span<const float*> matrices) const {
  const std::size_t width = dense_.width;
  Buffer<float> leaves(words.size() * width);
  const std::lock_guard lock(storing_);
  const std::size_t first = stored_;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const float*& matrix = by_word_[words[i]];
    if (!matrix && stored_ * size < store_.size()) {
      std::copy_n(&dense_.leaves[words[i] * width], width, &leaves[(stored_ - first) * width]);
      matrix = &store_[stored_++ * size];
    }
    matrices[i] = matrix;
  }
  if (stored_ > first) apply(leaves.data(), stored_ - first, store_.data() + first * size);
}

const ChildRules& Tables::child_rules(Side side) const {
  return *child_rules_[static_cast<int>(side)].get([&] { return std::make_shared<ChildRules>(*this, side); });
}

}  // namespace randlang::inference
