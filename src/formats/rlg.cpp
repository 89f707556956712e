#include "randlang/formats/rlg.hpp"

#include <bit>
#include <boost/crc.hpp>
#include <cstring>

#include "randlang/numeric/error.hpp"
#include "randlang/numeric/parallel.hpp"
#include "randlang/rules/for_parsing.hpp"

namespace randlang {
namespace {

static_assert(std::endian::native == std::endian::little, "files hold numbers in little-endian order");

constexpr std::uint32_t kVersion = 1;
constexpr std::size_t kLengthAt = kStorageMagic.size() + 4, kHeader = kLengthAt + 8, kTrailer = 4;

// These numbers are part of the format.
enum class Tag : std::uint8_t {
  random_grammar = 1,
  stored_grammar = 2,
  language = 3,
  rule_list = 4,
  parsing_list = 5,  // laid out as a rule list; a reader that would not apply the classes refuses it
  layered = 6,
  bernoulli = 10,
  balanced = 11,
  fixed_length = 12,
  limited_bernoulli = 13,
  root_symbol = 20,
  root_uniform = 21,
  root_law = 22,
  local = 30,
  global = 31,
};

std::uint32_t checksum(std::string_view bytes) {
  constexpr std::size_t kPiece = 1 << 22;
  boost::crc_32_type crc;
  for (std::size_t at = 0; at < bytes.size(); at += kPiece) {
    poll_interrupt();
    crc.process_bytes(bytes.data() + at, std::min(kPiece, bytes.size() - at));
  }
  return crc.checksum();
}

class Writer {
 public:
  std::string bytes;

  template <class... Numbers>
  void put(Numbers... numbers) {
    (bytes.append(reinterpret_cast<const char*>(&numbers), sizeof numbers), ...);
  }

  void operator()(const Grammar& grammar) {
    if (const auto& e = grammar.ensemble()) return put(Tag::random_grammar, e->N, e->x, e->T, e->y, e->seed);
    put(Tag::stored_grammar, std::int64_t{grammar.symbols()});
    array(grammar.log_weights(1));
    array(grammar.word_rules() ? grammar.log_word_weights(1) : Buffer<double>());
  }

  void operator()(const Language& language) {
    put(Tag::language);
    (*this)(language.grammar());
    std::visit(*this, language.trees());
    std::visit(*this, language.root());
    put(language.measure() == Measure::local ? Tag::local : Tag::global);
  }

  void operator()(const Bernoulli& law) {
    if (law.limited()) return put(Tag::limited_bernoulli, law.p_emit, law.min_length, law.max_length);
    put(Tag::bernoulli, law.p_emit);
  }
  void operator()(const Balanced& law) { put(Tag::balanced, law.depth); }
  void operator()(const FixedLength& law) { put(Tag::fixed_length, law.length); }
  void operator()(Symbol root) { put(Tag::root_symbol, root); }
  void operator()(UniformRoot /*root*/) { put(Tag::root_uniform); }
  void operator()(const std::vector<double>& root) { put(Tag::root_law), array(root); }

  void operator()(const RuleLanguage& language) {
    const RuleList& list = language.list();
    if (language.layered()) return layered(*language.layered(), list.word_names());
    put(is_for_parsing(list) ? Tag::parsing_list : Tag::rule_list);
    names(list.symbol_names());
    names(list.word_names());
    put(list.start(), std::uint64_t{list.rules().size()});
    for (const Production& rule : list.rules()) {
      put(rule.head, rule.log_weight, std::uint64_t{rule.body.size()});
      for (const Item item : rule.body) put(Symbol{2 * item.id + item.is_word});
    }
  }

 private:
  void names(const std::vector<std::string>& all) {
    put(std::uint64_t{all.size()});
    for (const std::string& name : all) array(name);
  }

  void layered(const LayeredGrammar& grammar, const std::vector<std::string>& words) {
    put(Tag::layered);
    names(grammar.symbol_names());
    names(words);
    array(grammar.log_root());
    put(std::uint64_t{grammar.depth()});
    for (const RuleLayer& layer : grammar.layers()) {
      array(layer.firsts);
      array(layer.offsets);
      array(layer.children);
      array(layer.log_weights);
    }
  }

  template <class Array>
  void array(const Array& values) {
    put(std::uint64_t{values.size()});
    const std::size_t size = values.size() * sizeof(values[0]);
    if (size > (1 << 24)) require_memory(3.0 * size, "the grammar's file");
    if (size > 0) bytes.append(reinterpret_cast<const char*>(values.data()), size);
  }
};

// Every size is checked against the bytes that are left, and every value by the constructor that takes it.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  template <class Number>
  Number get() {
    Number number;
    std::memcpy(&number, take(sizeof number), sizeof number);
    return number;
  }

  Stored stored() {
    const auto tag = get<Tag>();
    const bool is_list = tag == Tag::rule_list || tag == Tag::parsing_list;
    Stored value = tag == Tag::language  ? Stored(language())
                   : tag == Tag::layered ? Stored(RuleLanguage(layered()))
                   : is_list             ? Stored(RuleLanguage(rule_list()))
                                         : Stored(grammar(tag));
    check(rest_.empty());
    return value;
  }

