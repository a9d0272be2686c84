#include "workflow/nested_folds.h"

#include <algorithm>
#include <cmath>

#include "core/muted.h"
#include "core/parallel.h"
#include "core/statistics.h"

namespace overtone {

FoldPlan nested_plan(const Indices& fold_ids) {
  const Index folds = code_count(fold_ids);
  std::vector<Split> splits;
  for (Index a = 0; a < folds; ++a) {
    for (Index b = a + 1; b < folds; ++b) splits.push_back({.held_out = {a, b}, .bins = {b, a}});
  }
  for (Index a = 0; a < folds; ++a) splits.push_back({.held_out = {a}});
  splits.emplace_back();
  return FoldPlan::from_ids(fold_ids, std::move(splits));
}

PlsBatch::Describe on_regions(const std::vector<Region>& regions, Index first, Index last) {
  return [&regions, first, last](Index r, Variant& variant) {
    variant.use_columns(regions[r].first, regions[r].last);
    variant.first_split = first;
    variant.last_split = last;
  };
}

NestedFolds::NestedFolds(Indices fold_ids, double power)
    : fold_ids_(std::move(fold_ids)),
      plan_(nested_plan(fold_ids_)),
      power_(power),
      blends_(code_count(fold_ids_), Blend(power)) {}

Trial NestedFolds::empty_trial(Index regions, Index curve_length) const {
  return {Matrix(regions, curve_length), Matrix(regions * folds(), curve_length),
          std::vector<Vector>(regions * folds()), Vector(plan_.rows()), Vector(plan_.rows())};
}

void NestedFolds::choose(Trial& trial, Index region, Index fold, MatrixView curves) const {
  const Index components = argmin(trial.inner.row(region * folds() + fold));
  trial.chosen[region * folds() + fold] = column_of(curves, components);
  for (Index i = 0; region == 0 && i < curves.rows; ++i) {
    const Index row = plan_.folds()[fold][i];
    trial.first_region[row] = curves[i][components];
    trial.means[row] = curves[i][0];
  }
}

void NestedFolds::tally(Trial& trial, Index region, Index split, MatrixView curves,
                        MatrixView y) const {
  for (Index part = 0, next = 0; part < plan_.part_count(split); ++part) {
    double* squares = split < pairs() ? trial.inner[region * folds() + plan_[split].bins[part]]
                                      : trial.curves[region];
    for (const Index row : plan_.part_rows(split, part)) {
      const double* curve = curves[next++];
      for (Index a = 0; a < curves.cols; ++a) squares[a] += std::pow(curve[a] - y[row][0], 2);
    }
  }
  if (split >= pairs()) choose(trial, region, plan_[split].held_out[0], curves);
}

Trial NestedFolds::try_regions(PlsBatch& batch, const std::vector<Region>& regions) const {
  const Index count = std::ssize(regions);
  const Index length = batch.problem().curve_length();
  Trial trial = empty_trial(count, length);
  batch.run(count, {.errors = true}, on_regions(regions, 0, pairs()), [&](Index r, const Job& job) {
    regions[r].level_off(std::span(job.errors, folds() * length), length);
    std::copy_n(job.errors, folds() * length, trial.inner[r * folds()]);
  });

  const auto collect = [&](Index r, const Job& job) {
    regions[r].level_off(std::span(job.errors, length), length);
    std::copy_n(job.errors, length, trial.curves[r]);
    for (Index fold = 0, next = 0; fold < folds(); ++fold) {
      const Index rows = std::ssize(plan_.folds()[fold]);
      choose(trial, r, fold, job.predictions.view().row_range(next, rows));
      next += rows;
    }
  };
  batch.run(count, {.errors = true, .predictions = true},
            on_regions(regions, pairs(), pairs() + folds()), collect);
  return trial;
}

Trial NestedFolds::try_regions(const Context& context, const Refitting& refitting,
                               const Preparation& preparation, bool together,
                               std::string_view task) const {
  const Index count = std::ssize(preparation.regions());
  const Index splits = pairs() + folds();
  const Index round = together ? context.thread_count() : 1;
  const Muted muted(context);
  std::optional<Trial> trial;
  for (Index done = 0; done < splits; done += round) {
    context.progress(task, static_cast<double>(done) / static_cast<double>(splits));
    std::vector<std::vector<Matrix>> results(std::min(round, splits - done));
    parallel_for(context, std::ssize(results), [&](Index i) {
      results[i] = refitting.predict(muted.context(), plan_, done + i, preparation.regions(),
                                     preparation.width());
    });
    if (!trial) trial = empty_trial(count, results[0][0].cols());
    for (Index s = done; s < done + std::ssize(results); ++s) {
      for (Index r = 0; r < count; ++r)
        tally(*trial, r, s, results[s - done][r], preparation.inputs().y());
    }
  }
  context.progress(task, 1);
  return std::move(*trial);
}

void NestedFolds::take_in(const Trial& trial, bool candidates) {
  if (plain_.empty()) {
    plain_ = trial.first_region;
    means_ = trial.means;
  }
  for (Index i = 0; candidates && i < trial.inner.rows(); ++i)
    blends_[i % folds()].add(std::ranges::min(trial.inner.row(i)), trial.chosen[i]);
}

Trial NestedFolds::try_settings(std::span<const Matrix> curves, Span y) const {
  Trial trial = empty_trial(1, curves[0].cols());
  for (Index s = 0; s < pairs() + folds(); ++s)
    tally(trial, 0, s, curves[s], MatrixView::column(y));
  return trial;
}

void NestedFolds::take_in_nonlinear(const Trial& trial) {
  Tested& own = nonlinear_.emplace_back(Tested{.values = trial.first_region});
  for (Index fold = 0; fold < folds(); ++fold)
    own.errors.push_back(std::ranges::min(trial.inner.row(fold)));
}

Vector NestedFolds::linear_predictions() const {
  Vector out(plan_.rows());
  for (Index fold = 0; fold < folds(); ++fold) {
    const Vector values = blends_[fold].mean();
    for (std::size_t i = 0; i < values.size(); ++i) out[plan_.folds()[fold][i]] = values[i];
  }
  return out;
}

Vector NestedFolds::predictions() const {
  Vector out = linear_predictions();
  for (Index fold = 0; fold < folds(); ++fold) {
    Vector errors;
    for (const Tested& recipe : nonlinear_) errors.push_back(recipe.errors[fold]);
    const Shares shares =
        share_out(blends_[fold].least_error(), blends_[fold].total_weight(), errors, power_);
    for (const Index row : plan_.folds()[fold]) {
      out[row] *= shares.linear;
      for (std::size_t r = 0; r < errors.size(); ++r)
        out[row] += shares.nonlinear[r] * nonlinear_[r].values[row];
    }
  }
  return out;
}

}  // namespace overtone
