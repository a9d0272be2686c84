#pragma once

// What the bindings of calibrations and of classifications share.

#include "call.h"
#include "overtone/calibration.h"

namespace overtone::python {

CalibrationOptions to_options(const nb::dict& given);

template <class Model>
nb::object conform(const Model& model, nb::object settings, const nb::dict& arrays,
                   std::string axis_unit, std::string signal, bool resample) {
  const Inputs inputs = to_inputs(arrays);
  const Span axis = inputs.wavelengths();
  const Measurement given{{axis.begin(), axis.end()}, std::move(axis_unit), std::move(signal)};
  return to_python(Call(std::move(settings)).run([&](const Context& context) {
    return Value(model.conform(context, inputs.X(), given, resample));
  }));
}

}  // namespace overtone::python
