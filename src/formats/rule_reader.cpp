#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <optional>

#include "formats/rule_syntax.hpp"
#include "randlang/formats/rule_text.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/parallel.hpp"
#include "randlang/rules/for_parsing.hpp"

namespace randlang {
namespace {

using namespace syntax;
using Text = std::string_view;

Text first_token(Text text) { return text.substr(0, find(text, kSpaces)); }

std::vector<Text> lines_of(Text text) {
  std::vector<Text> lines;
  while (!text.empty()) {
    const std::size_t end =
        std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) - text.begin();
    lines.push_back(skip_spaces(text.substr(0, end)));
    text.remove_prefix(std::min(text.size(), end + (text.substr(end).starts_with("\r\n") ? 2 : 1)));
  }
  return lines;
}

// Whether nothing is left of a line but the backslash that continues it.
bool continues(Text rest) { return rest.starts_with('\\') && skip_spaces(rest.substr(1)).empty(); }

struct Arrowed {
  Text head, body;
};

// An arrow that stands apart comes first, since a label such as NP|<NN--RRB-> contains one.
std::optional<Arrowed> split_at_arrow(Text line) {
  Text head = first_token(line), rest = skip_spaces(line.substr(head.size()));
  if (match(rest, kArrows) == 0) {
    if (match(head, kOpenQuotes) > 0) return std::nullopt;
    head = head.substr(0, find(head, kArrows));
    rest = line.substr(head.size());
  }
  if (head.empty() || head[0] == '|' || match(rest, kArrows) == 0) return std::nullopt;
  const Text body = skip_spaces(rest.substr(match(rest, kArrows)));
  // Treebanks tag the pound sign as #, or as in #^QP. Any other line that starts with # is a comment.
  const bool annotated = head.size() > 1 && Text("^_-~").find(head[1]) != Text::npos;
  const bool tags_pound = head == "#" ? match(body, kOpenQuotes) > 0
                                      : annotated && (body.starts_with("'#'") || body.starts_with("\"#\""));
  if (head[0] == '#' && !tags_pound) return std::nullopt;
  return Arrowed{head, body};
}

// Labels such as '', # and VP|<V-.> look like syntax. So the heads are collected first, and wherever the text
// spells a head, it means that symbol.
class RuleReader {
 public:
  explicit RuleReader(Text text) : lines_(lines_of(text)) {
    for (const Text line : lines_) {
      if (const auto rule = split_at_arrow(line)) {
        heads_.try_emplace(rule->head);
        longest_head_ = std::max(longest_head_, rule->head.size());
      }
    }
  }

  /// The line being read; 0 once all are done.
  std::size_t line_number() const { return line_number_; }

  RuleList read() {
    for (const Text line : lines_) {
      if (++line_number_ % 1024 == 0) poll_interrupt();
      read_line(line);
    }
    if (continued_) finish_alternative();
    line_number_ = start_line_;
    require(first_head_.has_value(), "there are no rules; a rule looks like S -> NP 'word' [0.5]");
    require(start_.empty() || heads_.contains(start_), "the start symbol ", excerpt(start_), " has no rules");
    line_number_ = 0;
    RuleList list = builder_.build(start_.empty() ? first_head_.value_or(head_) : symbol(start_));
    require(!for_parsing_ || is_for_parsing(list), "a grammar marked %parsing needs the word '", kAnyClass,
            "'");
    return list;
  }

  /// A head with a weight on some rules and none on others, if there is one.
  Text mixed_head() const { return mixed_head_; }

 private:
  void read_line(Text line) {
    const auto rule = split_at_arrow(line);
    if (continued_ || line.starts_with('|')) {
      require(first_head_.has_value(), "a line that starts with | must follow a rule");
      read_body(continued_ ? line : line.substr(1));
    } else if (rule) {
      const Text head = rule->head;
      require(head.size() < 3 || (head[0] != '\'' && head[0] != '"') || head[1] == head[0] ||
                  head.back() != head[0],
              "the word ", excerpt(head), " cannot be the head of a rule");
      head_name_ = head;
      head_ = symbol(head);
      first_head_ = first_head_.value_or(head_);
      read_body(rule->body);
    } else if (line.starts_with('%')) {
      read_directive(skip_spaces(line.substr(1)));
    } else if (line.starts_with("#%symbols ") || line.starts_with("#%words ")) {
      for (Text rest = line.substr(line.find(' ')); !(rest = skip_spaces(rest)).empty();) read_item(rest);
    } else if (!line.empty() && line[0] != '#') {
      refuse("expected one symbol and then ->, in ", excerpt(line));
    }
  }

  void read_directive(Text line) {
    const Text name = first_token(line), rest = skip_spaces(line.substr(name.size())),
               value = first_token(rest);
    const Text after = skip_spaces(rest.substr(value.size()));
    if (name == "escapes" || name == "parsing") {
      (name == "escapes" ? escapes_ : for_parsing_) = true;
      return;
    }
    require(name == "start", "unknown directive %", excerpt(name), "; a comment starts with #");
    require(!value.empty() && (after.empty() || after[0] == '#'), "%start takes one symbol");
    require(start_.empty() || start_ == value, "a second %start names another symbol");
    start_ = value, start_line_ = line_number_;
  }

  void read_body(Text rest) {
    continued_ = false;
    bool after_pound = false;
    while (!(rest = skip_spaces(rest)).empty()) {
      if (rest[0] == '#' && (closed_ || defined_prefix(rest) == 0)) break;
      if (continues(rest)) {
        continued_ = true;
        return;
      }
      if (rest[0] == '|') {
        finish_alternative();
        rest.remove_prefix(1);
      } else if (rest[0] == '[' && defined_prefix(rest) == 0) {
        read_weight(rest);
      } else {
        if (closed_) refuse("expected | or the end of the line after a weight, not ", excerpt(rest));
        require(!after_pound || defined_prefix(rest) > 0 || match(rest, kOpenQuotes) > 0,
                "# is a symbol of this grammar, so a comment needs a line of its own");
        after_pound |= rest[0] == '#';
        if (const auto item = read_item(rest)) body_.push_back(*item);
      }
    }
    finish_alternative();
  }

