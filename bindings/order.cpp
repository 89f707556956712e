#include "randlang/measure/order.hpp"

#include "measurements.hpp"
#include "randlang/measure/exact.hpp"

namespace randlang::python {
namespace {

Array<double> tensor_of(const std::function<Buffer<double>()>& shares, std::size_t N) {
  return to_numpy(without_gil([&] { return order_tensor(shares(), N); }), {N, N, N});
}

void bind_usage(nb::module_& m) {
  nb::class_<Usage>(m, "Usage")
      .def(nb::init<const Language&, int>(), ReleaseGil())
      .def(nb::init<const Language&, const Corpus&, int>(), ReleaseGil())
      .def_prop_ro("rules", [](const Usage& usage) { return view(usage.hidden.shares); })
      .def_prop_ro("word_rules", [](const Usage& usage) { return view(usage.surface.shares); })
      .def("order_tensor",
           [](const Usage& usage) {
             return tensor_of([&] { return usage.hidden.shares; }, usage.grammar.symbols());
           })
      .def(
          "measure",
          [](const Usage& usage, const Plan& plan, std::optional<double> tokens, int threads) {
            return measured([&] { return exact(usage, plan, tokens, threads); });
          },
          "plan"_a, "tokens"_a.none(), "threads"_a);
}

}  // namespace

void bind_order(nb::module_& m) {
  bind_usage(m);
  m.def("order_tensor",
        [](const Corpus& corpus) { return tensor_of([&] { return rule_shares(corpus); }, corpus.symbols); });
  m.def("overlap", [](const Corpus& a, const Corpus& b) { return measured([&] { return overlap(a, b); }); });
  m.def("sparsities", [](const Grammar& grammar) { return measured([&] { return sparsities(grammar); }); });
  m.def("block_entropy", &block_entropy, ReleaseGil());
}

}  // namespace randlang::python
