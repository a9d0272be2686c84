// Arrays on any device, and band math.

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "call.h"
#include "core/element_types.h"
#include "offload/residency.h"
#include "overtone/band_math.h"

namespace overtone::python {
namespace {

nb::dlpack::dtype dtype_of(ElementType type) {
  nb::dlpack::dtype found = nb::dtype<bool>();
  if (type == ElementType::kComplex64)
    return {static_cast<std::uint8_t>(nb::dlpack::dtype_code::Complex), 64, 1};
  if (type != ElementType::kBool) with_element(type, [&]<class T>(T) { found = nb::dtype<T>(); });
  return found;
}

DeviceArray shared_array(const nb::ndarray<nb::ro>& array) {
  DeviceArray own = share_first_element(array);
  own.shape = {array.shape_ptr(), array.shape_ptr() + array.ndim()};
  Index stride = 1;
  for (std::size_t axis = array.ndim(); axis-- > 0; stride *= own.shape[axis]) {
    require(own.shape[axis] == 1 || array.stride(axis) == stride || array.size() == 0,
            "the array must be contiguous, in row-major order");
  }
  require(reinterpret_cast<std::uintptr_t>(array.data()) % array.itemsize() == 0,
          "the array must be aligned");
  return own;
}

template <class Framework>
nb::object exported(const DeviceArray& array) {
  require(array.device != Device::kWebGpu,
          "no other library can share an array on 'webgpu'; use to_numpy()");
  const nb::capsule owner(new DeviceArray(array), [](void* held) noexcept {
    const std::unique_ptr<DeviceArray> own(static_cast<DeviceArray*>(held));
    try {
      wait_for_device(*own);
    } catch (const DeviceError&) {
      // A device that has failed runs nothing that could still read the memory.
    }
  });
  const std::vector<std::size_t> shape(array.shape.begin(), array.shape.end());
  const int device =
      array.device == Device::kCpu ? nb::device::cpu::value : nb::device::cuda::value;
  return nb::ndarray<Framework>(array.data.get(), shape.size(), shape.data(), owner, nullptr,
                                dtype_of(array.type), device)
      .cast();
}

template <DeviceArray (*move)(const Context&, const DeviceArray&)>
DeviceArray moved(const DeviceArray& array, nb::object settings) {
  return Call(std::move(settings)).run([&](const Context& context) {
    return move(context, array);
  });
}

/// Of the type of `like`, on the settings' device.
DeviceArray unset_array(nb::object settings, const nb::ndarray<nb::ro>& like, Index count) {
  const ElementType type = element_type_of(like.dtype());
  return Call(std::move(settings)).run([&](const Context& context) {
    return allocate_array(context, context.device, type, {count});
  });
}

std::vector<BandOperand> to_operands(const nb::dict& given) {
  std::vector<BandOperand> operands;
  operands.reserve(given.size());
  for (const auto& [name, value] : given) {
    BandOperand& own = operands.emplace_back(BandOperand{nb::cast<std::string>(name)});
    if (nb::isinstance<nb::int_>(value)) {
      own.value = nb::cast<Index>(value);
    } else if (nb::isinstance<nb::float_>(value)) {
      own.value = nb::cast<double>(value);
    } else {
      own.value = nb::cast<DeviceArray>(value);
    }
  }
  return operands;
}

nb::list run_band_math(nb::object settings, std::string_view expression, const nb::dict& given) {
  const std::vector<BandOperand> operands = to_operands(given);
  nb::list results;
  for (BandOutput& output : Call(std::move(settings)).run([&](const Context& context) {
         return band_math(context, expression, operands);
       })) {
    results.append(nb::make_tuple(output.name, output.reduction, std::move(output.values)));
  }
  return results;
}

}  // namespace

ElementType element_type_of(nb::dlpack::dtype dtype) {
  for (int code = 0; code <= static_cast<int>(ElementType::kComplex64); ++code) {
    if (dtype_of(static_cast<ElementType>(code)) == dtype) return static_cast<ElementType>(code);
  }
  refuse("the elements must be booleans, integers of 8 to 64 bits, float32, float64 or complex64");
}

DeviceArray share_first_element(const nb::ndarray<nb::ro>& array) {
  const bool on_gpu = array.device_type() == nb::device::cuda::value;
  require(on_gpu ? array.device_id() == 0 : array.device_type() == nb::device::cpu::value,
          "the array must be on the host or on the first CUDA device");
  // The last owner may let go within a call, and so without the GIL.
  const auto release = [owner = new nb::ndarray<nb::ro>(array)](void* /*data*/) {
    const WithGil gil;
    delete owner;
  };
  std::shared_ptr<void> data(const_cast<void*>(array.data()), release);
  return {.type = element_type_of(array.dtype()),
          .device = on_gpu ? Device::kCuda : Device::kCpu,
          .data = std::move(data)};
}

void bind_arrays(nb::module_& module) {
  nb::class_<DeviceArray>(module, "DeviceArray")
      .def_static("share", &shared_array)
      .def_static("allocate", &unset_array)
      .def("flattened",
           [](DeviceArray array) {
             array.shape = {array.size()};
             return array;
           })
      .def_ro("shape", &DeviceArray::shape)
      .def_prop_ro("dtype", [](const DeviceArray& array) { return element_name(array.type); })
      .def_prop_ro("device", [](const DeviceArray& array) { return device_name(array.device); })
      .def("as_numpy", &exported<nb::numpy>)
      .def("as_dlpack", &exported<nb::array_api>)
      .def("to_device", &moved<to_device>)
      .def("to_host", &moved<to_host>)
      .def("mirror", &moved<mirror_on_host>)
      .def("wait", &wait_for_device, nb::call_guard<WithoutGil>());
  module.def("suits_a_twin", &suits_a_twin);
  module.def("band_math", &run_band_math);
  module.def("band_operations", [](std::string_view expression, const nb::dict& given) {
    return band_operations(expression, to_operands(given));
  });
}

}  // namespace overtone::python
