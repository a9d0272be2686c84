#include "workflow/nested_folds.h"

#include <algorithm>
#include <cmath>

#include "core/muted.h"
#include "core/parallel.h"
#include "core/statistics.h"

namespace overtone {

void Blend::add(double squared_error, Span values) {
  double weight = 1;
  if (sums_.empty() || squared_error < least_error_) {
    const double fading = sums_.empty() ? 0 : std::pow(squared_error / least_error_, power_);
    sums_.resize(values.size());
    for (double& sum : sums_) sum *= fading;
    total_weight_ *= fading;
    least_error_ = squared_error;
  } else {
    weight = blend_weight(least_error_, squared_error, power_);
  }
  total_weight_ += weight;
  for (std::size_t i = 0; i < values.size(); ++i) sums_[i] += weight * values[i];
}

Vector Blend::mean() const {
  Vector out = sums_;
  for (double& value : out) value /= total_weight_;
  return out;
}

double blend_weight(double least, double own, double power) {
  if (std::isinf(power)) return 0;
  return own > least ? std::pow(least / own, power) : 1;
}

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

NestedFolds::NestedFolds(Indices fold_ids, double power)
    : fold_ids_(std::move(fold_ids)),
      plan_(nested_plan(fold_ids_)),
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

Trial NestedFolds::try_regions(PlsBatch& batch, const std::vector<Region>& regions) const {
  const Index count = std::ssize(regions);
  const Index length = batch.problem().curve_length();
  const auto on_splits = [&](Index first, Index last) {
    return [&regions, first, last](Index r, Variant& variant) {
      variant.use_columns(regions[r].first, regions[r].last);
      variant.first_split = first;
      variant.last_split = last;
    };
  };

  Trial trial = empty_trial(count, length);
  batch.run(count, {.errors = true}, on_splits(0, pairs()), [&](Index r, const Job& job) {
    std::copy_n(job.errors, folds() * length, trial.inner[r * folds()]);
  });

  const auto collect = [&](Index r, const Job& job) {
    std::copy_n(job.errors, length, trial.curves[r]);
    for (Index fold = 0, next = 0; fold < folds(); ++fold) {
      const Index rows = std::ssize(plan_.folds()[fold]);
      choose(trial, r, fold, job.predictions.view().row_range(next, rows));
      next += rows;
    }
  };
  batch.run(count, {.errors = true, .predictions = true}, on_splits(pairs(), pairs() + folds()),
            collect);
  return trial;
}

Trial NestedFolds::try_regions(const Context& context, const Refitting& refitting,
                               const Preparation& preparation, bool together) const {
  const Index count = std::ssize(preparation.regions());
  const Index splits = pairs() + folds();
  const Index round = together ? context.thread_count() : 1;
  const Muted muted(context);
  std::optional<Trial> trial;
  for (Index done = 0; done < splits; done += round) {
    context.progress("refitting", static_cast<double>(done) / static_cast<double>(splits));
    std::vector<std::vector<Matrix>> results(std::min(round, splits - done));
    parallel_for(context, std::ssize(results), [&](Index i) {
      results[i] = refitting.predict(muted.context(), plan_, done + i, preparation.regions(),
                                     preparation.width());
    });
    if (!trial) trial = empty_trial(count, results[0][0].cols());
    for (Index s = done; s < done + std::ssize(results); ++s) {
      const Split& split = plan_[s];
      for (Index r = 0; r < count; ++r) {
        const Matrix& curves = results[s - done][r];
        for (Index part = 0, next = 0; part < plan_.part_count(s); ++part) {
          double* squares =
              s < pairs() ? trial->inner[r * folds() + split.bins[part]] : trial->curves[r];
          for (const Index row : plan_.part_rows(s, part)) {
            const double y = preparation.inputs().y()[row][0];
            const double* curve = curves[next++];
            for (Index a = 0; a < curves.cols(); ++a) squares[a] += std::pow(curve[a] - y, 2);
          }
        }
        if (s >= pairs()) choose(*trial, r, split.held_out[0], curves);
      }
    }
  }
  context.progress("refitting", 1);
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

Vector NestedFolds::predictions() const {
  Vector out(plan_.rows());
  for (Index fold = 0; fold < folds(); ++fold) {
    const Vector values = blends_[fold].mean();
    for (std::size_t i = 0; i < values.size(); ++i) out[plan_.folds()[fold][i]] = values[i];
  }
  return out;
}

}  // namespace overtone
