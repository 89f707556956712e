#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

/// The small pieces of the text format, shared by its reader and its writer.
namespace randlang::syntax {

inline constexpr std::array<std::string_view, 4> kArrows{"-->", "->", "→", "::="};
/// With the no-break space and the byte-order mark, which copying and joining files leave behind.
inline constexpr std::array<std::string_view, 7> kSpaces{" ", "\t", "\f", "\v", "\u00A0", "\u3000", "\uFEFF"};
/// A word opens with one of these, and closes with its counterpart below.
inline constexpr std::array<std::string_view, 6> kOpenQuotes{"'", "\"", "‘", "“", "’", "”"};
inline constexpr std::array<std::string_view, 6> kCloseQuotes{"'", "\"", "’", "”", "’", "”"};
inline constexpr std::string_view kEpsilon = "ε";

/// The length of the option that `text` starts with, or 0.
inline std::size_t match(std::string_view text, std::span<const std::string_view> options) {
  for (const std::string_view option : options) {
    if (!text.empty() && text[0] == option[0] && text.starts_with(option)) return option.size();
  }
  return 0;
}

/// Where the first of the options occurs, or the length of the text.
inline std::size_t find(std::string_view text, std::span<const std::string_view> options) {
  std::size_t at = 0;
  while (at < text.size() && match(text.substr(at), options) == 0) ++at;
  return at;
}

inline std::string_view skip_spaces(std::string_view text) {
  while (const std::size_t size = match(text, kSpaces)) text.remove_prefix(size);
  return text;
}

/// The start of a text, short enough for a message.
std::string excerpt(std::string_view text);

/// The logarithm of a decimal number or a fraction. The exponent may lie outside the range of a double.
double parse_log_weight(std::string_view text);
/// Without an exponent, which NLTK cannot read, down to 1e-40.
std::string format_log_weight(double log_weight);

/// \xHH for the bytes that the format would misread, and back.
std::string escape(std::string_view name);
std::string unescape(std::string_view name);

}  // namespace randlang::syntax
