#include "randlang/language/language.hpp"

#include <nanobind/stl/variant.h>

#include <mutex>

#include "common.hpp"
#include "randlang/boltzmann/boltzmann.hpp"
#include "randlang/theory/limited_trees.hpp"

namespace randlang::python {
namespace {

// Python threads may share one iterator.
struct SharedStream {
  SharedStream(const Source& source, const Request& request) : stream(source, request) {}
  CorpusStream stream;
  std::mutex turn;
};

template <class Law>
Law validated(const Law& law) {
  validate(law);
  return law;
}

void bind_trees(nb::module_& m) {
  nb::class_<Bernoulli>(m, "Bernoulli")
      .def(
          "__init__",
          [](Bernoulli* law, double p_emit, std::int64_t min_length, std::optional<std::int64_t> max_length) {
            new (law) Bernoulli(p_emit, min_length, max_length.value_or(Bernoulli::kNoLimit));
          },
          "p_emit"_a, "min_length"_a, "max_length"_a.none(), ReleaseGil())
      .def_static("with_mean_length", &Bernoulli::with_mean_length)
      .def_ro("p_emit", &Bernoulli::p_emit)
      .def_ro("min_length", &Bernoulli::min_length)
      .def_prop_ro("max_length", [](const Bernoulli& law) {
        return law.max_length == Bernoulli::kNoLimit ? std::nullopt : std::optional(law.max_length);
      });
  nb::class_<Balanced>(m, "Balanced")
      .def(nb::new_([](std::int64_t depth) { return validated(Balanced{depth}); }))
      .def_ro("depth", &Balanced::depth);
  nb::class_<FixedLength>(m, "FixedLength")
      .def(nb::new_([](std::int64_t length) { return validated(FixedLength{length}); }))
      .def_ro("length", &FixedLength::length);
  m.def("mean_length", &mean_length);
  m.def("theory_limited_profile", &theory::limited_profile, ReleaseGil());
}

void bind_sampling(nb::module_& m) {
  using Count = std::optional<std::uint64_t>;
  nb::class_<Request>(m, "Request")
      .def(nb::init<Count, Count, std::uint64_t, std::uint64_t, bool, int, bool>(), "sentences"_a.none(),
           "tokens"_a.none(), "seed"_a, "first"_a, "derivations"_a, "threads"_a, "distinct"_a = false);

  const auto names = [](std::span<const std::string> all) { return std::vector(all.begin(), all.end()); };
  nb::class_<Source>(m, "Source")
      .def_prop_ro("symbols", &Source::symbols)
      .def_prop_ro("words", &Source::words)
      .def_prop_ro("mean_length", &Source::mean_length)
      .def_prop_ro("symbol_names", [names](const Source& s) { return names(s.symbol_names()); })
      .def_prop_ro("word_names", [names](const Source& s) { return names(s.word_names()); })
      .def("sample", &sample, ReleaseGil());

  nb::class_<SharedStream>(m, "CorpusStream")
      .def(nb::init<const Source&, const Request&>(), nb::keep_alive<1, 2>(), ReleaseGil())
      .def(
          "next",
          [](SharedStream& shared) {
            const std::lock_guard lock(shared.turn);
            return shared.stream.next();
          },
          ReleaseGil());
}

}  // namespace

void bind_language(nb::module_& m) {
  bind_trees(m);
  m.attr("stream_version") = kStreamVersion;
  m.attr("max_global_symbols") = kMaxGlobalSymbols;
  bind_sampling(m);
  nb::enum_<Measure>(m, "Measure").value("LOCAL", Measure::local).value("GLOBAL", Measure::global);
  nb::class_<UniformRoot>(m, "UniformRoot").def(nb::init<>());
  nb::class_<Language, Source>(m, "Language")
      .def(nb::init<Grammar, TreeLaw, Root, Measure>())
      .def_prop_ro("grammar", &Language::grammar)
      .def_prop_ro(
          "trees", [](const Language& l) { return l.trees(); }, nb::rv_policy::move)
      .def_prop_ro(
          "root", [](const Language& l) { return l.root(); }, nb::rv_policy::move)
      .def_prop_ro("measure", &Language::measure);
}

}  // namespace randlang::python
