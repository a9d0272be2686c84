#include "workflow/nested_folds.h"

#include <algorithm>
#include <cmath>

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

NestedFolds::NestedFolds(Indices fold_ids, double power)
    : fold_ids_(std::move(fold_ids)), blends_(code_count(fold_ids_), Blend(power)) {
  std::vector<Split> splits;
  for (Index a = 0; a < folds(); ++a) {
    for (Index b = a + 1; b < folds(); ++b) splits.push_back({.held_out = {a, b}, .bins = {b, a}});
  }
  for (Index a = 0; a < folds(); ++a) splits.push_back({.held_out = {a}});
  splits.emplace_back();
  plan_ = FoldPlan::from_ids(fold_ids_, std::move(splits));
}

Index NestedFolds::fewest_training_rows() const {
  Index fewest = plan_.rows();
  for (Index s = 0; s < plan_.size(); ++s) fewest = std::min(fewest, plan_.train_count(s));
  return fewest;
}

Trial NestedFolds::try_regions(PlsBatch& batch, const std::vector<Region>& regions) const {
  const Index count = std::ssize(regions);
  const Index length = batch.problem().curve_length();
  const Index pairs = plan_.size() - folds() - 1;
  const auto on_splits = [&](Index first, Index last) {
    return [&regions, first, last](Index r, Variant& variant) {
      variant.use_columns(regions[r].first, regions[r].last);
      variant.first_split = first;
      variant.last_split = last;
    };
  };

  Trial trial{Matrix(count, length), Matrix(count * folds(), length),
              std::vector<Vector>(count * folds()), Vector(plan_.rows()), Vector(plan_.rows())};
  batch.run(count, {.errors = true}, on_splits(0, pairs), [&](Index r, const Job& job) {
    std::copy_n(job.errors, folds() * length, trial.inner[r * folds()]);
  });

  const auto collect = [&](Index r, const Job& job) {
    std::copy_n(job.errors, length, trial.curves[r]);
    for (Index fold = 0, next = 0; fold < folds(); ++fold) {
      const Index components = argmin(trial.inner.row(r * folds() + fold));
      for (const Index row : plan_.folds()[fold]) {
        const double* curve = job.predictions[next++];
        trial.chosen[r * folds() + fold].push_back(curve[components]);
        if (r > 0) continue;
        trial.first_region[row] = curve[components];
        trial.means[row] = curve[0];
      }
    }
  };
  batch.run(count, {.errors = true, .predictions = true}, on_splits(pairs, pairs + folds()),
            collect);
  return trial;
}

void NestedFolds::take_in(const Trial& trial) {
  if (plain_.empty()) {
    plain_ = trial.first_region;
    means_ = trial.means;
  }
  for (Index i = 0; i < trial.inner.rows(); ++i)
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
