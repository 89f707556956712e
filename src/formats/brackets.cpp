#include <algorithm>
#include <array>

#include "randlang/numeric/error.hpp"
#include "randlang/numeric/parallel.hpp"
#include "randlang/text/treebank.hpp"
#include "text/bytes.hpp"

namespace randlang {
namespace {

/// The bytes at which the quick scan of a name stops.
constexpr auto kStops = [] {
  std::array<bool, 256> stops{};
  for (int c = 0; c < 128; ++c)
    stops[c] = is_space(static_cast<char>(c)) || c == '(' || c == ')' || c == '\\';
  return stops;
}();

constexpr Symbol kUnnamed = ~Symbol{0};

bool is_annotation(std::string_view label) { return label == "ID" || label == "CODE" || label == "METADATA"; }

std::string_view without_tags(std::string_view label) {
  return label.starts_with('-') ? label : label.substr(0, label.find_first_of("-=", 1));
}

/// NN##case=nom## is NN.
std::string_view without_features(std::string_view label) {
  return label.ends_with("##") ? label.substr(0, label.find("##", 1)) : label;
}

/// Switchboard marks the ends of utterances with -DFL-, and Negra its traces with *T1*.
bool is_empty_label(std::string_view label) {
  return label == "-NONE-" || label == "-DFL-" || (label.starts_with("*T") && label.ends_with('*'));
}

bool is_trace(std::string_view label, std::string_view word) {
  if (word == "0") return !label.starts_with("NUM") && label != "CD";
  return word.starts_with('*') && label != "SYM" && label != "NFP" && !label.starts_with("PU");
}

/// Whether every \) of a file ends a word, as the brackets then balance.
bool backslashes_are_plain(std::string_view text) {
  return text.find("\\)") != std::string_view::npos && text.find("\\(") == std::string_view::npos &&
         std::ranges::count(text, '(') == std::ranges::count(text, ')');
}

constexpr const char* kHowToEscape =
    "a bracket in a word must be written -LRB- or -RRB-, or after a backslash";

}  // namespace

/// One pass over one file. A label is numbered only once a word is found under it, so dropped nodes leave
/// no trace.
class Treebank::Reader {
 public:
  Reader(Treebank& bank, std::string_view text, std::string_view name, bool historical)
      : bank_(bank),
        nodes_(bank.nodes_),
        text_(text),
        name_(name),
        historical_(historical),
        plain_(backslashes_are_plain(text)),
        dropped_(bank.dropped_) {}

  void run() {
    for (skip_space(); at_ < text_.size(); skip_space()) {
      if (text_[at_] == '(') {
        open();
      } else if (text_[at_] == ')') {
        close();
      } else if (path_.empty()) {
        skip_comment();
      } else {
        word();
      }
    }
    if (!path_.empty()) fail(path_.front().start, "the tree that starts here is never closed");
    bank_.trees_ += trees_;
    bank_.leaves_ += leaves_;
    bank_.dropped_ = dropped_;
  }

 private:
  /// A bracket that is still open.
  struct Open {
    std::string_view label;
    std::size_t start, node;
    bool dropped, has_content;
  };

  template <class... Parts>
  [[noreturn]] void fail(std::size_t at, const Parts&... parts) const {
    std::size_t line = 1;
    for (std::size_t i = 0; i < at; ++i) {
      if (text_[i] == '\n' || (text_[i] == '\r' && text_[i + 1] != '\n')) ++line;
    }
    refuse(name_, ", line ", line, ": ", parts...);
  }

