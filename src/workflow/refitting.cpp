#include "workflow/refitting.h"

#include <algorithm>

#include "core/checks.h"
#include "core/renumbered.h"
#include "engine/rows.h"

namespace overtone {

void refuse_in_fold(Index rows, const InvalidInput& error) {
  refuse("in a fold of ", rows, " training samples: ", error.what());
}

Matrix prediction_curves(const Context& context, const PlsFit& fit, MatrixView x) {
  const Matrix scores = project(context, x, fit.x_mean, fit.rotations);
  Matrix curves = Matrix::unset(x.rows, std::ssize(fit.y_mean) * (scores.cols() + 1));
  double* curve = curves.data();
  for (Index i = 0; i < x.rows; ++i) {
    for (Index r = 0; r < std::ssize(fit.y_mean); ++r) {
      *curve++ = fit.y_mean[r];
      for (Index a = 0; a < scores.cols(); ++a, ++curve)
        *curve = curve[-1] + scores[i][a] * fit.y_loadings[a][r];
    }
  }
  return curves;
}

Refitting::Refitting(const Context& context, const Inputs& inputs, const Pipeline& steps,
                     PlsProblem settings)
    : inputs_(steps.part(0, steps.fixed_steps())
                  .fit_transform(context, {inputs, index_range(0, inputs.X().rows)})),
      learning_(steps.part(steps.fixed_steps(), steps.size())),
      settings_(std::move(settings)) {}

PreparedSplit Refitting::prepare(const Context& context, const FoldPlan& plan, Index split) const {
  const Inputs all = inputs_.view();
  Pipeline steps = learning_.fresh_copy();
  const Indices train_rows = plan.train_rows(split);
  const Indices test_rows = plan.test_rows(split);
  Origins trained = originals(train_rows);
  const Origins held_out = originals(test_rows);
  try {
    OwnedInputs training = steps.fit_transform(context, {all, train_rows}, trained);
    Matrix tested = Renumbered(context, held_out).run([&](const Context& own) {
      return steps.transform(own, take_rows(all.X(), test_rows));
    });
    return {std::move(steps), std::move(training), std::move(trained), std::move(tested)};
  } catch (const InvalidInput& error) {
    refuse_in_fold(std::ssize(train_rows), error);
  }
}

std::vector<Matrix> Refitting::predict(const Context& context, const FoldPlan& plan, Index split,
                                       const std::vector<Region>& regions, Index width,
                                       Index* components_found) const {
  const PreparedSplit prepared = prepare(context, plan, split);
  const Matrix& tested = prepared.tested;
  std::vector<Region> own;
  for (const Region& region : regions) {
    const Index first = region.first * tested.cols() / width;
    own.push_back({first, std::max(first + 1, region.last * tested.cols() / width)});
  }
  const std::vector<PlsFit> fits = fit_regions(context, prepared.training.view(), settings_, own);
  if (components_found != nullptr) *components_found = fits[0].components;
  std::vector<Matrix> out;
  for (std::size_t r = 0; r < own.size(); ++r) {
    const MatrixView x = tested.view().column_range(own[r].first, own[r].last - own[r].first);
    out.push_back(prediction_curves(context, fits[r], x));
    if (tested.cols() == width) regions[r].level_off(out.back(), settings_.components + 1);
  }
  return out;
}

std::vector<PlsFit> fit_regions(const Context& context, const Inputs& training, PlsProblem settings,
                                const std::vector<Region>& regions) {
  check_finite(context, training.X(), "X, after the steps,");
  settings.x = training.X();
  settings.y = training.y();
  settings.sample_weight = training.sample_weight();
  settings.plan = FoldPlan::all_rows(settings.x.rows);
  settings.expected_variants = std::ssize(regions);
  std::vector<PlsFit> fits(regions.size());
  PlsBatch(context, std::move(settings))
      .run(
          std::ssize(regions), {.models = true},
          [&](Index r, Variant& variant) {
            variant.use_columns(regions[r].first, regions[r].last);
          },
          [&](Index r, Job& job) { fits[r] = std::move(job.fits[0]); });
  return fits;
}

}  // namespace overtone
