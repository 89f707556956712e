#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "randlang/numeric/memory.hpp"
#include "randlang/numeric/random.hpp"
#include "randlang/weights/rows.hpp"

namespace randlang {

/// Numbers strings from 0 in the order in which they are first seen.
///
/// A string of up to 11 bytes lies whole in its slot, so that finding a usual word reads one cache line.
class NameTable {
 public:
  /// What is compared in a slot: the first 11 bytes and the length, or a hash of a longer string.
  struct Key {
    std::uint64_t low;
    std::uint32_t high;
    std::uint64_t hash() const { return (low ^ (low >> 32) ^ (std::uint64_t{high} << 20)) * kGoldenStep; }
  };

  NameTable() : slots_(16, Slot{}) {}

  static Key key(std::string_view name) {
    if (name.size() > kInline) return {std::hash<std::string_view>{}(name), ~std::uint32_t{0}};
    const auto load = [&](std::size_t at) {
      std::uint32_t four;
      std::memcpy(&four, name.data() + at, 4);
      return four;
    };
    const auto byte = [&](std::size_t at) { return std::uint32_t{static_cast<std::uint8_t>(name[at])}; };
    const std::size_t size = name.size();
    const auto tag = static_cast<std::uint32_t>(size + 1) << 24;
    if (size < 4) return {size == 0 ? 0 : byte(0) | byte(size / 2) << 8 | byte(size - 1) << 16, tag};
    if (size <= 8) return {load(0) | std::uint64_t{load(size - 4)} << 32, tag};
    return {load(0) | std::uint64_t{load(4)} << 32,
            tag | byte(size - 3) | byte(size - 2) << 8 | byte(size - 1) << 16};
  }

  void prefetch(Key key) const { __builtin_prefetch(&slots_[key.hash() >> shift_]); }

  /// The number of `name`, which is added if it is new.
  Symbol number(std::string_view name) { return number(name, key(name)); }
  Symbol number(std::string_view name, Key key) {
    for (std::size_t at = key.hash() >> shift_;; at = (at + 1) & (slots_.size() - 1)) {
      const Slot& slot = slots_[at];
      if (slot.low == key.low && slot.high == key.high) {
        if (name.size() <= kInline || (*this)[slot.number] == name) return slot.number;
      } else if (slot.high == 0) {
        return add(name, key);
      }
    }
  }

  Symbol size() const { return static_cast<Symbol>(ends_.size() - 1); }
  /// Valid until the next name is added.
  std::string_view operator[](Symbol i) const { return {text_.data() + ends_[i], ends_[i + 1] - ends_[i]}; }
  std::vector<std::string> all() const;
  /// The memory in use.
  std::size_t bytes() const { return text_.size() + sizeof(Slot) * slots_.size() + 8 * ends_.size(); }

 private:
  static constexpr std::size_t kInline = 11;

  struct Slot {
    std::uint64_t low = 0;
    std::uint32_t high = 0;  ///< 0 in an empty slot
    Symbol number = 0;
  };

  Symbol add(std::string_view name, Key key);
  void place(Slot slot);

  std::vector<Slot> slots_;
  int shift_ = 60;
  std::string text_;
  std::vector<std::size_t> ends_{0};
};

}  // namespace randlang