  char peek(std::size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\n'; }

  void skip_space() {
    std::size_t at = at_;
    while (at < text_.size() && is_space(text_[at])) {
      ++at;
      while (text_.size() - at >= 4 && std::memcmp(text_.data() + at, "    ", 4) == 0) at += 4;
    }
    at_ = at;
  }

  void skip_comment() {
    // A byte-order mark or an end-of-file mark lies between trees when files have been joined.
    for (const std::string_view mark : {"\xEF\xBB\xBF", "\x1A"}) {
      if (text_.substr(at_).starts_with(mark)) return void(at_ += mark.size());
    }
    if (std::string_view("#%*<;/").find(text_[at_]) == std::string_view::npos) {
      fail(at_, "text outside any tree; a tree starts with ( and a comment with #");
    }
    const std::string_view line = text_.substr(at_, text_.find_first_of("\r\n", at_) - at_);
    // A tree may follow an SGML tag, as in <S ID=1>( (IP.
    const std::size_t next = line.find_first_not_of(" \t", line.find('>') + 1);
    const bool tagged = line[0] == '<' && next < line.size() && line[next] == '(' &&
                        line.find('(', next + 1) < line.find(')', next);
    at_ += tagged ? next : line.size();
  }

  /// A label or a word as it is written, up to a space or a bracket that is not escaped.
  std::string_view name() {
    const std::size_t start = at_;
    for (;;) {
      std::size_t at = at_;
      while (at < text_.size() && !kStops[static_cast<std::uint8_t>(text_[at])]) ++at;
      at_ = at;
      if (peek() != '\\') return text_.substr(start, at_ - start);
      // In "(SYM \) (N x)" the backslash is the word.
      const bool bare = at_ == start && peek(1) == ')' && is_space(peek(2));
      at_ += !bare && !plain_ && (peek(1) == '(' || peek(1) == ')') ? 2 : 1;
      escapes_ = true;
    }
  }

  Symbol number(NameTable& table, std::string_view name) const {
    if (!escapes_ || name.find('\\') == std::string_view::npos) return table.number(name);
    std::string plain;
    for (const char c : name) {
      if (c == '(' || c == ')') plain.pop_back();
      plain += c;
    }
    return table.number(plain);
  }

  void open() {
    const std::size_t start = at_++;
    skip_space();
    const std::string_view label = name();
    bool dropped = is_empty_label(label);
    dropped_.empty_elements += dropped ? 1 : 0;
    if (path_.empty()) {
      annotated_ = false;
    } else {
      Open& parent = path_.back();
      const bool failed_parse = path_.size() == 1 && !parent.has_content && peek() == ')';
      if (label.empty() && !failed_parse) {
        fail(start, "a bracket without a label inside a tree; is a ) missing from the tree before it?");
      }
      parent.has_content = true;
      dropped = dropped || parent.dropped;
    }
    if ((historical_ || (!path_.empty() && path_.back().label.empty())) && is_annotation(label)) {
      dropped = annotated_ = true;
    }
    path_.push_back({label, start, nodes_.size(), dropped, false});
    nodes_.push_back({kUnnamed, 0});
    if (++brackets_ % (1 << 16) == 0) poll_interrupt();
  }

  void word() {
    const std::size_t start = at_;
    const std::string_view word = name();
    if (peek() == '(' || text_[start - 1] == ')') fail(start, kHowToEscape);
    add_word(word);
  }

  void add_word(std::string_view word) {
    Open& parent = path_.back();
    parent.has_content = true;
    if (parent.dropped) return;
    if (historical_ && is_trace(parent.label, word)) return void(++dropped_.empty_elements);
    ++nodes_[parent.node].children;
    nodes_.push_back({number(bank_.words_, word), 0});
    ++leaves_;
  }

  void close() {
    if (path_.empty()) fail(at_, "a ) that closes nothing; ", kHowToEscape);
    ++at_;
    if (const Open& empty = path_.back(); !empty.has_content && !empty.dropped && !empty.label.empty()) {
      // Older files write (.) for (. .).
      if (empty.label.size() == 1 && std::string_view(".,;:!?").find(empty.label) != std::string_view::npos) {
        add_word(empty.label);
      } else {
        ++dropped_.empty_elements;
      }
    }
    const Open done = path_.back();
    path_.pop_back();
    TreeNode& node = nodes_[done.node];
    if (node.children == 0) {
      dropped_.trees += path_.empty() && !annotated_ ? 1 : 0;
      return nodes_.pop_back();
    }
    if (done.label.empty() && node.children == 1) {
      nodes_.erase(nodes_.begin() + static_cast<std::ptrdiff_t>(done.node));
    } else {
      const std::string_view label = done.label.empty() ? "ROOT" : without_features(done.label);
      node.name = number(bank_.labels_, bank_.strip_tags_ ? without_tags(label) : label);
    }
    if (path_.empty()) {
      ++trees_;
      bank_.starts_.push_back(static_cast<std::uint32_t>(done.start));
    } else {
      ++nodes_[path_.back().node].children;
    }
  }

  Treebank& bank_;
  Buffer<TreeNode>& nodes_;
  std::string_view text_, name_;
  bool historical_, plain_;
  Dropped dropped_;
  std::size_t at_ = 0, brackets_ = 0, trees_ = 0, leaves_ = 0;
  /// Whether a backslash has been seen, and whether this tree has an ID or a comment.
  bool escapes_ = false, annotated_ = false;
  std::vector<Open> path_;
};

void Treebank::read(std::string_view text, std::string_view name, bool historical) {
  require(text.size() >> 32 == 0, name, ": a file of trees may hold at most 4 GB; split it");
  const std::size_t kept = nodes_.size(), starts = starts_.size();
  try {
    Reader(*this, text, name, historical).run();
  } catch (...) {
    nodes_.resize(kept);
    starts_.resize(starts);
    throw;
  }
}

}  // namespace randlang
