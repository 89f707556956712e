#include "randlang/rules/hierarchy.hpp"

#include "common.hpp"

namespace randlang::python {

void bind_hierarchy(nb::module_& m) {
  nb::class_<Hierarchy>(m, "Hierarchy")
      .def(nb::init<std::int64_t, std::int64_t, std::int64_t, std::int64_t>())
      .def("rules", &Hierarchy::rules, ReleaseGil())
      .def_prop_ro("sentence_entropy", &Hierarchy::sentence_entropy)
      .def_prop_ro("entropy_per_word", &Hierarchy::entropy_per_word)
      .def_prop_ro("hidden_entropy", &Hierarchy::hidden_entropy)
      .def_prop_ro("participation", &Hierarchy::participation);
}

}  // namespace randlang::python
