#include "overtone/validation.h"

#include <algorithm>
#include <cmath>

#include "core/checks.h"
#include "core/muted.h"
#include "core/statistics.h"
#include "engine/pending_fit.h"
#include "engine/pls_batch.h"
#include "engine/pls_checks.h"
#include "engine/rows.h"
#include "overtone/error.h"
#include "workflow/condensed_validation.h"
#include "workflow/refitting.h"
#include "workflow/replicates.h"

namespace overtone {
namespace {

void check_request(const Context& context, const Inputs& inputs, Index max_components) {
  require(inputs.has("y"), "y is needed");
  require(max_components >= 1 && max_components <= kMostComponents,
          "max_components must be from 1 to ", kMostComponents, "; got ", max_components);
  check_inputs(context, inputs, true);
}

void check_groups_stay_whole(const Indices& groups, const Indices& fold_of_row) {
  Indices first_row(code_count(groups), -1);
  for (Index i = 0; i < std::ssize(groups); ++i) {
    Index& first = first_row[groups[i]];
    if (first < 0) first = i;
    require(fold_of_row[i] == fold_of_row[first], "samples ", first, " and ", i,
            " are in one group but in different folds");
  }
}

PlsProblem posed(const Inputs& inputs, FoldPlan plan, Index components, bool scale) {
  return {.x = inputs.X(),
          .y = inputs.y(),
          .sample_weight = inputs.sample_weight(),
          .plan = std::move(plan),
          .components = components,
          .responses = inputs.y().cols,
          .autoscale_x = scale,
          .autoscale_y = scale};
}

/// Fills `out`, a row for each sample, and returns the fewest components that any fold supported.
Index predict_together(const Context& context, const PlsProblem& problem, Matrix& out) {
  Index found = 0;
  PlsBatch(context, problem)
      .run(
          1, {.predictions = true},
          [&](Index, Variant& variant) { variant.use_columns(0, problem.x.cols); },
          [&](Index, const Job& job) {
            found = job.components;
            Index next = 0;
            for (const Indices& rows : problem.plan.folds()) {
              for (const Index row : rows)
                std::copy_n(job.predictions[next++], out.cols(), out[row]);
            }
          });
  return found;
}

/// The same, when each fold has its own preprocessed X.
Index predict_fold_by_fold(const Context& context, const Inputs& inputs, const PlsProblem& problem,
                           const Pipeline& steps, Matrix& out) {
  const Muted muted(context);
  const Refitting refitting(context, inputs, steps, problem);
  Index found = problem.components;
  for (Index s = 0; s < problem.plan.size(); ++s) {
    Index own = 0;
    const Matrix curves = std::move(refitting.predict(s == 0 ? context : muted.context(),
                                                      problem.plan, s, {{0, 1}}, 1, &own)[0]);
    found = std::min(found, own);
    const Indices rows = problem.plan.test_rows(s);
    for (Index i = 0; i < curves.rows(); ++i) std::copy_n(curves[i], out.cols(), out[rows[i]]);
    context.progress("cross-validating",
                     static_cast<double>(s + 1) / static_cast<double>(problem.plan.size()));
  }
  return found;
}

void warn_of_rank(const Context& context, Index found, Index asked) {
  if (found >= asked) return;
  context.warn(text("a fold supports only ", found, " of the ", asked,
                    " components; beyond that, its predictions repeat"));
}

/// It warns if no count clearly beats the mean.
void pool_errors(const Context& context, const PlsProblem& problem, double independent,
                 CrossValidation& result) {
  const Index length = problem.curve_length();
  result.rmse = Matrix(problem.responses, length);
  double total = 0;
  for (Index i = 0; i < problem.x.rows; ++i) {
    const double weight = problem.sample_weight.empty() ? 1 : problem.sample_weight[i];
    total += weight;
    for (Index r = 0; r < problem.responses; ++r) {
      for (Index a = 0; a < length; ++a) {
        result.rmse[r][a] +=
            weight * std::pow(result.predictions[i][r * length + a] - problem.y[i][r], 2);
      }
    }
  }
  Vector squares(length, 0.0);
  for (Index i = 0; i < result.rmse.size(); ++i) {
    double& entry = result.rmse.data()[i];
    squares[i % length] += entry;
    entry = std::sqrt(entry / total);
  }
  result.best_components = argmin(squares);
  if (!beats_chance(squares[result.best_components], squares[0], independent))
    context.warn("no number of components predicts clearly better than the mean");
}

}  // namespace

Matrix score_subsets(const Context& context, const Inputs& inputs, const bool* masks, Index count,
                     const FoldPlan& folds, Index max_components) {
  check_request(context, inputs, max_components);
  const Index p = inputs.X().cols;
  PlsProblem problem = posed(inputs, folds, std::min({max_components, p, inputs.X().rows}), false);
  // A fixed figure, so that a subset's form, and so its last digits, do not depend on the count.
  problem.expected_variants = 4096;
  problem.actual_variants = count;
  PlsBatch batch(context, std::move(problem));
  if (folds.is_partition()) check_groups_stay_whole(inputs.groups(), folds.fold_of_row());
  Matrix curves = batch.rmse(
      count, [&](Index i, Variant& variant) { use_mask(masks + i * p, p, variant); },
      "scoring subsets");
  const Index length = curves.cols();
  if (length <= max_components) {
    return map_rows(context, count, max_components, max_components, [&](Index i, double* out) {
      for (Index a = 0; a < max_components; ++a) out[a] = curves[i][std::min(a + 1, length - 1)];
    });
  }
  // Drops the mean's error in place: on a GPU, touching new pages would be a large part of the
  // call.
  Storage values = std::move(curves).release();
  for (Index i = 0; i < count; ++i) {
    const auto row = values.begin() + i * length;
    std::copy(row + 1, row + length, values.begin() + i * max_components);
  }
  values.resize(count * max_components);
  return {count, max_components, std::move(values)};
}

CrossValidation cross_validate(const Context& context, const Inputs& inputs,
                               std::span<const Index> fold_ids, Index max_components,
                               const Pipeline& steps, bool scale) {
  check_request(context, inputs, max_components);
  const Index n = inputs.X().rows;
  require(std::ssize(fold_ids) == n, "the folds cover ", fold_ids.size(), " samples, but X has ",
          n);
  PlsProblem problem = posed(inputs, FoldPlan::from_ids(fold_ids), max_components, scale);
  check_groups_stay_whole(inputs.groups(), problem.plan.fold_of_row());

  CrossValidation result{.predictions = Matrix::unset(n, problem.errors_per_part())};
  Index found = 0;
  if (steps.learns()) {
    found = predict_fold_by_fold(context, inputs, problem, steps, result.predictions);
  } else if (steps.steps().empty()) {
    found = predict_together(context, problem, result.predictions);
  } else {
    Pipeline own = steps.fresh_copy();
    PendingSpectra prepared(std::make_shared<HeldSpectra>(inputs.X()));
    Origins origins = originals(index_range(0, n));
    fit_pending(context, own, inputs, prepared, origins);
    PlsProblem after = problem;
    after.x = prepared.shape();
    after.pending = &prepared;
    found = predict_together(context, after, result.predictions);
  }
  warn_of_rank(context, found, max_components);
  const auto replicates = find_replicates(context, inputs, {problem.plan.fold_of_row(), "fold(s)"});
  if (replicates) context.warn(*replicates);
  pool_errors(context, problem, Units(inputs).independent_count(column_of(inputs.y(), 0)), result);
  return result;
}

CrossValidation cross_validate_condensed(const Context& context, const Inputs& inputs,
                                         std::span<const Index> fold_ids, Index max_components,
                                         bool scale, double independent) {
  check_request(context, inputs, max_components);
  const PlsProblem problem = posed(inputs, FoldPlan::from_ids(fold_ids), max_components, scale);
  CrossValidation result{.predictions = Matrix::unset(problem.x.rows, problem.errors_per_part())};
  warn_of_rank(context, predict_together(context, problem, result.predictions), max_components);
  pool_errors(context, problem, independent, result);
  return result;
}

PredictionStatistics prediction_statistics(Span reference, Span predicted) {
  require(!reference.empty() && reference.size() == predicted.size(), "there are ",
          reference.size(), " reference values for ", predicted.size(), " predictions");
  check_finite({}, MatrixView::column(reference), "reference");
  check_finite({}, MatrixView::column(predicted), "predicted");
  Vector errors;
  for (std::size_t i = 0; i < reference.size(); ++i) errors.push_back(predicted[i] - reference[i]);
  const auto varying = [](Span values) {
    const auto [low, high] = std::ranges::minmax(values);
    return low < high ? standard_deviation(values) : NAN;
  };
  const auto n = static_cast<double>(errors.size());
  const double spread = varying(reference);
  const double rmsep = root_mean_square(errors);
  const double sep = standard_deviation(errors);
  return {.samples = std::ssize(errors),
          .rmsep = rmsep,
          .sep = sep,
          .bias = mean(errors),
          .slope = correlation(reference, predicted) * spread / varying(predicted),
          .r2 = 1 - n / (n - 1) * std::pow(rmsep / spread, 2),
          .rpd = spread / sep};
}

}  // namespace overtone
