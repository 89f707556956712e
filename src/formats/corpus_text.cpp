#include "randlang/formats/corpus_text.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <utility>

#include "randlang/numeric/error.hpp"
#include "randlang/numeric/parallel.hpp"
#include "randlang/rules/rule_list.hpp"
#include "rules/label.hpp"

namespace randlang {
namespace {

// Output gathers in a buffer that stays in cache. Writers ask for room, and then write without checks.
class Output {
 public:
  explicit Output(const Sink& sink) : sink_(&sink), buffer_(kSize), at_(buffer_.data()) {}

  char* room(std::size_t bytes) {
    if (std::cmp_greater(bytes, buffer_.data() + buffer_.size() - at_)) [[unlikely]] {
      flush();
      buffer_.resize(std::max(buffer_.size(), bytes));
      at_ = buffer_.data();
    }
    return at_;
  }
  void wrote(char* end) { at_ = end; }
  void put(std::string_view text) { wrote(std::ranges::copy(text, room(text.size())).out); }

  // Ends a list of `count` items, whose last separator gives way to `text`.
  void end_list(std::size_t count, std::string_view text) {
    at_ -= count > 0;
    put(text);
  }

  void flush() {
    poll_interrupt();
    (*sink_)({buffer_.data(), at_});
    at_ = buffer_.data();
  }

 private:
  static constexpr std::size_t kSize = 1 << 19;
  const Sink* sink_;
  Buffer<char> buffer_;
  char* at_;
};

void append_json(std::string& text, std::string_view name) {
  text += '"';
  for (const char c : name) {
    if (c == '"' || c == '\\' || static_cast<unsigned char>(c) < ' ') {
      text += {'\\', 'u', '0', '0', "0123456789abcdef"[c >> 4], "0123456789abcdef"[c & 15]};
    } else {
      text += c;
    }
  }
  text += '"';
}

void append_plain(std::string& text, std::string_view name) {
  std::ranges::transform(name, std::back_inserter(text),
                         [](char c) { return static_cast<unsigned char>(c) <= ' ' ? '_' : c; });
}

// Writes a symbol or a word, followed by a separator.
class Speller {
 public:
  Speller(Symbol count, std::size_t uses, char separator, std::span<const std::string> names = {},
          void (*escape)(std::string&, std::string_view) = nullptr)
      : separator_(separator) {
    require(names.empty() || names.size() == count, "there are ", names.size(), " names for ", count,
            " numbers");
    names_.resize(names.size());
    for (std::size_t i = 0; i < names.size(); ++i) {
      escape(names_[i], names[i]);
      names_[i] += separator;
      longest_ = std::max(longest_, names_[i].size());
    }
    // Short spellings are copied from a table, eight bytes at a time; the last of the eight is the length.
    const auto too_long = [](const std::string& name) { return name.size() >= sizeof(Entry); };
    if (count > uses || count > 1'000'000 || std::ranges::any_of(names_, too_long)) return;
    table_.resize(count);
    for (Symbol i = 0; i < count; ++i) {
      std::array<char, 16> text{};
      text[sizeof(Entry) - 1] = static_cast<char>(spell(i, text.data()) - text.data());
      std::copy_n(text.begin(), sizeof(Entry), table_[i].begin());
    }
  }

  std::size_t longest() const { return longest_; }

  char* one(Symbol value, char* to) const {
    return table_.empty() ? spell(value, to) : copy(table_[value], to);
  }

  template <class T>
  void list(std::span<const T> values, Output& out) const {
    constexpr std::size_t kRun = 1024;
    const Entry* const table = table_.empty() ? nullptr : table_.data();
    for (std::size_t done = 0; done < values.size(); done += kRun) {
      const auto run = values.subspan(done, std::min(kRun, values.size() - done));
      char* to = out.room(run.size() * longest_);
      if (table) {
        for (const T value : run) to = copy(table[value], to);
      } else {
        for (const T value : run) to = spell(value, to);
      }
      out.wrote(to);
    }
  }

 private:
  using Entry = std::array<char, 8>;

  static char* copy(Entry entry, char* to) {
    const auto bits = std::bit_cast<std::uint64_t>(entry);
    std::memcpy(to, &bits, sizeof bits);
    return to + (bits >> 56);
  }

  char* spell(Symbol value, char* to) const {
    if (!names_.empty()) return std::ranges::copy(names_[value], to).out;
    to = std::to_chars(to, to + 10, value).ptr;
    *to = separator_;
    return to + 1;
  }

