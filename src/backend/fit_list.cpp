#include "backend/fit_list.h"

#include <algorithm>
#include <numeric>

#include "core/parallel.h"

namespace overtone {

FitList::FitList(const PlsProblem& problem, Jobs jobs)
    : jobs_(jobs), split_parts_{0}, split_rows_{0}, job_parts_{0} {
  const FoldPlan& plan = problem.plan;
  for (Index s = 0; s < plan.size(); ++s) {
    split_parts_.push_back(split_parts_.back() + plan.part_count(s));
    split_rows_.push_back(split_rows_.back() + plan.test_count(s));
  }
  Indices next(plan.size() + 1, 0);
  for (const Job* job : jobs) {
    const Variant& variant = job->variant;
    for (Index s = variant.first_split; s < variant.last_split; ++s) ++next[s + 1];
    job_parts_.push_back(job_parts_.back() + split_parts_[variant.last_split] -
                         split_parts_[variant.first_split]);
  }
  std::partial_sum(next.begin(), next.end(), next.begin());
  fits_.resize(next.back());
  for (int j = 0; j < std::ssize(jobs); ++j) {
    for (Index s = jobs[j]->variant.first_split; s < jobs[j]->variant.last_split; ++s) {
      fits_[next[s]++] = {j, static_cast<int>(s)};
    }
  }
}

Index FitList::first_part(FitRef fit) const {
  return job_parts_[fit.job] + split_parts_[fit.split] - split_parts_[job(fit).variant.first_split];
}

Index FitList::first_prediction(FitRef fit) const {
  return split_rows_[fit.split] - split_rows_[job(fit).variant.first_split];
}

FitResults::FitResults(const PlsProblem& problem, Outputs outputs, Jobs jobs)
    : problem_(problem),
      outputs_(outputs),
      jobs_(jobs),
      list_(problem, jobs),
      errors_(tests() ? list_.part_total() * problem.errors_per_part() : 0) {}

double* FitResults::errors(FitRef fit, Index part) {
  return errors_.data() + (list_.first_part(fit) + part) * problem_.errors_per_part();
}

double* FitResults::predictions(FitRef fit) const {
  return outputs_.predictions ? list_.job(fit).predictions[list_.first_prediction(fit)] : nullptr;
}

PlsFit& FitResults::model(FitRef fit) const {
  Job& job = list_.job(fit);
  return job.fits[fit.split - job.variant.first_split];
}

void FitResults::add_errors(FitRef fit, Index row, const double* predicted, double* errors) const {
  const double weight = problem_.sample_weight.empty() ? 1 : problem_.sample_weight[row];
  const double* reference = problem_.y[row] + list_.job(fit).variant.first_response;
  const Index length = problem_.curve_length();
  for (Index r = 0; r < problem_.responses; ++r) {
    for (Index i = r * length; i < (r + 1) * length; ++i) {
      errors[i] += weight * (reference[r] - predicted[i]) * (reference[r] - predicted[i]);
    }
  }
}

void FitResults::finish(FitRef fit, Index components, bool lost) const {
  Job& job = list_.job(fit);
  if (lost) __atomic_store_n(&job.lost, 1, __ATOMIC_RELAXED);
  Index fewest = __atomic_load_n(&job.components, __ATOMIC_RELAXED);
  while (components < fewest &&
         !__atomic_compare_exchange_n(&job.components, &fewest, components, true, __ATOMIC_RELAXED,
                                      __ATOMIC_RELAXED)) {
  }
}

bool FitResults::lost(FitRef fit) const {
  return __atomic_load_n(&list_.job(fit).lost, __ATOMIC_RELAXED) != 0;
}

void FitResults::pool() {
  if (!outputs_.errors) return;
  const FoldPlan& plan = problem_.plan;
  const Index length = problem_.errors_per_part();
  for (const Job* job : jobs_) std::fill_n(job->errors, plan.bin_count() * length, 0.0);
  for (const FitRef fit : list_.fits()) {
    for (Index part = 0; part < plan.part_count(fit.split); ++part) {
      const double* own = errors(fit, part);
      double* bin = list_.job(fit).errors + plan.part_bin(fit.split, part) * length;
      for (Index i = 0; i < length; ++i) bin[i] += own[i];
    }
  }
}

FitLayout make_layout(const PlsProblem& problem, Form form, Outputs outputs, Index length,
                      Index view_length) {
  const Index q = problem.responses;
  const Index a = problem.components;
  FitLayout layout{};
  layout.responses = static_cast<int>(q);
  layout.components = static_cast<int>(a);
  layout.autoscale_x = problem.autoscale_x;
  layout.autoscale_y = problem.autoscale_y;
  layout.simpls = problem.simpls;
  layout.keep_weights = outputs.models || problem.simpls;
  layout.from_rows = form == Form::kData;
  layout.tolerance = problem.tolerance;
  layout.stride = static_cast<int>(length);
  layout.view_stride = static_cast<int>(view_length);

  const auto take = [&](Index count) {
    return std::exchange(layout.size, layout.size + round_up(count, 8));
  };
  layout.spread = take(length);
  layout.magnitude = take(length);
  layout.cross = take(q * length);
  layout.rotations = take(a * length);
  layout.loadings = take(a * length);
  layout.y_scale = take(q);
  layout.y_loadings = take(a * q);
  layout.score_squares = take(a);
  layout.overlaps = take(a + 8);
  layout.scale = take(length);
  layout.spare = take(length);
  layout.view_cross = take(q * view_length);
  layout.weights = take((layout.keep_weights ? a : 1) * view_length);
  layout.basis = take(problem.simpls ? a * view_length : 0);
  layout.eigen = take((2 * q + 1) * q);
  return layout;
}

FitTask make_task(const Variant& variant, Index lanes) {
  const BandOperator* view = variant.view;
  FitTask task{.columns = variant.columns.data(),
               .scale = variant.scale.empty() ? nullptr : variant.scale.data(),
               .bands = view != nullptr ? view->bands().data() : nullptr,
               .taps = view != nullptr ? view->taps().data() : nullptr,
               .band_count = view != nullptr ? static_cast<int>(view->bands().size()) : 0,
               .width = static_cast<int>(variant.width()),
               .length = static_cast<int>(round_up(variant.width(), lanes)),
               .view_length = static_cast<int>(round_up(variant.view_width(), lanes)),
               .first_response = static_cast<int>(variant.first_response),
               .rule = variant.rule,
               .threshold = variant.threshold};
  if (variant.bank != nullptr) {
    task.bands = variant.bank->bands().data();
    task.taps = variant.bank->taps().data();
    task.stages = variant.stages.data();
    task.stage_count = static_cast<int>(variant.stages.size());
  }
  return task;
}

PlsFit empty_fit(const PlsProblem& problem, const Variant& variant, Moments moments) {
  const Index a = problem.components;
  const Index first = variant.first_response;
  const Index last = first + problem.responses;
  PlsFit fit;
  fit.weights = Matrix(a, variant.view_width());
  fit.rotations = Matrix(a, variant.width());
  fit.loadings = Matrix(a, variant.width());
  fit.y_loadings = Matrix(a, problem.responses);
  fit.score_squares.assign(a, 0.0);
  for (const int column : variant.columns) {
    fit.x_mean.push_back(moments.mean()[column]);
    fit.x_squares.push_back(moments.squares()[column]);
  }
  fit.y_mean.assign(moments.y_mean() + first, moments.y_mean() + last);
  fit.y_squares.assign(moments.y_squares() + first, moments.y_squares() + last);
  fit.freedom = moments.freedom();
  return fit;
}

PlsFit export_fit(const PlsProblem& problem, const Variant& variant, Moments moments,
                  const FitLayout& layout, const double* memory, Index components) {
  PlsFit fit = empty_fit(problem, variant, moments);
  fit.components = components;
  const auto copy_rows = [&](Index start, Index stride, Matrix& out) {
    for (Index a = 0; a < components; ++a) {
      std::copy_n(memory + start + a * stride, out.cols(), out[a]);
    }
  };
  copy_rows(layout.weights, layout.view_stride, fit.weights);
  copy_rows(layout.rotations, layout.stride, fit.rotations);
  copy_rows(layout.loadings, layout.stride, fit.loadings);
  copy_rows(layout.y_loadings, layout.responses, fit.y_loadings);
  std::copy_n(memory + layout.score_squares, components, fit.score_squares.begin());
  fit.x_scale.assign(memory + layout.scale, memory + layout.scale + variant.width());
  fit.y_scale.assign(memory + layout.y_scale, memory + layout.y_scale + problem.responses);
  return fit;
}

}  // namespace overtone
