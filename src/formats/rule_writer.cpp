#include <algorithm>

#include "formats/rule_syntax.hpp"
#include "randlang/formats/rule_text.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/parallel.hpp"
#include "randlang/rules/for_parsing.hpp"

namespace randlang {
namespace {

using namespace syntax;

bool has_any(std::string_view name, std::string_view characters) {
  return name.find_first_of(characters) != name.npos;
}
bool has_control(std::string_view name) {
  return std::ranges::any_of(name, [](unsigned char c) { return c < ' '; });
}

// Whether the reader would take the name for what it is. It knows the heads, so they may look like syntax.
bool is_plain_symbol(std::string_view name, bool is_head) {
  if (is_head && name == "''") return true;
  if (has_control(name) || find(name, kSpaces) < name.size() || name == "\\") return false;
  if (has_any(name.substr(0, 1), "#%|[") || match(name, kOpenQuotes) > 0 || match(name, kArrows) > 0)
    return false;
  return is_head || (!has_any(name, "|['\"") && find(name, kArrows) == name.size() && name != kEpsilon);
}

bool is_plain_word(std::string_view name) {
  return !has_control(name) && !(has_any(name, "'") && has_any(name, "\""));
}

// How each symbol and word is written.
struct Spelling {
  explicit Spelling(const RuleList& list) {
    std::vector<bool> is_head(list.symbol_names().size());
    for (const Production& rule : list.rules()) is_head[rule.head] = true;
    require(is_head[list.start()], "a grammar whose start symbol has no rules cannot be written as text");
    for (Symbol s = 0; s < is_head.size(); ++s)
      escapes |= !is_plain_symbol(list.symbol_names()[s], is_head[s]);
    escapes |= !std::ranges::all_of(list.word_names(), is_plain_word);

    const auto spell = [&](const std::string& name, bool plain) {
      return plain && !(escapes && has_any(name, "\\")) ? name : escape(name);
    };
    for (const std::string& name : list.symbol_names()) {
      symbols.push_back(spell(name, is_plain_symbol(name, is_head[symbols.size()])));
    }
    for (const std::string& name : list.word_names()) {
      const std::string word = spell(name, is_plain_word(name));
      const char quote = has_any(word, "'") ? '"' : '\'';
      words.push_back(quote + word + quote);
    }
  }

  const std::string& operator()(Item item) const { return (item.is_word ? words : symbols)[item.id]; }

  bool escapes = false;
  std::vector<std::string> symbols, words;
};

// The reader numbers names as they first appear. Where that would change a number, a line lists them in
// order.
std::string numbering(const RuleList& list, bool of_words, std::span<const std::string> names) {
  Symbol next = 0;
  bool in_order = true;
  const auto see = [&](Item item) {
    if (item.is_word != of_words) return;
    in_order &= item.id <= next;
    next += item.id == next;
  };
  for (const Production& rule : list.rules()) {
    see({rule.head});
    std::ranges::for_each(rule.body, see);
  }
  if (in_order && next == names.size()) return "";
  std::string line = of_words ? "#%words" : "#%symbols";
  for (const std::string& name : names) (line += ' ') += name;
  return line + '\n';
}

}  // namespace

std::string write_rules(const RuleList& list) {
  const Spelling spelling(list);
  std::string text = "# randlang grammar, text format 1\n";
  // A reader that would not apply the classes stops at this line.
  if (is_for_parsing(list)) text += "%parsing\n";
  if (spelling.escapes) text += "%escapes\n";
  text += numbering(list, false, spelling.symbols) + numbering(list, true, spelling.words);
  text += "%start " + spelling({list.start()}) + "\n";
  std::size_t written = 0;
  for (const Production& rule : list.rules()) {
    if (++written % 4096 == 0) poll_interrupt();
    text += spelling({rule.head}) + " ->";
    for (const Item item : rule.body) (text += ' ') += spelling(item);
    text += " [" + format_log_weight(rule.log_weight) + "]\n";
  }
  return text;
}

}  // namespace randlang
