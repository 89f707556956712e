#include "randlang/rules/hierarchy.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>

#include <cmath>

#include "common.hpp"
#include "randlang/language/labels.hpp"

namespace randlang::python {
namespace {

// By layer, head and rule: a body and its weight.
using NestedLayers = std::vector<std::vector<std::vector<std::pair<std::vector<Symbol>, double>>>>;

double log_of_weight(double weight) {
  require(weight >= 0 && std::isfinite(weight), "a weight must be finite and not negative, not ", weight);
  return std::log(weight);
}

LayeredGrammar from_nested(const NestedLayers& nested, std::vector<double> root, Symbol words,
                           std::vector<std::string> symbol_names, std::vector<std::string> word_names) {
  std::vector<RuleLayer> layers;
  for (const auto& heads : nested) {
    RuleLayer layer;
    for (const auto& rules : heads) {
      for (const auto& [body, weight] : rules) layer.add_rule(body, log_of_weight(weight));
      layer.end_head();
    }
    layers.push_back(layer.without_repeats());
  }
  for (double& weight : root) weight = log_of_weight(weight);
  return {std::move(root), std::move(layers), words, std::move(symbol_names), std::move(word_names)};
}

NestedLayers to_nested(const LayeredGrammar& grammar) {
  NestedLayers nested;
  for (const RuleLayer& layer : grammar.layers()) {
    auto& heads = nested.emplace_back(layer.heads());
    for (Symbol a = 0; a < layer.heads(); ++a) {
      for (std::uint32_t r = layer.firsts[a]; r < layer.firsts[a + 1]; ++r)
        heads[a].push_back({{layer.body(r).begin(), layer.body(r).end()}, std::exp(layer.log_weights[r])});
    }
  }
  return nested;
}

template <auto Size>
std::vector<std::size_t> by_depth(const LayeredGrammar& grammar) {
  std::vector<std::size_t> sizes(grammar.depth() + 1);
  for (std::size_t t = 0; t < sizes.size(); ++t) sizes[t] = (grammar.*Size)(t);
  return sizes;
}

std::vector<Array<std::int32_t>> level_arrays(std::vector<Level> all) {
  std::vector<Array<std::int32_t>> arrays;
  arrays.reserve(all.size());
  for (Level& level : all) {
    const std::size_t sentences = level.symbols.size() / level.width;
    arrays.push_back(to_numpy(std::move(level.symbols), {sentences, level.width}));
  }
  return arrays;
}

void bind_labels(nb::module_& m) {
  m.def("levels",
        [](const Corpus& corpus) { return level_arrays(without_gil([&] { return levels(corpus); })); });
  m.def(
      "ancestors",
      [](const Corpus& corpus, std::optional<std::size_t> depths) {
        Ancestors found = without_gil([&] { return ancestors(corpus, depths); });
        const std::initializer_list<std::size_t> shape{corpus.token_count(), found.depths};
        return std::tuple(to_numpy(std::move(found.symbols), shape),
                          to_numpy(std::move(found.ordinals), shape),
                          to_numpy(std::move(found.boundaries), shape));
      },
      "corpus"_a, "depths"_a.none());
  m.def("redraw", [](const Corpus& corpus, std::size_t depth, const Input<std::int64_t>& positions,
                     bool symbol, bool keep_choices, std::uint64_t seed) {
    Redrawn made =
        without_gil([&] { return redraw(corpus, {depth, as_span(positions), symbol, keep_choices, seed}); });
    return std::pair(std::move(made.corpus), level_arrays(std::move(made.levels)));
  });
}

void bind_layered_ensembles(nb::module_& m) {
  using Int = std::int64_t;
  nb::class_<Hierarchy>(m, "Hierarchy")
      .def(nb::new_([](Int v, Int rules, Int s, Int L, Int n, std::optional<double> zipf,
                       std::optional<Int> layer) {
             return Hierarchy(v, rules, s, L, n,
                              zipf ? std::optional(Hierarchy::Zipf{*zipf, layer}) : std::nullopt);
           }),
           "v"_a, "m"_a, "s"_a, "L"_a, "n"_a, "zipf"_a.none(), "layer"_a.none())
      .def("draw", &Hierarchy::draw, ReleaseGil())
      .def("closed_forms", &Hierarchy::closed_forms, "sentences"_a = nb::none())
      .def("mean_field", &Hierarchy::mean_field);
  nb::class_<VaryingHierarchy>(m, "VaryingHierarchy")
      .def(nb::init<Int, Int, Int, Int, Int, double>())
      .def("draw", &VaryingHierarchy::draw, ReleaseGil())
      .def("closed_forms", &VaryingHierarchy::closed_forms)
      .def("length_law", &VaryingHierarchy::length_law, ReleaseGil());
  nb::class_<FilteredTree>(m, "FilteredTree")
      .def(nb::init<Int, Int, double, Int>())
      .def("draw", &FilteredTree::draw, ReleaseGil())
      .def("closed_forms", &FilteredTree::closed_forms);
  nb::class_<Lano>(m, "Lano")
      .def(nb::new_(
          [](std::vector<Int> sizes, Int m_min, Int m_max, Int s_min, Int s_max, bool children, bool bodies) {
            return Lano(std::move(sizes), {m_min, m_max}, {s_min, s_max}, children, bodies);
          }))
      .def("draw", &Lano::draw, ReleaseGil())
      .def("closed_forms", &Lano::closed_forms);
}

}  // namespace

void bind_hierarchy(nb::module_& m) {
  nb::class_<LayeredGrammar>(m, "LayeredGrammar")
      .def_static("from_nested", &from_nested, ReleaseGil())
      .def("nested", &to_nested, ReleaseGil())
      .def_prop_ro("depth", &LayeredGrammar::depth)
      .def_prop_ro("fixed", &LayeredGrammar::fixed)
      .def_prop_ro("sizes", &by_depth<&LayeredGrammar::symbols>)
      .def_prop_ro("widths", &by_depth<&LayeredGrammar::width>)
      .def_prop_ro("log_root", &LayeredGrammar::log_root)
      .def_prop_ro("derivation_entropy", &LayeredGrammar::derivation_entropy)
      .def_prop_ro("derivation_count", &LayeredGrammar::derivation_count);
  bind_layered_ensembles(m);
  bind_labels(m);
}

}  // namespace randlang::python
