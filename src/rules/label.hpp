#pragma once

#include <string>
#include <string_view>

namespace randlang {

/// Appends a name as bracketed trees write it: round brackets become -LRB- and -RRB-, white space becomes _.
/// A space follows a final backslash, which would otherwise escape the closing bracket.
inline void append_label(std::string& text, std::string_view name) {
  for (const char c : name) {
    if (c == '(' || c == ')') {
      text += c == '(' ? "-LRB-" : "-RRB-";
    } else {
      text += static_cast<unsigned char>(c) <= ' ' ? '_' : c;
    }
  }
  if (name.ends_with('\\')) text += ' ';
}

}  // namespace randlang
