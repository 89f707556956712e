#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace randlang {

/// The parts of a message, joined.
template <class... Parts>
std::string message(const Parts&... parts) {
  std::ostringstream text;
  text.precision(12);
  (text << ... << parts);
  return text.str();
}

/// Throws std::invalid_argument (ValueError in Python). The message is one line that names the cause.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(const Parts&... parts) {
  throw std::invalid_argument(message(parts...));
}

template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) refuse(parts...);
}

}  // namespace randlang
