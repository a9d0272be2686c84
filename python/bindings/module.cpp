#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>

#include "bindings.h"
#include "call.h"
#include "offload/placement.h"
#include "overtone/overtone.h"

namespace overtone::python {
namespace {

nb::object list_devices() {
  List out;
  for (const DeviceInfo& device : devices()) {
    out.emplace_back(Record{{"name", device.name},
                            {"available", device.available},
                            {"description", device.description}});
  }
  return to_python(std::move(out));
}

nb::object to_dict(const CostModel& model) {
  Record constants;
  for (const auto& [name, value] : model.constants) constants.set(name, value);
  return to_python(Record{
      {"measured", model.measured}, {"cache", model.cache.string()}, {"constants", constants}});
}

/// For the benchmark.
double decision_seconds(double operations) {
  constexpr int kCount = 100000;
  const Work work{"product", operations, 1.5 * operations, 1e6, 1e6, 1e6};
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < kCount; ++i) place({}, work);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / kCount;
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const FileError& error) {
    // Given a code, OSError makes one of its subclasses, such as FileNotFoundError.
    PyErr_SetString(nb::handle(PyExc_OSError)(error.code(), "").type().ptr(), error.what());
  }
}

void bind(nb::module_& module) {
  // Objects that are alive at exit are no leak.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  const nb::exception<DeviceError> device_error(module, "DeviceError", PyExc_RuntimeError);

  module.attr("version") = version();
  module.def("devices", &list_devices);
  module.def("cost_model",
             [](const std::string& gpu) { return to_dict(cost_model(parse_device(gpu))); });
  module.def("measure_devices", [](nb::object settings) {
    return to_dict(Call(std::move(settings)).run(measure_devices));
  });
  module.def("decision_seconds", &decision_seconds);
  module.def("write_model", [](const std::filesystem::path& path, const std::string& kind,
                               const nb::dict& content) {
    write_model(path, model_root(kind, to_value(content)));
  });
  module.def("read_model",
             [](const std::filesystem::path& path) { return to_python(read_model(path)); });
  module.def("default_threads", &default_threads);
  module.def("set_default_threads", &set_default_threads);
  bind_arrays(module);
  bind_blas(module);
  bind_methods(module);
  bind_spectra(module);
  bind_pipelines(module);
  bind_validation(module);
  bind_searches(module);
  bind_chunks(module);
  bind_cubes(module);
  bind_tables(module);
}

}  // namespace
}  // namespace overtone::python

NB_MODULE(_core, module) { overtone::python::bind(module); }