 private:
  static void check(bool holds) { require(holds, "the contents of this grammar file are malformed"); }

  const char* take(std::size_t size) {
    check(size <= rest_.size());
    const char* start = rest_.data();
    rest_.remove_prefix(size);
    return start;
  }

  std::size_t count(std::size_t least_bytes_each) {
    const auto size = get<std::uint64_t>();
    check(size <= rest_.size() / least_bytes_each);
    return size;
  }

  template <class Array>
  Array array() {
    constexpr std::size_t kEach = sizeof(typename Array::value_type);
    Array values;
    values.resize(count(kEach));
    if (!values.empty()) std::memcpy(values.data(), take(values.size() * kEach), values.size() * kEach);
    return values;
  }

  Grammar grammar(Tag tag) {
    const auto N = get<std::int64_t>();
    if (tag == Tag::random_grammar) {
      return Grammar::random({N, get<double>(), get<std::int64_t>(), get<double>(), get<std::uint64_t>()});
    }
    check(tag == Tag::stored_grammar);
    auto X = array<Buffer<double>>();
    return Grammar::from_log_weights(N, std::move(X), array<Buffer<double>>());
  }

  TreeLaw trees() {
    const auto tag = get<Tag>();
    if (tag == Tag::bernoulli) return Bernoulli{get<double>()};
    if (tag == Tag::limited_bernoulli)
      return Bernoulli{get<double>(), get<std::int64_t>(), get<std::int64_t>()};
    if (tag == Tag::balanced) return Balanced{get<std::int64_t>()};
    check(tag == Tag::fixed_length);
    return FixedLength{get<std::int64_t>()};
  }

  Root root() {
    const auto tag = get<Tag>();
    if (tag == Tag::root_symbol) return get<Symbol>();
    if (tag == Tag::root_uniform) return UniformRoot{};
    check(tag == Tag::root_law);
    return array<std::vector<double>>();
  }

  Measure measure() {
    const auto tag = get<Tag>();
    check(tag == Tag::local || tag == Tag::global);
    return tag == Tag::local ? Measure::local : Measure::global;
  }

  // Braces evaluate their arguments from left to right.
  Language language() { return Language{grammar(get<Tag>()), trees(), root(), measure()}; }

  std::vector<std::string> names() {
    std::vector<std::string> all(count(8));
    for (std::string& name : all) name = array<std::string>();
    return all;
  }

  RuleList rule_list() {
    auto symbols = names();
    auto words = names();
    const auto start = get<Symbol>();
    std::vector<Production> rules(count(20));
    for (Production& rule : rules) {
      rule.head = get<Symbol>();
      rule.log_weight = get<double>();
      rule.body.resize(count(4));
      for (Item& item : rule.body) {
        const auto code = get<Symbol>();
        item = {code / 2, code % 2 == 1};
      }
    }
    return {std::move(symbols), std::move(words), std::move(rules), start};
  }

  LayeredGrammar layered() {
    using Numbers = std::vector<std::uint32_t>;
    auto symbols = names();
    auto words = names();
    auto root = array<std::vector<double>>();
    std::vector<RuleLayer> layers(count(32));
    for (RuleLayer& layer : layers)
      layer = {array<Numbers>(), array<Numbers>(), array<Numbers>(), array<std::vector<double>>()};
    const auto size = static_cast<Symbol>(words.size());
    return {std::move(root), std::move(layers), size, std::move(symbols), std::move(words)};
  }

  std::string_view rest_;
};

}  // namespace

std::string to_bytes(const Stored& stored) {
  Writer writer{std::string(kStorageMagic)};
  writer.put(kVersion, std::uint64_t{0});
  std::visit(writer, stored);
  const std::uint64_t length = writer.bytes.size() + kTrailer;
  std::memcpy(writer.bytes.data() + kLengthAt, &length, sizeof length);
  writer.put(checksum(writer.bytes));
  return std::move(writer.bytes);
}

Stored from_bytes(std::string_view bytes) {
  require(bytes.starts_with(kStorageMagic.substr(0, 4)), "this is not a binary grammar file");
  require(bytes.size() >= kHeader + kTrailer, "this grammar file is cut short");
  require(bytes.starts_with(kStorageMagic), "this grammar file is damaged; was it copied as text?");
  Reader header(bytes.substr(kStorageMagic.size()));
  const auto version = header.get<std::uint32_t>();
  require(version == kVersion, "this grammar file has format version ", version,
          ", and this randlang reads version ", kVersion);
  const auto length = header.get<std::uint64_t>();
  require(length == bytes.size(), "this grammar file is ", length > bytes.size() ? "cut short" : "damaged",
          ": it has ", bytes.size(), " bytes and should have ", length);
  const std::string_view covered = bytes.substr(0, length - kTrailer);
  require(Reader(bytes.substr(covered.size())).get<std::uint32_t>() == checksum(covered),
          "this grammar file is damaged: its checksum does not match");
  return Reader(covered.substr(kHeader)).stored();
}

}  // namespace randlang
