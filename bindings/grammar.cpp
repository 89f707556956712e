#include "randlang/weights/grammar.hpp"

#include <nanobind/stl/array.h>

#include "common.hpp"

namespace randlang::python {
namespace {

Buffer<double> copy_of(const Input<double>& array) { return {array.data(), array.data() + array.size()}; }

Array<double> look_up(const Rows& rows, const Input<Symbol>& heads, const Input<Symbol>& lefts,
                      const Input<Symbol>& rights) {
  Buffer<double> out(heads.size());
  without_gil([&] { rows.log_weights(as_span(heads), as_span(lefts), as_span(rights), out); });
  return to_numpy(std::move(out));
}

}  // namespace

void bind_grammar(nb::module_& m) {
  m.def("temperature", &temperature);

  nb::class_<Ensemble>(m, "Ensemble")
      .def(nb::init<std::int64_t, double, std::int64_t, double, std::uint64_t>())
      .def_ro("N", &Ensemble::N)
      .def_ro("x", &Ensemble::x)
      .def_ro("T", &Ensemble::T)
      .def_ro("y", &Ensemble::y)
      .def_ro("seed", &Ensemble::seed);

  nb::class_<RowSummary>(m, "RowSummary",
                         "One row with weights e^X and probabilities P = e^X / S, summed up.")
      .def_ro("log_sum", &RowSummary::log_sum, "log S")
      .def_ro("log_sum_error", &RowSummary::log_sum_error,
              "Its standard error; 0 where every weight was summed")
      .def_ro("mean_log_weight", &RowSummary::mean_log_weight, "Σ P X")
      .def_ro("participation", &RowSummary::participation, "Σ P²")
      .def_ro("entropy", &RowSummary::entropy, "−Σ P log P")
      .def("__getstate__",
           [](const RowSummary& s) {
             return nb::make_tuple(s.log_sum, s.log_sum_error, s.mean_log_weight, s.participation, s.entropy);
           })
      .def("__setstate__", [](RowSummary& summary, const std::array<double, 5>& s) {
        new (&summary) RowSummary{s[0], s[1], s[2], s[3], s[4]};
      });

  nb::class_<Rows>(m, "Rows").def("log_weights", &look_up).def("summary", &Rows::summary, ReleaseGil());

  nb::class_<Grammar>(m, "Grammar")
      .def_static("random", &Grammar::random)
      .def_static("from_log_weights",
                  [](std::int64_t N, const Input<double>& X, const Input<double>& Y) {
                    return Grammar::from_log_weights(N, copy_of(X), copy_of(Y));
                  })
      .def_prop_ro("symbols", &Grammar::symbols)
      .def_prop_ro("words", &Grammar::words)
      .def_prop_ro("ensemble", &Grammar::ensemble)
      .def_prop_ro("rules", &Grammar::rules)
      .def_prop_ro("word_rules", &Grammar::word_rules, nb::sig("def word_rules(self) -> Rows | None"))
      .def("log_weights",
           [](const Grammar& g, int threads) {
             const std::size_t N = g.symbols();
             return to_numpy(without_gil([&] { return g.log_weights(threads); }), {N, N, N});
           })
      .def("log_word_weights", [](const Grammar& g, int threads) {
        return to_numpy(without_gil([&] { return g.log_word_weights(threads); }), {g.symbols(), g.words()});
      });
}

}  // namespace randlang::python
