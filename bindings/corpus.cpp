#include <nanobind/stl/variant.h>

#include <cstring>

#include "common.hpp"
#include "randlang/formats/corpus_text.hpp"
#include "randlang/language/source.hpp"

namespace randlang::python {
namespace {

// Python sees 32-bit symbols as signed, which every library accepts; all of them are below 2^31.
Array<const std::int32_t> signed_view(const void* symbols, std::initializer_list<std::size_t> shape) {
  return {static_cast<const std::int32_t*>(symbols), shape};
}

using TokenArray = std::variant<Array<const std::uint16_t>, Array<const std::int32_t>>;

TokenArray token_view(const Corpus& corpus) {
  if (const auto* narrow = std::get_if<Buffer<std::uint16_t>>(&corpus.tokens)) return view(*narrow);
  return signed_view(std::get<Buffer<Symbol>>(corpus.tokens).data(), {corpus.token_count()});
}

template <class T, class From>
void assign(Buffer<T>& to, const Input<From>& from) {
  to.assign(from.data(), from.data() + from.size());
}

Corpus from_arrays(Symbol symbols, Symbol words, bool derivations, const Input<Symbol>& tokens,
                   const Input<std::int64_t>& offsets, const Input<std::uint8_t>& shapes,
                   const Input<Symbol>& rules, const Input<Symbol>& hidden) {
  Corpus corpus(symbols, words, derivations);
  std::visit([&](auto& all) { assign(all, tokens); }, corpus.tokens);
  assign(corpus.offsets, offsets);
  if (derivations) {
    assign(corpus.shapes, shapes);
    assign(corpus.hidden, hidden);
    for (const Symbol* rule = rules.data(); rule + 3 <= rules.data() + rules.size(); rule += 3) {
      corpus.rules.push_back({rule[0], rule[1], rule[2]});
    }
  }
  corpus.validate();
  return corpus;
}

// The callable must not keep the memory that it is shown.
Sink to_sink(const nb::callable& write) {
  return [&write](std::string_view chunk) {
    if (chunk.empty()) return;
    char* const data = const_cast<char*>(chunk.data());
    with_gil([&] { write(nb::steal(PyMemoryView_FromMemory(data, std::ssize(chunk), PyBUF_READ))); });
  };
}

}  // namespace

void bind_corpus(nb::module_& m) {
  m.def("token_bytes", &token_bytes);
  nb::enum_<TextFormat>(m, "TextFormat")
      .value("WORDS", TextFormat::words)
      .value("JSON", TextFormat::json)
      .value("TREES", TextFormat::trees);
  nb::class_<Corpus>(m, "Corpus")
      .def_static("from_arrays", &from_arrays)
      .def_ro("symbols", &Corpus::symbols)
      .def_ro("words", &Corpus::words)
      .def_ro("derivations", &Corpus::derivations)
      .def_prop_ro("sentences", &Corpus::sentences)
      .def_prop_ro("token_count", &Corpus::token_count)
      .def_prop_ro("tokens", &token_view)
      .def_prop_ro("offsets", [](const Corpus& c) { return view(c.offsets); })
      .def_prop_ro("shapes", [](const Corpus& c) { return view(c.shapes); })
      .def_prop_ro("rules", [](const Corpus& c) { return signed_view(c.rules.data(), {c.rules.size(), 3}); })
      .def_prop_ro("hidden", [](const Corpus& c) { return signed_view(c.hidden.data(), {c.hidden.size()}); })
      .def("write_text",
           [](const Corpus& c, TextFormat format, const std::vector<std::string>& symbols,
              const std::vector<std::string>& words, const nb::callable& write) {
             without_gil([&] { write_text(c, format, {symbols, words}, to_sink(write)); });
           })
      .def("write_binary", [](const Corpus& c, bool end_token, const nb::callable& write) {
        without_gil([&] { write_binary(c, end_token, to_sink(write)); });
      });
}

}  // namespace randlang::python
