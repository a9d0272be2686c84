#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>

#include "bindings.h"
#include "call.h"
#include "core/checks.h"
#include "spectra.h"

namespace overtone::python {
namespace {

template <class Entry, class Describe>
List each(const std::vector<Entry>& entries, Describe describe) {
  List out;
  for (const Entry& entry : entries) {
    Record record = describe(entry);
    record.set("name", entry.name);
    record.set("help", entry.help);
    out.emplace_back(std::move(record));
  }
  return out;
}

Record describe(const MethodInfo& info) {
  const auto parameter = [](const ParameterInfo& p) {
    return Record{{"type", p.type}, {"default", p.initial}, {"range", p.range()}};
  };
  const auto state = [](const StateInfo& s) {
    return Record{{"type", s.type}, {"shape", s.shape}};
  };
  const auto input = [](const InputInfo& i) { return Record{{"required", i.required}}; };
  const auto operation = [](const OperationInfo& o) {
    return Record{{"shape", o.shape}, {"inputs", o.inputs}};
  };
  return {{"name", info.name},
          {"class_name", info.class_name},
          {"family", info.family},
          {"kind", std::string(kind_name(info.kind))},
          {"summary", info.summary},
          {"citation", info.citation},
          {"learns", info.learns},
          {"learns_more", info.learn_more != nullptr},
          {"several_responses", info.several_responses},
          {"two_classes_only", info.two_classes_only},
          {"applies_on_device", info.applies_on_device},
          {"takes_pending", info.takes_pending},
          {"may_be_missing", info.may_be_missing},
          {"parameters", each(info.parameters, parameter)},
          {"state", each(info.state, state)},
          {"inputs", each(info.inputs, input)},
          {"operations", each(info.operations, operation)},
          {"example", info.example},
          {"narrow_example", info.narrow_example}};
}

Value state_entry(const Step& step, const std::string& name) {
  for (const StateInfo& field : step.info().state) {
    if (field.name == name) return field.get(step);
  }
  refuse(step.info().name, " has no state '", name, "'");
}

}  // namespace

void bind_methods(nb::module_& module) {
  module.def("methods", [] { return to_python(methods()); });
  module.def("method_info",
             [](const std::string& name) { return to_python(describe(method_info(name))); });

  nb::class_<Step>(module, "Step")
      .def_static("create",
                  [](const std::string& name, const nb::dict& parameters) {
                    return create(name, to_value(parameters).record());
                  })
      .def_static("restore", [](const nb::dict& stored) { return restore_step(to_value(stored)); })
      .def("store", [](const Step& step) { return to_python(step.store()); })
      .def("state", [](const Step& step,
                       const std::string& name) { return to_python(state_entry(step, name)); })
      .def_prop_ro("n_features", &Step::n_features)
      .def("fit",
           [](Step& step, nb::object settings, const nb::dict& arrays) {
             const GivenInputs inputs(arrays);
             Call(std::move(settings)).run([&](const Context& context) {
               step.fit(context, inputs.taken_by(context, step, "fit"));
               return true;
             });
           })
      .def("fit_after",
           [](Step& step, const Step& earlier, nb::object settings, const nb::dict& arrays) {
             const Inputs inputs = to_inputs(arrays);
             Call(std::move(settings)).run([&](const Context& context) {
               step.fit_after(earlier, context, inputs);
               return true;
             });
           })
      .def("fit_and_apply",
           [](Step& step, const std::string& operation, nb::object settings,
              const nb::dict& arrays) {
             const Inputs inputs = to_inputs(arrays);
             return to_python(Call(std::move(settings)).run([&](const Context& context) {
               return operation == "mask" ? Value(fit_mask(context, step, inputs))
                                          : step.fit_and_apply(operation, context, inputs);
             }));
           })
      .def("check_spectra",
           [](const Step& step, const Array<double, 2>& x) {
             require(view_of(x).cols == step.n_features(), "X has ", x.shape(1), " features, but ",
                     step.info().class_name, " is expecting ", step.n_features(),
                     " features as input");
             check_inputs({}, Inputs(view_of(x)), true);
           })
      .def("fold",
           [](const Step& step, const Array<double, 1>& coefficients, double intercept) {
             const Span given = span_of(coefficients);
             const auto model = fold(step, {{given.begin(), given.end()}, intercept});
             return to_python(model ? List{model->coefficients, model->intercept} : Value());
           })
      .def("apply", [](const Step& step, const std::string& operation, nb::object settings,
                       const nb::dict& arrays) {
        const GivenInputs inputs(arrays);
        return to_python(Call(std::move(settings)).run([&](const Context& context) {
          return step.apply(operation, context, inputs.taken_by(context, step, operation));
        }));
      });
}

}  // namespace overtone::python
