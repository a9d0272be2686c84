#pragma once

// Between Python objects and the library's values and inputs.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include "overtone/device_array.h"
#include "overtone/pipeline.h"

namespace overtone::python {

namespace nb = nanobind;

template <class T, int kDimensions>
using Array = nb::ndarray<const T, nb::ndim<kDimensions>, nb::c_contig, nb::device::cpu>;

/// Arrays are handed over without a copy.
nb::object to_python(Value value);
/// Takes None, bool, int, float, str, lists, dicts, and contiguous float64 or int64 arrays.
Value to_value(nb::handle object);

inline MatrixView view_of(const Array<double, 2>& array) {
  return {array.data(), static_cast<Index>(array.shape(0)), static_cast<Index>(array.shape(1))};
}
template <class T>
std::span<const T> span_of(const Array<T, 1>& array) {
  return {array.data(), array.size()};
}

/// Refuses a type that overtone lacks.
ElementType element_type_of(nb::dlpack::dtype dtype);
/// It has no shape, and keeps the array alive.
DeviceArray share_first_element(const nb::ndarray<nb::ro>& array);

/// From a dict of two-dimensional arrays, which must outlive the result. It may also hold `classes`
/// and `draw`.
Inputs to_inputs(const nb::dict& arrays);
/// From a list of stored steps.
Pipeline to_pipeline(const nb::list& steps);

}  // namespace overtone::python
