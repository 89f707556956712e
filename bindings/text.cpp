#include <nanobind/stl/array.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>

#include "common.hpp"
#include "measurements.hpp"
#include "randlang/language/rule_language.hpp"
#include "randlang/numeric/parallel.hpp"
#include "randlang/text/context.hpp"
#include "randlang/text/placement.hpp"
#include "randlang/text/scanner.hpp"
#include "randlang/text/temperatures.hpp"
#include "randlang/text/treebank.hpp"
#include "randlang/theory/closed_forms.hpp"

namespace randlang::python {
namespace {

using Range = std::pair<std::uint64_t, std::uint64_t>;

struct CountedText : WordCounts {
  using WordCounts::WordCounts;
  /// Empty for a sampled corpus.
  NameTable names;
};

std::optional<FitRange> to_range(const std::optional<Range>& range) {
  return range ? std::optional(FitRange{range->first, range->second}) : std::nullopt;
}

std::string_view view_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

CountedText count_text(const nb::iterable& pieces, std::string name, TextUnit unit,
                       const nb::callable& segment, int block_length, std::uint64_t block_tokens) {
  CountedText text(block_length, block_tokens);
  Scanner scanner(std::move(name), unit, [&](std::string_view runs) {
    const nb::gil_scoped_acquire gil;
    return std::string(view_of(nb::cast<nb::bytes>(segment(nb::bytes(runs.data(), runs.size())))));
  });
  for (const nb::handle piece : pieces) {
    const auto bytes = nb::cast<nb::bytes>(piece);
    without_gil([&, view = view_of(bytes)] { text.add(scanner.feed(view)); });
  }
  without_gil([&] {
    text.add(scanner.finish());
    text.names = std::move(scanner).words();
  });
  return text;
}

std::vector<std::string_view> commonest(const CountedText& text, std::size_t count) {
  std::vector<std::string_view> words;
  if (text.names.size() == 0) return words;
  for (const Tally::Id id : text.by_rank()) {
    if (words.size() == count) break;
    words.push_back(text.names[text.words().items()[id].head]);
  }
  return words;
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
  using Text = const CountedText&;
  nb::class_<CountedText>(m, "CountedText")
      .def_prop_ro("tokens", [](Text text) { return text.words().total(); })
      .def_prop_ro("types", [](Text text) { return text.words().distinct(); })
      .def_prop_ro("block_tokens", [](Text text) { return text.block_tokens(); })
      .def("commonest", &commonest, ReleaseGil())
      .def("ranked_counts",
           [](Text text) { return to_numpy(without_gil([&] { return text.ranked_counts(); })); })
      .def("heaps", [](Text text) { return to_array(text.words().growth()); })
      .def("local_exponents", [](Text text) { return to_array(local_heaps_exponents(text.words())); })
      .def("zipf", [](Text text) { return to_array(ranked(spectrum(text.words().counts()))); })
      .def("spectrum",
           [](Text text, bool binned) {
             const Curve curve = spectrum(text.words().counts());
             return to_array(binned ? log_binned(curve) : curve);
           })
      .def("block_entropies",
           [](Text text, bool observed) {
             return to_array(observed ? text.observed_block_entropies() : text.block_entropies());
           })
      .def("fit_heaps",
           [](Text text, std::optional<Range> range) { return fit_heaps(text.words(), to_range(range)); })
      .def(
          "fit_zipf",
          [](Text text, std::optional<Range> range) {
            return fit_zipf(text.ranked_counts(), to_range(range));
          },
          ReleaseGil())
      .def(
          "fit_two_zipf", [](Text text) { return fit_two_zipf(text.ranked_counts()); }, ReleaseGil())
      .def(
          "best_match",
          [](Text text, Range range, std::optional<std::int64_t> N, std::optional<std::int64_t> T,
             std::uint64_t seed) {
            return best_match(text.words(), {range.first, range.second}, {N, T, seed});
          },
          ReleaseGil());
  nb::class_<Match>(m, "Match")
      .def_ro("ensemble", &Match::ensemble)
      .def_ro("misfit", &Match::misfit)
      .def_ro("at_limit", &Match::at_limit)
      .def(
          "count",
          [](const Match& match, std::uint64_t tokens, int block_length, std::uint64_t block_tokens) {
            CountedText text(block_length, block_tokens);
            count_sample(match.ensemble, tokens, text);
            return text;
          },
          ReleaseGil());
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
                    for (const nb::handle file : files) {
                      const auto parts = nb::cast<std::pair<std::string_view, std::string_view>>(file);
                      without_gil([&] { bank.read(parts.first, parts.second); });
                    }
                    return bank;
                  })
      .def_prop_ro("trees", &Treebank::trees)
      .def_prop_ro("leaves", &Treebank::leaves)
      .def_prop_ro("empty_elements", &Treebank::empty_elements)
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
      [](const Corpus& corpus, bool surface, std::optional<std::uint64_t> size, std::uint64_t seed,
         int threads) { return (surface ? estimate_y : estimate_x)(corpus, {size, seed, threads}); },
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
