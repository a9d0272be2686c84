#include "backend/cpu/pls_forms.h"

#include "core/parallel.h"

namespace overtone::cpu {

Index Run::grain(Index count) const {
  return std::clamp<Index>(count / (Index{16} * context.thread_count()), 1, 32);
}

double* reserve(Storage& buffer, Index count) {
  if (std::ssize(buffer) < count) buffer = Storage(count + count / 8);
  return buffer.data();
}

void ActiveFit::begin(const Run& run, Form form, FitRef fit) {
  fit_ = fit;
  moments_ = run.moments[fit.split];
  task_ = make_task(run.results.list().job(fit).variant, run.simd.lanes);
  layout_ = make_layout(run.problem, form, run.results.outputs(), task_.length, task_.view_length);
  double* centres = reserve(centres_, Index{2} * task_.length);
  for (int j = 0; j < task_.length; ++j) {
    centres[j] = j < task_.width ? run.problem.origin[task_.columns[j]] : 0;
    centres[task_.length + j] = j < task_.width ? moments_.offset()[task_.columns[j]] : 0;
  }
  run.simd.begin_fit(layout_, task_, reserve(memory_, layout_.size), status_, moments_);
}

void ActiveFit::advance(const Run& run, double score_squares) {
  run.simd.advance_fit(layout_, task_, memory_.data(), status_, score_squares);
}

void ActiveFit::finish(const Run& run) {
  run.results.finish(fit_, status_.components, status_.lost);
  if (status_.lost) return;
  if (run.results.tests() && run.problem.plan.part_count(fit_.split) > 0) {
    if (run.panels != nullptr) test_in_panels(run);
    for (Index r = 0; run.panels == nullptr && r < run.problem.responses; ++r)
      test_in_place(run, r);
  }
  if (run.results.outputs().models) {
    run.results.model(fit_) = export_fit(run.problem, run.results.list().job(fit_).variant,
                                         moments_, layout_, memory_.data(), status_.components);
  }
}

void ActiveFit::test_in_panels(const Run& run) {
  const double* rotations = memory_.data() + layout_.rotations;
  double* means = reserve(mean_scores_, status_.components + 8);
  run.simd.dots(task_.length, status_.components, rotations, layout_.stride, offset(), means);
  for (Index r = 0; r < run.problem.responses; ++r) {
    run.panels->test({.columns = task_.columns,
                      .width = task_.width,
                      .components = status_.components,
                      .rotations = rotations,
                      .component_stride = layout_.stride,
                      .column_stride = 1,
                      .mean_scores = means,
                      .y_loadings = memory_.data() + layout_.y_loadings + r,
                      .y_loading_stride = layout_.responses,
                      .y_mean = moments_.y_mean()[task_.first_response + r]},
                     fit_, r, run.results, scratch_);
  }
}

void ActiveFit::test_in_place(const Run& run, Index response) {
  const PlsProblem& problem = run.problem;
  const Index curve = problem.curve_length();
  double* paths = reserve(scratch_, (task_.width + 1) * round_up(curve, run.simd.lanes));
  run.simd.coefficient_paths(layout_, task_, memory_.data(), status_.components,
                             static_cast<int>(response), moments_, paths);
  double* predictions = run.results.predictions(fit_);
  for (Index part = 0; part < problem.plan.part_count(fit_.split); ++part) {
    const Indices& rows = problem.plan.part_rows(fit_.split, part);
    run.simd.test_rows(
        task_, paths, static_cast<int>(curve),
        {.x = problem.x.data,
         .x_stride = problem.x.stride,
         .y = problem.y.data + task_.first_response + response,
         .y_stride = problem.y.stride,
         .sample_weight = problem.sample_weight.empty() ? nullptr : problem.sample_weight.data(),
         .rows = rows.data(),
         .count = std::ssize(rows),
         .errors = run.results.errors(fit_, part) + response * curve,
         .predictions = predictions != nullptr ? predictions + response * curve : nullptr,
         .prediction_stride = problem.errors_per_part()});
    if (predictions != nullptr) predictions += std::ssize(rows) * problem.errors_per_part();
  }
}

void PackedRows::pack(const Run& run, const ActiveFit& fit, std::span<const Index> rows) {
  double* out = reserve(values_, std::ssize(rows) * fit.task().length);
  rows_.clear();
  weights_.assign(rows.size(), 0.0);
  for (const Index row : rows) {
    run.simd.pack_row(fit.task(), run.problem.x[row], fit.origin(), out);
    rows_.push_back(out);
    out += fit.task().length;
  }
}

}  // namespace overtone::cpu
