#include "randlang/rules/for_parsing.hpp"

#include <array>

#include "rules/label.hpp"
#include "rules/walk.hpp"

namespace randlang {
namespace {

constexpr std::string_view kSpecial = "%@^";
constexpr std::array<std::string_view, 3> kCodes = {"%25", "%40", "%5E"};

std::string label_of(std::string_view symbol) {
  std::string label;
  for (symbol = symbol.substr(0, symbol.find('^')); !symbol.empty();) {
    const std::size_t code = std::ranges::find(kCodes, symbol.substr(0, 3)) - kCodes.begin();
    label += code < kCodes.size() ? kSpecial[code] : symbol[0];
    symbol.remove_prefix(code < kCodes.size() ? 3 : 1);
  }
  return label;
}

}  // namespace

std::string symbol_for_label(std::string_view label) {
  std::string name;
  for (const char& c : label) {
    const std::size_t code = kSpecial.find(c);
    name += code < kCodes.size() ? kCodes[code] : std::string_view(&c, 1);
  }
  return name;
}

std::string in_treebank_labels(const RuleList& list, std::span<const std::uint32_t> derivation,
                               std::span<const std::string> words) {
  std::string text;
  if (derivation.empty()) return text;
  const auto is_hidden = [&](Symbol symbol) { return list.symbol_names()[symbol].starts_with('@'); };
  std::vector<bool> shown;
  std::size_t leaves = 0;
  walk(
      list, derivation,
      [&](const Production& rule) {
        // A hidden symbol at the top stays unless its one child can take its place.
        const bool holds_all = text.empty() && (rule.body.size() != 1 || rule.is_word_rule());
        shown.push_back(holds_all || !is_hidden(rule.head));
        if (shown.back())
          append_label(text += text.empty() ? "(" : " (", label_of(list.symbol_names()[rule.head]));
      },
      [&](Symbol /*head*/, Symbol /*word*/) {
        require(leaves < words.size(), "the tree has more leaves than the sentence has words");
        append_label(text += ' ', words[leaves++]);
      },
      [&] {
        if (shown.back()) text += ')';
        shown.pop_back();
      });
  return text;
}

}  // namespace randlang
