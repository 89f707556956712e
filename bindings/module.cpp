#include <atomic>

#include "common.hpp"
#include "randlang/numeric/estimate.hpp"
#include "randlang/numeric/isa.hpp"
#include "randlang/numeric/limits.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang::python {

void bind_grammar(nb::module_& m);
void bind_corpus(nb::module_& m);
void bind_language(nb::module_& m);
void bind_pcfg(nb::module_& m);
void bind_hierarchy(nb::module_& m);
void bind_partition(nb::module_& m);
void bind_measure(nb::module_& m);
void bind_sweep(nb::module_& m);
void bind_inference(nb::module_& m);
void bind_bounds(nb::module_& m);
void bind_evidence(nb::module_& m);
void bind_entropy(nb::module_& m);
void bind_theory(nb::module_& m);
void bind_replica(nb::module_& m);
void bind_text(nb::module_& m);
void bind_training(nb::module_& m);
void bind_parsing(nb::module_& m);
void bind_fits(nb::module_& m);

namespace {

// Once it is set, long calls stop on the threads that watch it.
struct StopFlag {
  std::shared_ptr<std::atomic<bool>> is_set = std::make_shared<std::atomic<bool>>(false);
};
thread_local std::shared_ptr<std::atomic<bool>> watched;

void raise_pending_signal() {
  if (watched && !*watched) return;  // Such a thread gets no signals, so it need not take the GIL.
  with_gil([] {
    if (watched) PyErr_SetNone(PyExc_KeyboardInterrupt);
    if (watched || PyErr_CheckSignals() != 0) throw nb::python_error();
  });
}

void bind_numeric(nb::module_& m) {
  m.def("instruction_set", [] { return name(active_isa()); });
  m.def("thread_count", &thread_count);
  m.def("limit_memory", &limit_memory);
  m.def("require_memory", [](double bytes, const std::string& what) { require_memory(bytes, what); });
  nb::class_<StopFlag>(m, "StopFlag")
      .def(nb::init<>())
      .def("watch", [](const StopFlag& flag) { watched = flag.is_set; })
      .def("set", [](const StopFlag& flag) { *flag.is_set = true; });
  nb::class_<Estimate>(m, "Estimate", "A value with its standard error.")
      .def(nb::init<double, double>(), "value"_a, "error"_a)
      .def_ro("value", &Estimate::value)
      .def_ro("error", &Estimate::error)
      .def("__reduce__",
           [](const Estimate& e) {
             return nb::make_tuple(nb::type<Estimate>(), nb::make_tuple(e.value, e.error));
           })
      .def("__repr__",
           [](const Estimate& e) { return message("Estimate(value=", e.value, ", error=", e.error, ")"); });
}

}  // namespace
}  // namespace randlang::python

NB_MODULE(_core, m) {
  using namespace randlang::python;
  // Objects that users still hold when Python exits are no leak.
  nb::set_leak_warnings(false);
  randlang::set_interrupt_check(raise_pending_signal);
  m.attr("version") = RANDLANG_VERSION;
  bind_numeric(m);
  bind_grammar(m);
  bind_corpus(m);
  bind_language(m);
  bind_pcfg(m);
  bind_hierarchy(m);
  bind_partition(m);
  bind_measure(m);
  bind_sweep(m);
  bind_inference(m);
  bind_bounds(m);
  bind_evidence(m);
  bind_entropy(m);
  bind_theory(m);
  bind_replica(m);
  bind_text(m);
  bind_training(m);
  bind_parsing(m);
  bind_fits(m);
}
