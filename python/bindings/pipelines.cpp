#include <nanobind/stl/string.h>

#include "bindings.h"
#include "call.h"
#include "core/axis.h"
#include "core/checks.h"
#include "engine/pending_fit.h"
#include "spectra.h"

namespace overtone::python {
namespace {

/// Returns what `fit_transform` does, with X still pending.
nb::object fit(nb::object settings, const Spectra& x, const nb::dict& others,
               const nb::list& steps) {
  PendingSpectra pending = x.pending;
  const Inputs inputs = to_inputs(others).set("X", pending.shape());
  auto pipeline = std::make_unique<Pipeline>(to_pipeline(steps));
  nb::object seen = to_python(Call(std::move(settings)).run([&](const Context& context) {
    // Whether X and y may lack values is for the steps to say.
    check_inputs(context, inputs, false, {"y"});
    Origins origins = originals(index_range(0, inputs.X().rows));
    OwnedInputs training = fit_pending(context, *pipeline, inputs, pending, origins);
    training.remove("X");
    const Names names = training.view().names();
    Indices parents;
    Indices copies;
    for (const Origin origin : origins) {
      parents.push_back(origin.row);
      copies.push_back(origin.copy ? 1 : 0);
    }
    Record out{{"steps", stored_steps(*pipeline)}, {"parents", parents}, {"is_copy", copies}};
    for (const std::string& name : names) out.set(name, training.take(name));
    return Value(std::move(out));
  }));
  const nb::capsule owner(pipeline.release(),
                          [](void* held) noexcept { delete static_cast<Pipeline*>(held); });
  seen["X"] = Spectra{std::move(pending), nb::make_tuple(x.steps, owner)};
  return seen;
}

}  // namespace

List stored_steps(const Pipeline& pipeline) {
  List steps;
  for (const auto& step : pipeline.steps()) steps.push_back(step->store());
  return steps;
}

void bind_pipelines(nb::module_& module) {
  module.def("parse_steps", [](const std::string& line) {
    return to_python(stored_steps(Pipeline::parse(line)));
  });
  module.def("line_of_selector",
             [](const std::string& line) { return Pipeline().add(parse_selector(line)).line(); });
  module.def("full_name", [](const std::string& word) { return method_called(word).name; });
  module.def("line_of_steps", [](const nb::list& steps) { return to_pipeline(steps).line(); });
  module.def("fit_steps", &fit);
  module.def("axis_difference", [](const Array<double, 1>& stored, const Array<double, 1>& given) {
    return to_python(axis_difference(span_of(stored), span_of(given)));
  });
}

}  // namespace overtone::python
