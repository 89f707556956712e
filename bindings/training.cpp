// A trained model against the truth, and one corpus against another.

#include <nanobind/stl/array.h>

#include "common.hpp"
#include "randlang/inference/evaluation.hpp"
#include "randlang/language/overlap.hpp"

namespace randlang::python {

void bind_training(nb::module_& m) {
  using namespace inference;
  m.def("model_losses", [](const Input<double>& logits, std::size_t columns,
                           const Input<std::int64_t>& targets, std::size_t width, int threads) {
    ModelLosses losses =
        without_gil([&] { return model_losses(as_span(logits), columns, as_span(targets), width, threads); });
    return std::array{to_numpy(std::move(losses.own)), to_numpy(std::move(losses.previous)),
                      to_numpy(std::move(losses.next))};
  });
  nb::enum_<Scatter>(m, "Scatter")
      .value("SENTENCES", Scatter::sentences)
      .value("WINDOWS", Scatter::windows)
      .value("AVERAGED", Scatter::averaged);
  nb::class_<PositionMeans>(m, "PositionMeans")
      .def_ro("value", &PositionMeans::value)
      .def_ro("error", &PositionMeans::error)
      .def_ro("count", &PositionMeans::count)
      .def_ro("all", &PositionMeans::all);
  m.def("position_means", [](const Input<double>& values, std::size_t width, Scatter scatter, Symbol words) {
    return without_gil([&] { return position_means(as_span(values), width, scatter, words); });
  });
  m.def("mean_share", [](const Input<double>& shares, const Input<std::int64_t>& groups) {
    return mean_share(as_span(shares), as_span(groups));
  });

  nb::class_<CorpusOverlap>(m, "CorpusOverlap")
      .def_ro("sentences", &CorpusOverlap::sentences)
      .def_ro("tokens", &CorpusOverlap::tokens)
      .def_ro("distinct", &CorpusOverlap::distinct)
      .def_ro("shared_sentences", &CorpusOverlap::shared_sentences)
      .def_ro("shared_tokens", &CorpusOverlap::shared_tokens)
      .def_ro("shared", &CorpusOverlap::shared)
      .def_ro("longest", &CorpusOverlap::longest);
  m.def("corpus_overlap",
        [](const Input<Symbol>& tokens, const Input<std::int64_t>& offsets, const Input<Symbol>& other_tokens,
           const Input<std::int64_t>& other_offsets, nb::handle progress) {
          return without_gil([&] {
            return corpus_overlap({as_span(tokens), as_span(offsets)},
                                  {as_span(other_tokens), as_span(other_offsets)}, as_progress(progress));
          });
        });
}

}  // namespace randlang::python
