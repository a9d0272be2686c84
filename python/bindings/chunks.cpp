// The parts of work that is done a chunk at a time. What travels between machines is a dict.

#include <nanobind/stl/unique_ptr.h>

#include "bindings.h"
#include "call.h"
#include "core/checks.h"
#include "workflow/chunked_search.h"
#include "workflow/condensed_validation.h"
#include "workflow/records.h"

namespace overtone::python {
namespace {

nb::object prints_of(nb::object settings, const Array<double, 2>& x) {
  return to_python(Call(std::move(settings)).run([&](const Context& context) {
    check_finite(context, view_of(x), "X");
    return fingerprints(context, view_of(x));
  }));
}

/// Fitted to the first spectrum, which is all that such steps need.
nb::object fixed_steps(nb::object settings, const nb::list& steps, const nb::dict& arrays) {
  Pipeline pipeline = to_pipeline(steps);
  const Inputs inputs = to_inputs(arrays);
  check_fixed(pipeline);
  return to_python(Call(std::move(settings)).run([&](const Context& context) {
    check_inputs(context, inputs, true);
    pipeline.fit_transform(context, {inputs, Indices{0}});
    return stored_steps(pipeline);
  }));
}

/// The channels after the steps are those from `first` up to `last`, or all if that is zero.
void add_chunk(FoldMoments& moments, nb::object settings, const nb::dict& arrays,
               const Array<Index, 1>& fold_ids, const nb::list& steps, Index first, Index last) {
  const Inputs inputs = to_inputs(arrays);
  const Pipeline pipeline = to_pipeline(steps);
  Call(std::move(settings)).run([&](const Context& context) {
    check_finite(context, inputs.X(), "X");
    const Matrix prepared =
        pipeline.size() > 0 ? pipeline.transform(context, inputs.X()) : Matrix();
    check_finite(context, prepared, "X, after the steps,");
    const MatrixView x = pipeline.size() > 0 ? prepared.view() : inputs.X();
    moments.add(context, last > 0 ? x.column_range(first, last - first) : x, inputs.y(),
                span_of(fold_ids));
    return true;
  });
}

FoldMoments to_moments(nb::handle stored) { return FoldMoments::restore(to_value(stored)); }

nb::object merge_moments(nb::object settings, const nb::dict& first, const nb::dict& second) {
  FoldMoments sum = to_moments(first);
  const FoldMoments more = to_moments(second);
  return to_python(Call(std::move(settings)).run([&](const Context& context) {
    sum.merge(context, more);
    return sum.store();
  }));
}

nb::object condense(const nb::dict& stored) {
  Condensed rows = to_moments(stored).condensed();
  return nb::make_tuple(to_python(std::move(rows.x)), to_python(std::move(rows.y)),
                        to_python(rows.weights), to_python(std::move(rows.fold_ids)));
}

/// `whole` has the responses of all the samples, as X, and their groups.
nb::object validate_condensed(nb::object settings, const nb::dict& arrays,
                              const Array<Index, 1>& fold_ids, Index max_components, bool scale,
                              const nb::dict& whole) {
  const Inputs inputs = to_inputs(arrays);
  const Inputs samples = to_inputs(whole);
  CrossValidation result = Call(std::move(settings)).run([&](const Context& context) {
    return cross_validate_condensed(context, inputs, span_of(fold_ids), max_components, scale,
                                    Units(samples).independent_count(column_of(samples.X(), 0)));
  });
  return nb::make_tuple(to_python(std::move(result.rmse)), result.best_components);
}

std::unique_ptr<ChunkedSearch> plan_search(nb::object settings, const nb::dict& arrays,
                                           const Array<Index, 1>& prints, const nb::dict& given) {
  const Inputs inputs = to_inputs(arrays);
  const CalibrationOptions options = calibration_options(to_value(given).record());
  return Call(std::move(settings)).run([&](const Context& context) {
    return std::make_unique<ChunkedSearch>(context, inputs, span_of(prints), options);
  });
}

nb::object starts_of(const ChunkedSearch& search) {
  List out;
  for (const Pipeline* start : search.starts()) out.emplace_back(stored_steps(*start));
  return to_python(std::move(out));
}

nb::object fit_search(ChunkedSearch& search, nb::object settings, const nb::list& stored) {
  std::vector<FoldMoments> moments;
  for (const nb::handle own : stored) moments.push_back(to_moments(own));
  return to_python(Call(std::move(settings)).run([&](const Context& context) {
    return search.fit(context, moments);
  }));
}

nb::object best_of(const ChunkedSearch& search) {
  const Recipe& best = search.best();
  return nb::make_tuple(to_python(stored_steps(best.preparation->steps())), best.region.first,
                        best.region.last);
}

nb::object finish_search(const ChunkedSearch& search, nb::object settings,
                         const Array<double, 2>& held, const nb::dict& stored) {
  const FoldMoments blocked = to_moments(stored);
  return to_python(Call(std::move(settings)).run([&](const Context& context) {
    return search.finish(context, view_of(held), blocked).store();
  }));
}

nb::object hold_chunk_out(nb::object settings, const nb::list& stored, const Array<double, 2>& x,
                          const Array<Index, 1>& fold_ids) {
  const Value models = to_value(stored);
  return to_python(Call(std::move(settings)).run([&](const Context& context) {
    return hold_out(context, models, view_of(x), span_of(fold_ids));
  }));
}

}  // namespace

void bind_chunks(nb::module_& module) {
  module.def("fingerprints", &prints_of);
  module.def("fixed_steps", &fixed_steps);
  module.def("merge_moments", &merge_moments);
  module.def("condense", &condense);
  module.def("cross_validate_condensed", &validate_condensed);
  module.def("hold_out", &hold_chunk_out);
  nb::class_<FoldMoments>(module, "FoldMoments")
      .def(nb::init<Index, Index>())
      .def("add", &add_chunk)
      .def("store", [](const FoldMoments& moments) { return to_python(moments.store()); });
  nb::class_<ChunkedSearch>(module, "ChunkedSearch")
      .def_static("plan", &plan_search)
      .def("fold_ids", [](const ChunkedSearch& search) { return to_python(search.fold_ids()); })
      .def("blocked_ids",
           [](const ChunkedSearch& search) { return to_python(search.blocked_ids()); })
      .def("starts", &starts_of)
      .def("fit", &fit_search)
      .def("best", &best_of)
      .def("finish", &finish_search);
}

}  // namespace overtone::python
