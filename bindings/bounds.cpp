#include "randlang/inference/bounds.hpp"

#include <nanobind/stl/tuple.h>

#include "common.hpp"
#include "sentences.hpp"

namespace randlang::python {
namespace {

using inference::Route;
using inference::SentenceScorer;

auto scores_of(inference::Scores scores) {
  return std::tuple(to_numpy(std::move(scores.value)), to_numpy(std::move(scores.lower)),
                    to_numpy(std::move(scores.upper)));
}

// (tokens, values). Whole rows have no columns of tokens.
auto laws_of(inference::Laws laws) {
  const std::size_t rows = laws.values.size() / laws.columns,
                    named = laws.tokens.size() == laws.values.size() ? laws.columns : 0;
  return std::tuple(to_numpy(std::move(laws.tokens), {rows, named}),
                    to_numpy(std::move(laws.values), {rows, laws.columns}));
}

template <auto Method>
auto score_windows(const SentenceScorer& scorer, const Input<std::int32_t>& rows, std::size_t width,
                   int threads, Route route) {
  return scores_of(without_gil([&] { return (scorer.*Method)(as_span(rows), width, threads, route); }));
}

}  // namespace

void bind_bounds(nb::module_& m) {
  nb::enum_<Route>(m, "Route").value("fastest", Route::fastest).value("bounds", Route::bounds);
  m.attr("PRECISION") = inference::kPrecision;
  m.def("top_tokens", [](const Input<double>& rows, std::size_t top) {
    const std::size_t columns = rows.ndim() > 0 ? rows.shape(rows.ndim() - 1) : 0;
    return laws_of(without_gil([&] { return inference::top_tokens(as_span(rows), columns, top); }));
  });
  nb::class_<SentenceScorer>(m, "SentenceScorer")
      .def(nb::init<const Language&>())
      .def(nb::init<const RuleLanguage&>())
      .def("chart", &SentenceScorer::chart, ReleaseGil())
      .def_prop_ro("token_precision", &SentenceScorer::token_precision)
      .def("token_log_probs",
           [](const SentenceScorer& scorer, const HeldSentences& sentences, std::size_t limit, int threads,
              Route route) {
             inference::Sentences cut = sentences.view;
             cut.limit = limit;
             return scores_of(without_gil([&] { return scorer.token_log_probs(cut, threads, route); }));
           })
      .def("next_token",
           [](const SentenceScorer& scorer, const HeldSentences& sentences, bool logs, std::size_t top,
              int threads, Route route) {
             return laws_of(
                 without_gil([&] { return scorer.next_token(sentences.view, logs, top, threads, route); }));
           })
      .def("window_log_probs", &score_windows<&SentenceScorer::window_log_probs>)
      .def("window_totals", &score_windows<&SentenceScorer::window_totals>)
      .def("best_parses",
           [](const SentenceScorer& scorer, const HeldSentences& sentences, int threads) {
             auto [parses, proven] = without_gil([&] { return scorer.best_parses(sentences.view, threads); });
             return std::tuple(std::move(parses.trees), to_numpy(std::move(parses.log_prob)),
                               std::move(parses.derivations), to_numpy(std::move(proven)));
           })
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
