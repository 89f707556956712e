#include "randlang/inference/evidence.hpp"

#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>

#include "common.hpp"
#include "randlang/inference/noise.hpp"
#include "sentences.hpp"

namespace randlang::python {
namespace {

using inference::Draws;
using inference::Scorer;
using AnyReals = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;
using Laws = std::variant<Array<float>, Array<double>>;

inference::Likelihoods likelihoods_of(const AnyReals& values, const Input<std::int64_t>& offsets, bool logs) {
  if (values.dtype() == nb::dtype<float>())
    return {std::span(static_cast<const float*>(values.data()), values.size()), as_span(offsets), logs};
  require(values.dtype() == nb::dtype<double>(), "likelihoods must be float32 or float64");
  return {std::span(static_cast<const double*>(values.data()), values.size()), as_span(offsets), logs};
}

// Each level as (observations, nodes, symbols), but for the words, which are (positions, words).
auto marginals_of(const Scorer& scorer, const AnyReals& values, const Input<std::int64_t>& offsets, bool logs,
                  bool with_spans, int threads) {
  const inference::Likelihoods likelihoods = likelihoods_of(values, offsets, logs);
  auto found = without_gil([&] { return inference::marginals(scorer, likelihoods, with_spans, threads); });
  std::vector<Laws> levels;
  for (auto& level : found.levels) {
    const auto hand_level = [&](auto& laws) -> Laws {
      const auto positions = static_cast<std::size_t>(likelihoods.offsets.back());
      if (&level == &found.levels.back()) return to_numpy(std::move(laws), {positions, level.symbols});
      return to_numpy(std::move(laws), {found.log_evidence.size(), level.nodes, level.symbols});
    };
    levels.push_back(std::visit(hand_level, level.laws));
  }
  std::vector<std::tuple<double, Array<double>, Array<std::int32_t>, Array<double>>> spans;
  for (inference::Posterior& one : found.spans) {
    const std::size_t count = one.probabilities.size();
    spans.emplace_back(one.log_prob, to_numpy(std::move(one.root)),
                       to_numpy(std::move(one.spans), {count, 3}), to_numpy(std::move(one.probabilities)));
  }
  return std::tuple(std::move(levels), to_numpy(std::move(found.log_evidence)), std::move(spans));
}

template <Corpus (*Draw)(const Scorer&, const inference::Sentences&, const Draws&)>
Corpus drawn_from(const Scorer& scorer, const HeldSentences& sentences, const Draws& draws) {
  return without_gil([&] { return Draw(scorer, sentences.view, draws); });
}

}  // namespace

void bind_evidence(nb::module_& m) {
  nb::class_<Draws>(m, "Draws").def(nb::init<std::size_t, std::uint64_t, int>());
  m.def("marginals", &marginals_of);
  m.def("sample_posterior", [](const Scorer& scorer, const AnyReals& values,
                               const Input<std::int64_t>& offsets, bool logs, const Draws& draws) {
    const inference::Likelihoods likelihoods = likelihoods_of(values, offsets, logs);
    return without_gil([&] { return inference::sample_posterior(scorer, likelihoods, draws); });
  });
  m.def("infill", &drawn_from<inference::infill>);
  m.def("complete", &drawn_from<inference::complete>);
  m.def("valid_nodes", [](const Scorer& scorer, const HeldSentences& sentences, int threads) {
    return to_numpy(without_gil([&] { return inference::valid_nodes(scorer, sentences.view, threads); }));
  });
  m.def("plateaus", &inference::plateaus, ReleaseGil());
  m.def("replace_tokens", [](const Input<Symbol>& tokens, double share, Symbol words, std::uint64_t seed) {
    return to_numpy(
        without_gil([&] { return inference::replace_tokens(as_span(tokens), share, words, seed); }));
  });
  m.def("blur_tokens", [](const Input<Symbol>& tokens, double signal, Symbol words, std::uint64_t seed) {
    return to_numpy(
        without_gil([&] { return inference::blur_tokens(as_span(tokens), signal, words, seed); }));
  });
  m.def("blurred_log_likelihoods", [](const Input<double>& seen, double signal, Symbol words) {
    return to_numpy(
        without_gil([&] { return inference::blurred_log_likelihoods(as_span(seen), signal, words); }));
  });
}

}  // namespace randlang::python
