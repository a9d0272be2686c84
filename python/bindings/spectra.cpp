// Spectra on their way from one step to the next.

#include "spectra.h"

#include <nanobind/stl/pair.h>

#include "bindings.h"
#include "call.h"

namespace overtone::python {
namespace {

Spectra spectra_in(const DeviceArray& array) {
  require(array.type == ElementType::kFloat64 && array.shape.size() == 2 &&
              array.device != Device::kWebGpu,
          "spectra must be a table of float64, on the host or on CUDA");
  return {PendingSpectra(std::make_shared<HeldSpectra>(array)), nb::none()};
}

Spectra after_steps(const Spectra& spectra, nb::object settings, const nb::list& steps) {
  std::vector<const Step*> chain;
  for (const nb::handle step : steps) chain.push_back(nb::cast<const Step*>(step));
  PendingSpectra pending = Call(std::move(settings)).run([&](const Context& context) {
    PendingSpectra own = spectra.pending;
    for (const Step* step : chain) own.add(context, *step);
    return own;
  });
  return {std::move(pending), nb::make_tuple(spectra.steps, steps)};
}

nb::object take_spectra(Spectra& spectra, nb::object settings) {
  PendingSpectra pending =
      std::exchange(spectra.pending, PendingSpectra(std::make_shared<HeldSpectra>(MatrixView())));
  return to_python(Call(std::move(settings)).run([&](const Context& context) {
    return Value(std::move(pending).take(context));
  }));
}

DeviceArray spectra_on_gpu(const Spectra& spectra, nb::object settings) {
  return Call(std::move(settings)).run([&](const Context& context) {
    return spectra.pending.to_gpu(context);
  });
}

}  // namespace

GivenInputs::GivenInputs(const nb::dict& arrays) {
  if (!nb::isinstance<Spectra>(arrays["X"])) {
    inputs_ = to_inputs(arrays);
    return;
  }
  spectra_ = nb::cast<const Spectra*>(arrays["X"]);
  nb::dict others;
  others.update(arrays);
  nb::del(others["X"]);
  inputs_ = to_inputs(others);
}

Inputs GivenInputs::taken_by(const Context& context, const Step& step,
                             std::string_view operation) const {
  if (spectra_ == nullptr) return inputs_;
  return spectra_->pending.offered_to(context, step, operation, inputs_);
}

void bind_spectra(nb::module_& module) {
  nb::class_<Spectra>(module, "Spectra")
      .def_static("of", &spectra_in)
      .def_prop_ro("shape",
                   [](const Spectra& spectra) {
                     return std::pair(spectra.pending.shape().rows, spectra.pending.shape().cols);
                   })
      .def("copy", [](const Spectra& spectra) { return spectra; })
      .def("after", &after_steps)
      .def("take", &take_spectra, "The result, which leaves this empty.")
      .def("to_gpu", &spectra_on_gpu);
}

}  // namespace overtone::python
