#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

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

/// Releases the GIL for the whole of a bound function that touches no Python object.
using ReleaseGil = nb::call_guard<nb::gil_scoped_release>;

template <class Work>
auto without_gil(const Work& work) {
  const nb::gil_scoped_release release;
  return work();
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