  char separator_;
  std::size_t longest_ = 11;
  std::vector<std::string> names_;
  std::vector<Entry> table_;
};

template <class T>
void write_words(const Corpus& corpus, std::span<const T> tokens, const Names& names, Output& out) {
  const Speller words(corpus.words, tokens.size(), ' ', names.words, append_plain);
  for (std::size_t i = 0; i < corpus.sentences(); ++i) {
    words.list(tokens.subspan(corpus.offsets[i], corpus.length(i)), out);
    out.end_list(corpus.length(i), "\n");
  }
}

template <class T>
void write_json(const Corpus& corpus, std::span<const T> tokens, const Names& names, Output& out) {
  const Speller words(corpus.words, tokens.size(), ',', names.words, append_json);
  const Speller symbols(corpus.symbols, corpus.hidden.size(), ','), bits(2, 2, ',');
  const Speller steps(corpus.list ? corpus.list->rules().size() : 0, corpus.steps.size(), ',');
  const bool binary = corpus.binary();
  std::size_t node = 0, rule = 0;
  for (std::size_t i = 0; i < corpus.sentences(); ++i) {
    const std::size_t length = corpus.length(i), branchings = length - (length > 0);
    out.put(R"({"tokens":[)");
    words.list(tokens.subspan(corpus.offsets[i], length), out);
    std::size_t listed = length;
    if (binary) {
      out.end_list(length, R"(],"shape":[)");
      bits.list(std::span(corpus.shapes).subspan(node, length + branchings), out);
      out.end_list(length, R"(],"rules":[)");
      for (const auto& [head, left, right] : std::span(corpus.rules).subspan(rule, branchings)) {
        char* to = out.room(3 * symbols.longest() + 2);
        *to++ = '[';
        to = symbols.one(right, symbols.one(left, symbols.one(head, to)));
        out.wrote(std::copy_n("],", 2, to - 1));
      }
      node += length + branchings;
      rule += branchings;
      listed = branchings;
    }
    if (corpus.derivations) {
      out.end_list(std::exchange(listed, length), R"(],"hidden":[)");
      symbols.list(std::span(corpus.hidden).subspan(corpus.offsets[i], length), out);
    }
    if (corpus.list) {
      out.end_list(std::exchange(listed, corpus.derivation(i).size()), R"(],"derivation":[)");
      steps.list(corpus.derivation(i), out);
    }
    out.end_list(listed, "]}\n");
  }
}

template <class T>
void write_trees(const Corpus& corpus, std::span<const T> tokens, const Names& names, Output& out) {
  require(corpus.derivations, "trees need a corpus with derivations");
  if (corpus.list && (!corpus.binary() || corpus.list->chooses_root())) {
    for (std::size_t i = 0; i < corpus.sentences(); ++i) {
      out.put(corpus.list->bracketed(corpus.derivation(i)) + '\n');
    }
    return;
  }
  const Speller words(corpus.words, tokens.size(), ')', names.words, append_label);
  const Speller symbols(corpus.symbols, tokens.size(), ' ', names.symbols, append_label);
  std::size_t node = 0, rule = 0, leaf = 0;
  // For each subtree still to come, the brackets that close after its last leaf.
  Buffer<std::uint32_t> closing;
  for (std::size_t i = 0; i < corpus.sentences(); ++i) {
    closing.assign(corpus.length(i) > 0, 0);
    while (!closing.empty()) {
      char* to = out.room(symbols.longest() + words.longest() + closing.back() + 2);
      *to++ = '(';
      if (corpus.shapes[node++]) {
        to = symbols.one(corpus.rules[rule++].head, to);
        ++closing.back();
        closing.push_back(0);
      } else {
        to = words.one(tokens[leaf], symbols.one(corpus.hidden[leaf], to));
        to = std::fill_n(to, closing.back(), ')');
        *to++ = ' ';
        closing.pop_back();
        ++leaf;
      }
      out.wrote(to);
    }
    out.end_list(corpus.length(i), "\n");
  }
}

template <class To, class From>
void write_integers(const Corpus& corpus, std::span<const From> tokens, Output& out) {
  constexpr std::size_t kRun = 1 << 14;
  for (std::size_t i = 0; i < corpus.sentences(); ++i) {
    auto rest = tokens.subspan(corpus.offsets[i], corpus.length(i));
    for (bool last = false; !last;) {
      const std::size_t count = std::min(kRun, rest.size());
      auto* to = reinterpret_cast<To*>(out.room((count + 1) * sizeof(To)));
      to = std::copy_n(rest.begin(), count, to);
      rest = rest.subspan(count);
      last = rest.empty();
      if (last) *to++ = static_cast<To>(corpus.words);
      out.wrote(reinterpret_cast<char*>(to));
    }
  }
}

}  // namespace

static_assert(std::endian::native == std::endian::little);

void write_text(const Corpus& corpus, TextFormat format, const Names& names, const Sink& sink) {
  Output out(sink);
  std::visit(
      [&](const auto& tokens) {
        if (format == TextFormat::words) write_words(corpus, std::span(tokens), names, out);
        if (format == TextFormat::json) write_json(corpus, std::span(tokens), names, out);
        if (format == TextFormat::trees) write_trees(corpus, std::span(tokens), names, out);
      },
      corpus.tokens);
  out.flush();
}

void write_binary(const Corpus& corpus, bool end_token, const Sink& sink) {
  std::visit(
      [&](const auto& all) {
        const std::span tokens(all);
        if (!end_token) return sink({reinterpret_cast<const char*>(tokens.data()), tokens.size_bytes()});
        Output out(sink);
        if (token_bytes(corpus.words, true) == 2) {
          write_integers<std::uint16_t>(corpus, tokens, out);
        } else {
          write_integers<std::uint32_t>(corpus, tokens, out);
        }
        out.flush();
      },
      corpus.tokens);
}

}  // namespace randlang
