#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>

#include "common.hpp"
#include "randlang/inference/learning.hpp"
#include "randlang/inference/loss.hpp"
#include "sentences.hpp"

namespace randlang::python {
namespace {

using inference::Scorer;

// The trees, their log probabilities, and a rule list's own derivations.
auto hand_over(inference::Parses parses) {
  return std::tuple(std::move(parses.trees), to_numpy(std::move(parses.log_prob)),
                    std::move(parses.derivations));
}

template <Buffer<double> (Scorer::*Method)(const inference::Sentences&, int) const>
Array<double> flat(const Scorer& scorer, const HeldSentences& sentences, int threads) {
  return to_numpy(without_gil([&] { return (scorer.*Method)(sentences.view, threads); }));
}

// Each call makes a DLPack capsule that shares the array.
auto capsule(const inference::DeviceArray& array, const std::vector<std::size_t>& shape) {
  auto held = std::make_unique<std::shared_ptr<double>>(array.data);
  const nb::capsule owner(held.get(),
                          [](void* data) noexcept { delete static_cast<std::shared_ptr<double>*>(data); });
  return nb::ndarray<double>(held.release()->get(), shape.size(), shape.data(), owner, nullptr,
                             nb::dtype<double>(), nb::device::cuda::value, array.card);
}

void bind_scorer(nb::module_& m) {
  nb::class_<inference::DeviceArray>(m, "DeviceArray")
      .def_ro("size", &inference::DeviceArray::size)
      .def_ro("card", &inference::DeviceArray::card)
      .def("capsule", &capsule);
  nb::class_<Scorer>(m, "Scorer")
      .def_static(
          "of", [](const Language& language, bool given_trees) { return Scorer(language, given_trees); },
          ReleaseGil())
      .def(
          "on", [](const Scorer& scorer, const std::string& device) { return scorer.on(device); },
          ReleaseGil())
      .def("to_device",
           [](const Scorer& scorer, const Input<double>& values) {
             return without_gil([&] { return scorer.to_device(as_span(values)); });
           })
      .def("next_token_on_device",
           [](const Scorer& scorer, const HeldSentences& sentences, bool logs, int threads) {
             return without_gil([&] { return scorer.next_token_on_device(sentences.view, logs, threads); });
           })
      .def_prop_ro("dense", &Scorer::dense)
      .def("work", [](const Scorer& scorer, const Input<std::int64_t>& offsets,
                      int threads) { return scorer.work(as_span(offsets), threads); })
      .def("log_prob", &flat<&Scorer::log_prob>)
      .def("token_log_probs",
           [](const Scorer& scorer, const HeldSentences& sentences, std::size_t limit, int threads) {
             inference::Sentences cut = sentences.view;
             cut.limit = limit;
             return to_numpy(without_gil([&] { return scorer.token_log_probs(cut, threads); }));
           })
      .def("fill_masks", &flat<&Scorer::fill_masks>)
      .def("next_token",
           [](const Scorer& scorer, const HeldSentences& sentences, bool logs, int threads) {
             auto rows = without_gil([&] { return scorer.next_token(sentences.view, logs, threads); });
             const std::size_t columns = std::size_t{scorer.words()} + 1, count = rows.size() / columns;
             return to_numpy(std::move(rows), {count, columns});
           })
      .def("posterior",
           [](const Scorer& scorer, const HeldSentences& sentence) {
             auto found = without_gil([&] { return scorer.posterior(sentence.view); });
             const std::size_t count = found.probabilities.size();
             return std::tuple(found.log_prob, to_numpy(std::move(found.root)),
                               to_numpy(std::move(found.spans), {count, 3}),
                               to_numpy(std::move(found.probabilities)));
           })
      .def("expected_counts",
           [](const Scorer& scorer, const HeldSentences& sentences, int threads) {
             auto counts = without_gil([&] { return scorer.expected_counts(sentences.view, threads); });
             return std::tuple(to_numpy(std::move(counts.rules)), to_numpy(std::move(counts.words)),
                               to_numpy(std::move(counts.root)), to_numpy(std::move(counts.log_prob)));
           })
      .def("best_parses",
           [](const Scorer& scorer, const HeldSentences& sentences, int threads) {
             return hand_over(without_gil([&] { return scorer.best_parses(sentences.view, threads); }));
           })
      .def("sample_parses", [](const Scorer& scorer, const HeldSentences& sentences, std::size_t samples,
                               std::uint64_t seed, int threads) {
        return hand_over(
            without_gil([&] { return scorer.sample_parses(sentences.view, samples, seed, threads); }));
      });
}

template <class AnyScorer>
auto loss_by_context(const Source& source, const AnyScorer& scorer, std::size_t context,
                     const Request& request, const nb::callable& progress) {
  auto curve = without_gil(
      [&] { return inference::best_loss(source, scorer, context, request, as_progress(progress)); });
  return std::tuple(to_numpy(std::move(curve.loss)), to_numpy(std::move(curve.error)),
                    to_numpy(std::move(curve.count)));
}

void bind_losses(nb::module_& m) {
  m.def("best_loss", &loss_by_context<Scorer>);
  m.def("best_loss", &loss_by_context<inference::SentenceScorer>);
  m.def("mean_window_loss",
        [](const Input<double>& losses, std::size_t context, Symbol words, const Input<double>& widths) {
          return inference::mean_window_loss(as_span(losses), context, words, as_span(widths));
        });
}

void bind_totals(nb::module_& m) {
  using inference::Totals;
  nb::class_<Totals>(m, "Totals")
      .def(nb::init<>())
      .def("add", [](Totals& totals, const Input<std::int64_t>& lengths,
                     const Input<double>& log_probs) { totals.add(as_span(lengths), as_span(log_probs)); })
      .def_ro("sentences", &Totals::sentences)
      .def_ro("impossible", &Totals::impossible)
      .def_ro("words", &Totals::words)
      .def_ro("log_prob", &Totals::log_prob)
      .def_prop_ro("bits", &Totals::bits)
      .def("loss", &Totals::loss, "ends"_a)
      .def("perplexity", &Totals::perplexity, "ends"_a);
}

// Returns call(*arguments), and tells `progress` how far the inference in it has come. Without `to_the_end`,
// a quick call tells it nothing.
nb::object metered(const nb::callable& progress, const nb::callable& call, const nb::tuple& arguments,
                   bool to_the_end) {
  const Meter meter(as_progress(progress));
  nb::object result = nb::steal(in_python([&] { return PyObject_CallObject(call.ptr(), arguments.ptr()); }));
  if (!result.is_valid()) throw nb::python_error();
  if (to_the_end) meter.finish();
  return result;
}

template <class Kind>
auto fit(const Kind& start, const HeldSentences& sentences, std::size_t iterations, double tolerance,
         int threads, const std::string& device, const nb::callable& progress, const nb::callable& watcher) {
  const auto watch = [&](Kind now) {
    return with_gil([&] { return nb::cast<bool>(watcher(std::move(now))); });
  };
  auto found = without_gil([&] {
    return inference::fit(start, sentences.view,
                          {iterations, tolerance, threads, as_progress(progress), device}, watch);
  });
  return std::tuple(std::move(found.language), to_numpy(std::move(found.log_likelihood)), found.converged,
                    found.skipped);
}

}  // namespace

void bind_inference(nb::module_& m) {
  bind_sentences(m);
  bind_scorer(m);
  bind_losses(m);
  bind_totals(m);
  m.def("metered", &metered);
  m.attr("MASK") = inference::kMasked;
  m.def("fit_dense", &fit<Language>);
  m.def("fit_list", &fit<RuleLanguage>);
  m.def(
      "random_start",
      [](const HeldSentences& sentences, std::int64_t N, std::int64_t T, const std::optional<TreeLaw>& trees,
         std::uint64_t seed) { return inference::random_start(sentences.view, N, T, trees, seed); },
      "sentences"_a, "N"_a, "T"_a, "trees"_a.none(), "seed"_a, ReleaseGil());
  m.def("kl_divergence",
        [](const Input<double>& log_truth, const Input<double>& logits, std::size_t columns, int threads) {
          return to_numpy(without_gil([&] {
            return inference::kl_divergence(as_span(log_truth), as_span(logits), columns, threads);
          }));
        });
}

}  // namespace randlang::python
