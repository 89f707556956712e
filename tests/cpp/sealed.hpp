#pragma once

#include <boost/crc.hpp>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace randlang::fuzz {

/// Gives the changed bytes of a .rlg file a right length and checksum, so that they reach the checks behind
/// those.
inline std::string sealed(std::string_view changed) {
  std::string bytes(changed);
  if (bytes.size() < 24) return bytes;
  const std::uint64_t length = bytes.size();
  std::memcpy(&bytes[12], &length, 8);
  boost::crc_32_type crc;
  crc.process_bytes(bytes.data(), length - 4);
  const std::uint32_t sum = crc.checksum();
  std::memcpy(&bytes[length - 4], &sum, 4);
  return bytes;
}

}  // namespace randlang::fuzz
