#pragma once

#include "common.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang::python {

/// The properties of a result by name, in the order in which they were bound.
nb::dict fields_of(nb::handle self);
nb::str repr_of(nb::handle self);
/// Pickles a result as a namespace with the same fields.
nb::tuple reduce_to_namespace(nb::handle self);

/// Binds a plain result, which prints, pickles and converts to a dict.
template <class T>
nb::class_<T> record(nb::module_& m, const char* name, const char* doc) {
  return nb::class_<T>(m, name, doc)
      .def("as_dict", &fields_of, nb::sig("def as_dict(self) -> dict[str, typing.Any]"))
      .def("__repr__", &repr_of)
      .def("__reduce__", &reduce_to_namespace);
}

/// The getter of a member that is a vector.
template <class T>
auto viewer(std::vector<double> T::* member) {
  return [member](const T& result) { return view(result.*member); };
}

/// A function of one number, over an array.
template <class Function>
Array<double> map_array(const Input<double>& values, const Function& function) {
  Buffer<double> out(values.size());
  without_gil([&] {
    for (std::size_t i = 0; i < out.size(); ++i) {
      if (i % 4096 == 4095) poll_interrupt();
      out[i] = function(values.data()[i]);
    }
  });
  return to_numpy(std::move(out));
}

void bind_closed_forms(nb::module_& m);
void bind_theory_counts(nb::module_& m);

}  // namespace randlang::python
