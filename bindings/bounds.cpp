#include "randlang/inference/bounds.hpp"

#include <nanobind/stl/tuple.h>

#include "common.hpp"
#include "sentences.hpp"

namespace randlang::python {

void bind_bounds(nb::module_& m) {
  using inference::SentenceScorer;
  nb::class_<SentenceScorer>(m, "SentenceScorer")
      .def(nb::init<const Language&>())
      .def(nb::init<const RuleLanguage&>())
      .def("chart", &SentenceScorer::chart, ReleaseGil())
      .def("work",
           [](const SentenceScorer& scorer, const Input<std::int64_t>& offsets, int threads) {
             return without_gil([&] { return scorer.work(as_span(offsets), threads); });
           })
      .def("log_prob",
           [](const SentenceScorer& scorer, const HeldSentences& sentences, int threads) {
             return to_numpy(without_gil([&] { return scorer.log_prob(sentences.view, threads); }));
           })
      .def("log_prob_bounds", [](const SentenceScorer& scorer, const HeldSentences& sentences, int threads) {
        auto found = without_gil([&] { return scorer.log_prob_bounds(sentences.view, threads); });
        return std::tuple(to_numpy(std::move(found.lower)), to_numpy(std::move(found.upper)));
      });
}

}  // namespace randlang::python
