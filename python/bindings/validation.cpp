#include "overtone/validation.h"
#include "bindings.h"
#include "call.h"
#include "workflow/monitoring.h"

namespace overtone::python {
namespace {

Indices fold_ids(const nb::dict& arrays, Index folds, std::uint64_t seed) {
  const Inputs inputs = to_inputs(arrays);
  return random_folds(inputs.X().rows, inputs.groups(), folds, seed);
}

nb::object score(nb::object settings, const nb::dict& arrays, const Array<bool, 2>& masks,
                 const Array<Index, 1>& folds, Index max_components) {
  const Inputs inputs = to_inputs(arrays);
  require(static_cast<Index>(masks.shape(1)) == inputs.X().cols, "masks has ", masks.shape(1),
          " columns, but X has ", inputs.X().cols, " channels");
  return to_python(Call(std::move(settings)).run([&](const Context& context) {
    return score_subsets(context, inputs, masks.data(), static_cast<Index>(masks.shape(0)),
                         FoldPlan::from_ids(span_of(folds)), max_components);
  }));
}

nb::object validate(nb::object settings, const nb::dict& arrays, const Array<Index, 1>& folds,
                    Index max_components, const nb::list& steps, bool scale) {
  const Inputs inputs = to_inputs(arrays);
  const Pipeline pipeline = to_pipeline(steps);
  CrossValidation result = Call(std::move(settings)).run([&](const Context& context) {
    return cross_validate(context, inputs, span_of(folds), max_components, pipeline, scale);
  });
  return nb::make_tuple(to_python(std::move(result.rmse)), to_python(std::move(result.predictions)),
                        result.best_components);
}

Record record_of(const PredictionStatistics& s) {
  return {{"n_samples", s.samples}, {"rmsep", s.rmsep}, {"sep", s.sep}, {"bias", s.bias},
          {"slope", s.slope},       {"r2", s.r2},       {"rpd", s.rpd}};
}

nb::object statistics(const Array<double, 1>& reference, const Array<double, 1>& predicted) {
  return to_python(record_of(prediction_statistics(span_of(reference), span_of(predicted))));
}

nb::object check_model(const Array<double, 1>& reference, const nb::dict& assessed,
                       const Array<Index, 1>& order, const Array<Index, 1>& groups, double rmse,
                       double samples, double level, double alpha) {
  const Record a = to_value(assessed).record();
  const auto numbers = [&](const char* name) { return a.at(name).as<Vector>(); };
  const Assessment found{numbers("value"),
                         numbers("lower"),
                         numbers("upper"),
                         a.at("in_domain").as<Indices>(),
                         numbers("t2"),
                         numbers("q"),
                         a.at("t2_limit").as<double>(),
                         a.at("q_limit").as<double>()};
  const auto [figures, checks, charts] = monitor(span_of(reference), found, span_of(order),
                                                 span_of(groups), {rmse, samples, level, alpha});
  List listed;
  for (const ModelCheck& c : checks)
    listed.emplace_back(List{c.name, c.value, c.expected, c.p_value, c.passed});
  return to_python(List{record_of(figures), listed,
                        Record{{"rows", charts.rows},
                               {"error", charts.error},
                               {"error_limit", charts.error_limit},
                               {"trend", charts.trend},
                               {"trend_limit", charts.trend_limit},
                               {"remoteness", charts.remoteness},
                               {"change", charts.change}}});
}

}  // namespace

void bind_validation(nb::module_& module) {
  module.def("random_folds", [](const nb::dict& arrays, Index folds, std::uint64_t seed) {
    return to_python(fold_ids(arrays, folds, seed));
  });
  module.def("score_subsets", &score);
  module.def("cross_validate", &validate);
  module.def("prediction_statistics", &statistics);
  module.def("monitor", &check_model);
}

}  // namespace overtone::python