  void read_weight(Text& rest) {
    const std::size_t end = rest.find(']');
    if (end == rest.npos) refuse("the [ of a weight is not closed, in ", excerpt(rest));
    require(!log_weight_, "one alternative has two weights; is a | missing?");
    log_weight_ = parse_log_weight(rest.substr(1, end - 1));
    closed_ = !body_.empty();
    rest.remove_prefix(end + 1);
  }

  void finish_alternative() {
    int& kinds = heads_[head_name_];
    kinds |= log_weight_ ? 1 : 2;
    if (kinds == 3 && mixed_head_.empty()) mixed_head_ = head_name_;
    builder_.add(head_, std::exchange(body_, {}), log_weight_.value_or(0));
    log_weight_.reset();
    closed_ = false;
  }

  // Empty for a sign that stands for no words.
  std::optional<Item> read_item(Text& rest) {
    std::size_t size = defined_prefix(rest);
    if (size == 0 && match(rest, kOpenQuotes) > 0) return read_word(rest);
    if (size == 0) {
      size = undefined_length(rest);
      const Text name = rest.substr(0, size);
      if (name == kEpsilon) return rest.remove_prefix(size), std::nullopt;
      require(find(name, kArrows) == size, "a second arrow: each head needs a line of its own");
    }
    const Item item = symbol(rest.substr(0, size));
    rest.remove_prefix(size);
    return item;
  }

  // The length of the longest head that the text starts with and that nothing is glued to; or 0.
  std::size_t defined_prefix(Text text) const {
    const Text token = first_token(text.substr(0, longest_head_ + 4));
    const Text stops = match(text, kOpenQuotes) > 0 ? "|[" : "|['\"";
    for (std::size_t size = std::min(token.size(), longest_head_); size > 0; --size) {
      const bool ends = size == token.size() || continues(text.substr(size)) ||
                        (stops.find(token[size]) != stops.npos && !joins(text, size));
      if (ends && heads_.contains(token.substr(0, size))) return size;
    }
    return 0;
  }

  // NLTK names the symbols of a binarised treebank like VP|<V-NP>, whereas <a>|<b> are two alternatives.
  static bool joins(Text text, std::size_t at) { return text[0] != '<' && text.substr(at).starts_with("|<"); }

  static std::size_t undefined_length(Text text) {
    std::size_t size = 1;
    while (size < text.size() && match(text.substr(size), kSpaces) == 0 && text[size] != '[' &&
           !continues(text.substr(size)) && (text[size] != '|' || joins(text, size))) {
      ++size;
    }
    return size;
  }

  static bool is_break(Text text) {
    return text.empty() || match(text, kSpaces) > 0 || Text("|[#\\").find(text[0]) != Text::npos;
  }

  // A backslash is an ordinary character, as in NLTK, except before a quote in the middle of a word.
  // There, ’ is an apostrophe.
  std::optional<Item> read_word(Text& rest) {
    const Text whole = rest, open = rest.substr(0, match(rest, kOpenQuotes));
    const Text close = kCloseQuotes[std::ranges::find(kOpenQuotes, open) - kOpenQuotes.begin()];
    rest.remove_prefix(open.size());
    std::string word;
    for (;;) {
      const std::size_t end = rest.find(close);
      if (end == rest.npos) refuse("a quote is not closed, in ", excerpt(whole));
      word += rest.substr(0, end);
      rest.remove_prefix(end + close.size());
      const bool escaped = word.ends_with('\\');
      if (is_break(rest) || (!escaped && close != "’")) break;
      if (escaped) word.pop_back();
      word += close;
    }
    if (!is_break(rest) && match(rest, kOpenQuotes) == 0 && defined_prefix(rest) == 0) {
      refuse("a quote ends in the middle of ", excerpt(whole), "; put a word with ' in \" \"");
    }
    if (word.empty()) return std::nullopt;
    return builder_.word(escapes_ ? unescape(word) : word);
  }

  Item symbol(Text name) { return escapes_ ? builder_.symbol(unescape(name)) : builder_.symbol(name); }

  std::vector<Text> lines_;
  boost::unordered_flat_map<Text, int> heads_;  // bit 1: it has a rule with a weight; bit 2: one without
  std::size_t longest_head_ = 0, line_number_ = 0, start_line_ = 0;
  Text start_, head_name_, mixed_head_;
  bool escapes_ = false, for_parsing_ = false;
  bool continued_ = false;  // the last line ended with a backslash
  bool closed_ = false;     // a weight has ended the alternative

  RuleListBuilder builder_;
  std::optional<Item> first_head_;
  Item head_{};
  std::vector<Item> body_;
  std::optional<double> log_weight_;
};

}  // namespace

RuleList read_rules(std::string_view text, std::string_view file, std::vector<std::string>* warnings) {
  RuleReader reader(text);
  try {
    RuleList list = reader.read();
    if (warnings && !reader.mixed_head().empty()) {
      warnings->push_back(message("only some rules of ", excerpt(reader.mixed_head()),
                                  " have a weight; the others get the weight 1"));
    }
    return list;
  } catch (const std::invalid_argument& error) {
    refuse(file, reader.line_number() > 0 ? message(", line ", reader.line_number()) : "", ": ",
           error.what());
  }
}

}  // namespace randlang
