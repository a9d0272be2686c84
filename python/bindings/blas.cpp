// BLAS on strided arrays.

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "call.h"
#include "engine/blas_request.h"
#include "offload/plugins.h"

namespace overtone::python {
namespace {

/// An array, and what keeps its memory alive.
struct Operand {
  blas::Array array;
  std::shared_ptr<void> owner;
};

/// Offset and strides are in elements.
Operand operand_in(const DeviceArray& base, Index offset, const Indices& shape,
                   const Indices& strides, bool writable) {
  const bool matrix = shape.size() == 2;
  return {{static_cast<std::byte*>(base.data.get()) + offset * element_bytes(base.type), base.type,
           base.device, shape.at(0), matrix ? shape[1] : 1, strides.at(0),
           matrix ? strides.at(1) : 1, writable},
          base.data};
}

Operand operand_within(const DeviceArray& base, Index offset, const Indices& shape,
                       const Indices& strides, bool writable) {
  Operand own = operand_in(base, offset, shape, strides, writable);
  Index lowest = offset;
  for (std::size_t k = 0; k < shape.size(); ++k)
    lowest += std::min<Index>((shape[k] - 1) * strides[k], 0);
  require(overtone::span_of(own.array) == 0 ||
              (lowest >= 0 && lowest + overtone::span_of(own.array) <= base.size()),
          "the view does not lie within its array");
  return own;
}

Operand shared_operand(const nb::ndarray<nb::ro>& array, bool writable) {
  return operand_in(share_first_element(array), 0,
                    {array.shape_ptr(), array.shape_ptr() + array.ndim()},
                    {array.stride_ptr(), array.stride_ptr() + array.ndim()}, writable);
}

/// The options are numbered as their enumerations are.
BlasRequest make_request(std::string_view routine, const Operand* a, const Operand* b,
                         const Operand* c, const std::vector<Operand>& out, double alpha,
                         double beta, const std::array<int, 5>& options,
                         const std::array<double, 5>& param) {
  BlasRequest request{.routine = blas_routine(routine),
                      .alpha = alpha,
                      .beta = beta,
                      .uplo = static_cast<blas::Uplo>(options[0]),
                      .trans_a = static_cast<blas::Trans>(options[1]),
                      .trans_b = static_cast<blas::Trans>(options[2]),
                      .diag = static_cast<blas::Diag>(options[3]),
                      .side = static_cast<blas::Side>(options[4]),
                      .param = param,
                      .in_place = false};
  if (a != nullptr) request.a = a->array;
  if (b != nullptr) request.b = b->array;
  if (c != nullptr) request.c = c->array;
  for (const Operand& own : out) request.out.push_back(own.array);
  return request;
}

nb::tuple run_request(const BlasRequest& request, nb::object settings) {
  BlasOutcome outcome = Call(std::move(settings)).run([&](const Context& context) {
    return run_blas(context, request);
  });
  return nb::make_tuple(outcome.number, std::move(outcome.made));
}

double time_request(BlasRequest request, nb::object settings, BlasKernel kernel, Index repeats) {
  request.kernel = kernel;
  return Call(std::move(settings)).run([&](const Context& context) {
    return time_blas(context, request, repeats);
  });
}

}  // namespace

void bind_blas(nb::module_& module) {
  nb::class_<Operand>(module, "BlasOperand")
      .def_static("share", &shared_operand)
      .def_static("view", &operand_within);
  nb::enum_<BlasKernel>(module, "BlasKernel")
      .value("fastest", BlasKernel::kFastest)
      .value("own", BlasKernel::kOwn)
      .value("vendor", BlasKernel::kVendor)
      .value("driver", BlasKernel::kDriver);
  nb::class_<BlasRequest>(module, "BlasRequest")
      .def("run", &run_request)
      .def("time", &time_request);
  module.def("blas_request", &make_request, nb::arg(), nb::arg().none(), nb::arg().none(),
             nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg());
  module.def("blas_arrays",
             [](std::string_view routine) { return signature_of(blas_routine(routine)).arrays; });
  module.def(
      "wait_for_cuda", [] { required_gpu(Device::kCuda).wait_for_all(); },
      nb::call_guard<WithoutGil>());
  module.def("gpu_bytes", [](std::string_view name) {
    const Device gpu = parse_device(name);
    return nb::make_tuple(
        std::min(usable_gpu_bytes(gpu), 4 * required_gpu(gpu).largest_array_bytes()),
        open_gpu(gpu).cache_bytes);
  });
  module.def(
      "automatic_gpu", [] { return device_name(automatic_gpu()); }, nb::call_guard<WithoutGil>());
  module.def("has_whole_float64",
             [](std::string_view name) { return open_gpu(parse_device(name)).whole_float64; });
}

}  // namespace overtone::python
