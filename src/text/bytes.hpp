#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace randlang {

/// ASCII white space: the space, and tab to carriage return.
constexpr bool is_space(char c) { return c == ' ' || static_cast<std::uint8_t>(c - '\t') < 5; }

/// Bit i tells whether text[i] is white space, for the first 64 bytes. Past the end, all is space.
inline std::uint64_t space_bits(std::string_view text) {
  char block[64];
  if (text.size() >= 64) {
    std::memcpy(block, text.data(), 64);
  } else {
    std::fill(std::ranges::copy(text, block).out, block + 64, ' ');
  }
  std::uint8_t flags[64];
  for (int i = 0; i < 64; ++i) flags[i] = is_space(block[i]) ? 1 : 0;
  std::uint64_t bits = 0;
  for (int i = 0; i < 64; i += 8) {
    std::uint64_t eight = 0;
    for (int j = 0; j < 8; ++j) eight |= std::uint64_t{flags[i + j]} << (8 * j);
    // The product gathers the low bits of the eight bytes in its top byte.
    bits |= (eight * 0x0102040810204080 >> 56) << i;
  }
  return bits;
}

}  // namespace randlang
