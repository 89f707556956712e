#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <unistd.h>

#include <exception>
#include <initializer_list>
#include <memory>
#include <span>

#include "randlang/numeric/error.hpp"
#include "randlang/numeric/memory.hpp"

namespace randlang::python {

namespace nb = nanobind;
using namespace nb::literals;

/// An argument: a contiguous array of any shape. Other dtypes and strides arrive as a converted copy.
template <class T>
using Input = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;

/// A result.
template <class T>
using Array = nb::ndarray<nb::numpy, T>;

[[noreturn]] inline void await_exit() {
  for (;;) pause();
}

/// For work that takes the GIL or runs Python code. Once Python is exiting, it ends a daemon thread that does
/// so by unwinding its stack, and C++ frames then abort the process. Such a thread sleeps here instead.
/// The work should own no Python object, which the unwinding would drop without the GIL.
template <class Work>
decltype(auto) in_python(const Work& work) {
  try {
    return work();
  } catch (...) {
    if (std::current_exception()) throw;
    await_exit();
  }
}

/// Use this and with_gil, and not nanobind's guards, which abort at exit.
class GilReleased {
 public:
  GilReleased() = default;
  GilReleased(const GilReleased&) = delete;
  ~GilReleased() {
    in_python([&] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

/// Releases the GIL for the whole of a bound function that touches no Python object.
using ReleaseGil = nb::call_guard<GilReleased>;

template <class Work>
auto without_gil(const Work& work) {
  const GilReleased released;
  return work();
}

/// Calls back into Python, from any thread.
template <class Work>
auto with_gil(const Work& work) {
  if (!Py_IsInitialized() && !PyGILState_GetThisThreadState()) await_exit();
  struct Held {
    PyGILState_STATE state = in_python(PyGILState_Ensure);
    ~Held() { PyGILState_Release(state); }
  };
  const Held held;
  return in_python(work);
}

/// Visits the items of an iterable, which may run Python code for each.
template <class Visit>
void each_item(nb::handle items, const Visit& visit) {
  const nb::object iterator = nb::iter(items);
  while (PyObject* item = in_python([&] { return PyIter_Next(iterator.ptr()); })) visit(nb::steal(item));
  if (PyErr_Occurred()) throw nb::python_error();
}

/// A Python function of (done, total) as a Progress. The function must outlive it.
inline auto as_progress(nb::handle function) {
  return [function](double done, double total) { with_gil([&] { function(done, total); }); };
}

template <class T>
std::span<const T> as_span(const Input<T>& array) {
  return {array.data(), array.size()};
}

/// Hands a vector to NumPy without a copy; flat unless a shape is given.
template <class T, class Allocator>
Array<T> to_numpy(std::vector<T, Allocator> values, std::initializer_list<std::size_t> shape = {}) {
  using Vector = std::vector<T, Allocator>;
  auto held = std::make_unique<Vector>(std::move(values));
  const nb::capsule owner(held.get(), [](void* vector) noexcept { delete static_cast<Vector*>(vector); });
  Vector& vector = *held.release();
  if (shape.size() == 0) return Array<T>(vector.data(), {vector.size()}, owner);
  return Array<T>(vector.data(), shape, owner);
}

/// A read-only view of a member, for def_prop_ro, which keeps the object alive as long as the array.
template <class T, class Allocator>
Array<const T> view(const std::vector<T, Allocator>& values) {
  return Array<const T>(values.data(), {values.size()});
}

}  // namespace randlang::python
