#include <nanobind/stl/array.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>

#include "common.hpp"
#include "measurements.hpp"
#include "randlang/language/rule_language.hpp"
#include "randlang/measure/tally.hpp"
#include "randlang/numeric/parallel.hpp"
#include "randlang/text/context.hpp"
#include "randlang/text/language_curve.hpp"
#include "randlang/text/placement.hpp"
#include "randlang/text/scanner.hpp"
#include "randlang/text/temperatures.hpp"
#include "randlang/text/treebank.hpp"
#include "randlang/text/word_order.hpp"
#include "randlang/theory/closed_forms.hpp"

namespace randlang::python {
namespace {

using Range = std::pair<std::uint64_t, std::uint64_t>;

template <class T>
std::vector<T> to_vector(const Input<T>& array) {
  return {array.data(), array.data() + array.size()};
}

std::optional<FitRange> to_range(const std::optional<Range>& range) {
  return range ? std::optional(FitRange{range->first, range->second}) : std::nullopt;
}

std::string_view view_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

/// The counts, and the names of the types, a line each.
std::pair<WordCounts, nb::bytes> count_text(const nb::iterable& pieces, std::string name, TextUnit unit,
                                            const nb::callable& segment, std::size_t kept) {
  WordCounts text(kept);
  Scanner scanner(std::move(name), unit, [&](std::string_view runs) {
    return with_gil([&] {
      return std::string(view_of(nb::cast<nb::bytes>(segment(nb::bytes(runs.data(), runs.size())))));
    });
  });
  each_item(pieces, [&](nb::handle piece) {
    const auto bytes = nb::cast<nb::bytes>(piece);
    without_gil([&, view = view_of(bytes)] { text.add(scanner.feed(view)); });
  });
  std::string names;
  without_gil([&] {
    text.add(scanner.finish());
    for (Symbol type = 0; type < text.types(); ++type) (names += scanner.words()[type]) += '\n';
  });
  return {std::move(text), nb::bytes(names.data(), names.size())};
}

void bind_words(nb::module_& m) {
  nb::enum_<TextUnit>(m, "TextUnit")
      .value("WORDS", TextUnit::words)
      .value("CHARACTERS", TextUnit::characters)
      .value("TOKENS", TextUnit::tokens);
  nb::class_<PowerLaw>(m, "PowerLaw")
      .def_ro("exponent", &PowerLaw::exponent)
      .def_ro("amplitude", &PowerLaw::amplitude)
      .def_prop_ro("range", [](const PowerLaw& law) { return Range(law.range.first, law.range.last); });
  using Text = const WordCounts&;
  nb::class_<WordCounts>(m, "WordCounts")
      .def_static("from_arrays",
                  [](const Input<std::uint64_t>& counts, const Input<std::uint64_t>& firsts,
                     const Input<Symbol>& opening) {
                    return WordCounts(to_vector(counts), to_vector(firsts), to_vector(opening));
                  })
      .def_static(
          "of", [](const Input<Symbol>& tokens) { return WordCounts::of({tokens.data(), tokens.size()}); },
          ReleaseGil())
      .def_prop_ro("counts", [](Text text) { return view(text.counts()); })
      .def_prop_ro("firsts", [](Text text) { return view(text.firsts()); })
      .def_prop_ro("opening", [](Text text) { return view(text.opening()); })
      .def_prop_ro("tokens", &WordCounts::tokens)
      .def("by_rank", [](Text text) { return to_numpy(without_gil([&] { return text.by_rank(); })); })
      .def("heaps", [](Text text) { return to_array(text.growth()); })
      .def("local_exponents", [](Text text) { return to_array(local_heaps_exponents(text)); })
      .def("zipf", [](Text text) { return to_array(ranked(spectrum(text.counts()))); })
      .def("spectrum",
           [](Text text, bool binned) {
             const Curve curve = spectrum(text.counts());
             return to_array(binned ? log_binned(curve) : curve);
           })
      .def("block_entropies",
           [](Text text, int longest) {
             const BlockEntropies found =
                 without_gil([&] { return block_entropies(text.opening(), longest); });
             return std::pair(to_array(found.estimated), to_array(found.observed));
           })
      .def("fit_heaps",
           [](Text text, std::optional<Range> range) { return fit_heaps(text, to_range(range)); })
      .def(
          "fit_zipf", [](Text text, std::optional<Range> range) { return fit_zipf(text, to_range(range)); },
          ReleaseGil())
      .def("fit_two_zipf", &fit_two_zipf, ReleaseGil())
      .def("place", &place, "N"_a.none(), "T"_a.none(), ReleaseGil())
      .def("shuffled", [](Text text, std::uint64_t seed) { return to_numpy(shuffled(text.opening(), seed)); })
      .def("information",
           [](Text text) { return to_array(without_gil([&] { return word_information(text); })); })
      .def(
          "best_match",
          [](Text text, Range range, std::optional<std::int64_t> N, std::optional<std::int64_t> T,
             std::uint64_t seed) { return best_match(text, {range.first, range.second}, {N, T, seed}); },
          ReleaseGil());
  nb::class_<Match>(m, "Match")
      .def_ro("ensemble", &Match::ensemble)
      .def_ro("misfit", &Match::misfit)
      .def_ro("at_limit", &Match::at_limit)
      .def_ro("uniform_root", &Match::uniform_root)
      .def(
          "count",
          [](const Match& match, std::uint64_t tokens, std::size_t kept) {
            return count_sample(match, tokens, kept);
          },
          ReleaseGil());
  nb::class_<Placement>(m, "Placement")
      .def_ro("ensemble", &Placement::ensemble)
      .def_ro("low", &Placement::low)
      .def_ro("high", &Placement::high)
      .def_ro("misfit", &Placement::misfit)
      .def("match", &match_of, ReleaseGil());
  m.attr("fewest_placed_tokens") = kFewestPlacedTokens;
  m.def("count_text", &count_text);
  m.def("paper_y", &paper_y);
  m.def("quenched_y", &quenched_y);
}

void bind_treebank(nb::module_& m) {
  using Bank = const Treebank&;
  nb::class_<Treebank>(m, "Treebank")
      .def_static("read",
                  [](const nb::iterable& files, bool strip_tags) {
                    Treebank bank(strip_tags);
                    each_item(files, [&](nb::handle file) {
                      const auto parts = nb::cast<std::tuple<std::string_view, std::string_view, bool>>(file);
                      without_gil([&] { bank.read(get<0>(parts), get<1>(parts), get<2>(parts)); });
                    });
                    return bank;
                  })
      .def_static("from_arrays",
                  [](const std::vector<std::string>& labels, const std::vector<std::string>& words,
                     const Input<std::uint32_t>& nodes, Range dropped) {
                    return Treebank(labels, words,
                                    {reinterpret_cast<const TreeNode*>(nodes.data()), nodes.size() / 2},
                                    {dropped.first, dropped.second});
                  })
      .def_prop_ro("nodes",
                   [](Bank bank) {
                     return Array<const std::uint32_t>(
                         reinterpret_cast<const std::uint32_t*>(bank.nodes().data()),
                         {bank.nodes().size(), 2});
                   })
      .def_prop_ro("starts", [](Bank bank) { return view(bank.starts()); })
      .def_prop_ro("trees", &Treebank::trees)
      .def_prop_ro("leaves", &Treebank::leaves)
      .def_prop_ro("dropped",
                   [](Bank bank) { return Range(bank.dropped().empty_elements, bank.dropped().trees); })
      .def("labels", [](Bank bank) { return bank.labels().all(); })
      .def("words", [](Bank bank) { return bank.words().all(); })
      .def(
          "distinct_rules", [](Bank bank) { return bank.rules().size(); }, ReleaseGil())
      .def(
          "language", [](Bank bank) { return RuleLanguage(bank.grammar()); }, ReleaseGil())
      .def(
          "binarised",
          [](Bank bank) {
            BinaryTrees trees = bank.binarised();
            return std::pair(std::move(trees.corpus), std::move(trees.symbols));
          },
          ReleaseGil());
  nb::class_<Temperature>(m, "Temperature")
      .def_ro("value", &Temperature::value)
      .def_ro("low", &Temperature::low)
      .def_ro("high", &Temperature::high)
      .def_ro("size", &Temperature::size)
      .def_ro("index", &Temperature::index)
      .def_ro("uncalibrated", &Temperature::uncalibrated);
  m.def(
      "estimate_temperature",
      [](const Corpus& corpus, bool surface, std::optional<std::uint64_t> size, int threads) {
        return (surface ? estimate_y : estimate_x)(corpus, size, threads);
      },
      ReleaseGil());
}

void bind_context(nb::module_& m) {
  nb::enum_<LossUnit>(m, "LossUnit")
      .value("NATS_PER_TOKEN", LossUnit::nats_per_token)
      .value("BITS_PER_TOKEN", LossUnit::bits_per_token)
      .value("NATS_PER_CHARACTER", LossUnit::nats_per_character)
      .value("BITS_PER_CHARACTER", LossUnit::bits_per_character)
      .value("PERPLEXITY", LossUnit::perplexity);
  using Fit = const ContextFit&;
  nb::class_<ContextFit>(m, "ContextFit")
      .def_prop_ro(
          "law", [](Fit fit) { return std::array{"paper", "logarithm", "power"}[static_cast<int>(fit.law)]; })
      .def_ro("parameters", &ContextFit::parameters)
      .def_prop_ro("range", [](Fit fit) { return std::pair(fit.first_context, fit.last_context); })
      .def_ro("points", &ContextFit::points)
      .def_ro("rms", &ContextFit::rms)
      .def_ro("reduced_chi2", &ContextFit::reduced_chi2)
      .def_ro("aic", &ContextFit::aic)
      .def_ro("at_limit", &ContextFit::at_limit)
      .def("at", [](Fit fit, const Input<double>& contexts) {
        std::vector<double> losses;
        for (const double context : as_span(contexts)) losses.push_back(fit(context));
        return to_numpy(std::move(losses));
      });
  using Column = std::vector<double>;
  using Losses = const ContextCurve&;
  nb::class_<ContextCurve>(m, "ContextCurve")
      .def(nb::init<Column, Column, Column, Column>())
      .def_static("mean",
                  [](Column contexts, const Input<double>& losses, std::size_t passages) {
                    return mean_curve(std::move(contexts), as_span(losses), passages);
                  })
      .def_prop_ro("context", [](Losses curve) { return view(curve.context); })
      .def_prop_ro("loss", [](Losses curve) { return view(curve.loss); })
      .def_prop_ro("error", [](Losses curve) { return view(curve.error); })
      .def_prop_ro("step_error", [](Losses curve) { return view(curve.step_error); })
      .def("in_nats",
           [](Losses curve, LossUnit unit, const Column& chars) { return in_nats(curve, unit, chars); })
      .def(
          "fit",
          [](Losses curve, double min_context) {
            ContextFits fits = fit_context(curve, min_context);
            return std::pair(std::move(fits.common), std::move(fits.whole));
          },
          ReleaseGil());
  m.def("language_curve",
        [](const Source& language, const inference::Scorer& scorer, const std::vector<std::size_t>& contexts,
           std::size_t tokens, std::uint64_t seed, int threads, const nb::callable& progress) {
          return without_gil([&] {
            return language_curve(language, scorer, contexts, tokens, seed, threads, as_progress(progress));
          });
        });
  m.def("in_bits_per_character", [](Column nats, const Column& chars) {
    require(nats.size() == chars.size(), "give one value for each context");
    for (std::size_t k = 0; k < nats.size(); ++k) nats[k] = theory::bits_per_character(nats[k], chars[k]);
    return to_numpy(std::move(nats));
  });
}

}  // namespace

void bind_text(nb::module_& m) {
  bind_words(m);
  bind_treebank(m);
  bind_context(m);
}

}  // namespace randlang::python
