#include "formats/rule_syntax.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numbers>

#include "randlang/numeric/error.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/rules/closure.hpp"

namespace randlang::syntax {
namespace {

constexpr Extended kLogTen = std::numbers::ln10_v<Extended>;

template <class Number, class... Format>
bool parse_whole(std::string_view text, Number& number, Format... format) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, format...);
  return error == std::errc() && end == text.data() + text.size();
}

// NaN unless the text is a finite number that is not negative.
Extended parse_log(std::string_view text) {
  text = skip_spaces(text);
  const std::size_t end = find(text, kSpaces);
  if (!skip_spaces(text.substr(end)).empty()) return NAN;
  text = text.substr(0, end);
  const std::size_t e = text.find_first_of("eE");
  double mantissa = 0;
  std::int64_t exponent = 0;
  if (!parse_whole(text.substr(0, e), mantissa, std::chars_format::fixed) || !std::isfinite(mantissa))
    return NAN;
  if (e != text.npos && (!parse_whole(text.substr(e + 1), exponent) || std::abs(Extended(exponent)) > 1e14))
    return NAN;
  return std::log(Extended{mantissa}) + exponent * kLogTen;
}

}  // namespace

std::string excerpt(std::string_view text) {
  std::size_t size = std::min<std::size_t>(text.size(), 40);
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
  std::string shown(text.substr(0, size));
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  return size < text.size() ? shown + "..." : shown;
}

double parse_log_weight(std::string_view text) {
  const std::size_t slash = text.find('/');
  const Extended log =
      parse_log(text.substr(0, slash)) - (slash == text.npos ? 0 : parse_log(text.substr(slash + 1)));
  if (!(log < kInfinity)) {
    refuse("[", excerpt(text),
           "] is no weight: write a number that is not negative, as in [0.25], [3], [1/3] or [2e-5]");
  }
  return log;
}

std::string format_log_weight(double log_weight) {
  if (log_weight == -kInfinity) return "0.0";
  const auto exponent = static_cast<std::int64_t>(std::floor(log_weight / kLogTen));
  const std::int64_t shift = exponent < -40 ? exponent : 0;
  const double value = std::exp(log_weight - shift * kLogTen);
  std::array<char, 80> digits{};
  const auto print = [&](int decimals) {
    char* end =
        std::to_chars(digits.data(), digits.data() + digits.size(), value, std::chars_format::fixed, decimals)
            .ptr;
    while (end[-1] == '0' && end[-2] != '.') --end;
    return std::string(digits.data(), end) + (shift == 0 ? "" : message("e", shift));
  };
  // The logarithm of a small number holds fewer than 15 digits of it; this keeps 0.00001 from growing a tail.
  const int decimals = 14 - static_cast<int>(exponent - shift);
  const std::string brief = print(decimals - 3);
  return std::abs(parse_log_weight(brief) - log_weight) <= 4e-16 * std::abs(log_weight) ? brief
                                                                                        : print(decimals);
}

std::string escape(std::string_view name) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const unsigned char c : name) {
    if ((c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_') {
      text += static_cast<char>(c);
    } else {
      text += {'\\', 'x', kDigits[c >> 4], kDigits[c & 15]};
    }
  }
  return text;
}

std::string unescape(std::string_view name) {
  std::string text;
  for (std::size_t i = 0; i < name.size(); ++i) {
    unsigned char c = name[i];
    if (c == '\\') {
      require(name.size() >= i + 4 && name[i + 1] == 'x' && parse_whole(name.substr(i + 2, 2), c, 16),
              "after %escapes, a backslash must begin \\xHH, in ", excerpt(name));
      i += 3;
    }
    text += static_cast<char>(c);
  }
  return text;
}

}  // namespace randlang::syntax
