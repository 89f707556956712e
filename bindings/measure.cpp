#include <nanobind/stl/function.h>

#include "measurements.hpp"
#include "randlang/measure/averages.hpp"
#include "randlang/measure/poisson.hpp"

namespace randlang::python {
namespace {

void bind_plan(nb::module_& m) {
  using Count = std::optional<std::uint64_t>;
  nb::class_<Plan>(m, "Plan").def(
      nb::init<bool, bool, bool, bool, bool, bool, bool, bool, bool, int, int, Count, std::uint64_t>(),
      "rules"_a, "words"_a, "entropy"_a, "energy"_a, "overlap"_a, "symbols"_a, "information"_a, "blocks"_a,
      "sparsity"_a, "block_length"_a, "distance"_a, "branchings"_a.none(), "rows"_a);
}

void bind_averages(nb::module_& m) {
  using Values = const Input<double>&;
  m.def("replica_seed", &replica_seed);
  m.def("mean_over_grammars",
        [](Values values, Values errors) { return mean_over_grammars(as_span(values), as_span(errors)); });
  m.def("binder", [](Values second, Values fourth) { return binder(as_span(second), as_span(fourth)); });
  m.def("log_binned", [](Values spectrum) { return to_array(log_binned(to_curve(spectrum))); });
  m.def("mean_curve", [](const std::vector<Input<double>>& arrays, bool pad) {
    std::vector<Curve> curves(arrays.size());
    std::ranges::transform(arrays, curves.begin(), to_curve);
    return to_array(without_gil([&] { return mean_curve(curves, pad); }));
  });
}

}  // namespace

void bind_measure(nb::module_& m) {
  bind_plan(m);
  bind_averages(m);
  m.def(
      "measure_source",
      [](const Source& source, const Request& request, const Plan& plan,
         const std::optional<Progress>& progress) {
        return measured([&] { return measure(source, request, plan, progress.value_or(nullptr)); });
      },
      "source"_a, "request"_a, "plan"_a, "progress"_a.none());
  m.def("measure_corpus", [](const Corpus& corpus, const Plan& plan, int threads) {
    return measured([&] { return measure(corpus, plan, threads); });
  });
  m.def("poisson_rules", [](const Source& source, std::uint64_t n, std::uint64_t seed, int threads) {
    return measured([&] { return poisson_rules(source, n, seed, threads); });
  });
}

}  // namespace randlang::python
