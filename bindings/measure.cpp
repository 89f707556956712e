#include <nanobind/stl/map.h>
#include <nanobind/stl/set.h>
#include <nanobind/stl/string_view.h>

#include "measurements.hpp"
#include "randlang/measure/averages.hpp"
#include "randlang/measure/catalogue.hpp"
#include "randlang/measure/exact.hpp"
#include "randlang/measure/order.hpp"
#include "randlang/measure/poisson.hpp"

namespace randlang::python {
namespace {

nb::tuple to_tuple(const Quantity& q) {
  constexpr const char* kKinds[]{"number", "series", "curve", "spectrum", "frequencies"};
  return nb::make_tuple(q.name, kKinds[static_cast<int>(q.kind)], q.label, *q.words ? q.words : q.label,
                        q.symbol, q.axis, q.collapse, q.logarithmic, q.shown,
                        q.averaging == Quantity::Averaging::median);
}

nb::list to_list(std::span<const Quantity> quantities) {
  nb::list rows;
  for (const Quantity& quantity : quantities) rows.append(to_tuple(quantity));
  return rows;
}

void bind_catalogue(nb::module_& m) {
  m.def("catalogue", [] {
    nb::list rows;
    for (const Observable& one : catalogue()) {
      nb::list methods;
      if (one.sampled) methods.append("sampled");
      if (one.exact) methods.append("exact");
      if (one.fast) methods.append("fast");
      rows.append(nb::make_tuple(one.name, to_list(one.quantities), nb::tuple(methods),
                                 Selection().groups.contains(one.name), one.in_all));
    }
    return rows;
  });
  m.def("corpus_sizes", [] { return to_list(corpus_sizes()); });
  m.def("is_companion", &is_companion);
  nb::class_<Selection>(m, "Selection")
      .def(nb::init<std::set<std::string>, int, int, std::optional<std::uint64_t>, std::uint64_t>(),
           nb::kw_only(), "groups"_a, "block_length"_a, "distance"_a, "branchings"_a.none(), "rows"_a);
}

Array<double> tensor_of(const std::function<Buffer<double>()>& shares, std::size_t N) {
  return to_numpy(without_gil([&] { return order_tensor(shares(), N); }), {N, N, N});
}

void bind_exact(nb::module_& m) {
  nb::class_<RuleShares>(m, "RuleShares")
      .def(nb::init<const Language&, int>(), ReleaseGil())
      .def(nb::init<const Language&, const Corpus&, int>(), ReleaseGil())
      .def_prop_ro("rules", [](const RuleShares& shares) { return view(shares.hidden.shares); })
      .def_prop_ro("word_rules", [](const RuleShares& shares) { return view(shares.surface.shares); })
      .def("order_tensor",
           [](const RuleShares& shares) {
             return tensor_of([&] { return shares.hidden.shares; }, shares.language.symbols());
           })
      .def(
          "measure",
          [](const RuleShares& shares, const Selection& selection, std::optional<double> tokens,
             int threads) { return measured([&] { return exact(shares, selection, tokens, threads); }); },
          "selection"_a, "tokens"_a.none(), "threads"_a);
  m.def("sparsities", [](const Grammar& grammar) { return measured([&] { return sparsities(grammar); }); });
}

void bind_averages(nb::module_& m) {
  using Values = const Input<double>&;
  m.def("replica_seed", &replica_seed);
  m.def("mean_over_grammars",
        [](Values values, Values errors) { return mean_over_grammars(as_span(values), as_span(errors)); });
  m.def("binder", [](Values second, Values fourth) { return binder(as_span(second), as_span(fourth)); });
  m.def("average", [](const std::map<std::string, Input<double>>& arrays) {
    std::map<std::string, std::span<const double>> columns;
    for (const auto& [name, array] : arrays) columns[name] = as_span(array);
    return average(columns);
  });
  m.def("log_binned", [](Values spectrum) { return to_array(log_binned(to_curve(spectrum))); });
  m.def("mean_curve", [](const std::vector<Input<double>>& arrays, bool pad) {
    std::vector<Curve> curves(arrays.size());
    std::ranges::transform(arrays, curves.begin(), to_curve);
    return to_array(without_gil([&] { return mean_curve(curves, pad); }));
  });
}

}  // namespace

void bind_measure(nb::module_& m) {
  bind_catalogue(m);
  bind_exact(m);
  bind_averages(m);
  m.def("measure_source", [](const Source& source, const Request& request, const Selection& selection,
                             const nb::callable& progress) {
    return measured([&] { return measure(source, request, selection, as_progress(progress)); });
  });
  m.def("measure_corpus", [](const Corpus& corpus, const Selection& selection, int threads) {
    return measured([&] { return measure(corpus, selection, threads); });
  });
  m.def("order_tensor", [](const Corpus& corpus) {
    return tensor_of([&] { return counted_shares(corpus); }, corpus.symbols);
  });
  m.def("overlap", [](const Corpus& a, const Corpus& b) { return measured([&] { return overlap(a, b); }); });
  m.def("block_entropy", &block_entropy, ReleaseGil());
  m.def("poisson_rules", [](const Source& source, std::uint64_t n, std::uint64_t seed, int threads) {
    return measured([&] { return poisson_rules(source, n, seed, threads); });
  });
}

}  // namespace randlang::python
