#include "engine/resampled_fits.h"

#include <algorithm>

#include "engine/linalg.h"
#include "engine/rows.h"

namespace overtone {
namespace {

/// Calls take(i, coefficients) for variant i, which `describe` limits to one split.
void fit_each(const Context& context, MatrixView x, MatrixView y, FoldPlan plan, Index components,
              const PlsBatch::Describe& describe, const std::function<void(Index, Span)>& take,
              Progress progress = {}) {
  const Index count = plan.size() * y.cols;
  const bool most_rows = !plan.is_partition() && 3 * plan.train_count(0) >= 2 * x.rows;
  PlsBatch(context, {.x = x,
                     .y = y,
                     .plan = std::move(plan),
                     .components = std::min({components, x.cols, x.rows}),
                     .expected_variants = y.cols,
                     .lists_most_rows = most_rows})
      .run(
          count, {.models = true}, describe,
          [&](Index i, Job& job) { take(i, job.fits[0].coefficients(components).row(0)); },
          progress);
}

Matrix on_all_columns(const Context& context, MatrixView x, MatrixView y, FoldPlan plan,
                      Index components, Progress progress) {
  Matrix out = Matrix::unset(plan.size() * y.cols, x.cols);
  const auto describe = [&](Index i, Variant& variant) {
    variant.use_columns(0, x.cols);
    variant.first_split = i / y.cols;
    variant.last_split = variant.first_split + 1;
    variant.first_response = i % y.cols;
  };
  fit_each(
      context, x, y, std::move(plan), components, describe,
      [&](Index i, Span own) { std::ranges::copy(own, out[i]); }, progress);
  return out;
}

}  // namespace

// PLS is unchanged by a rotation of the columns, so wide spectra are first turned into as many
// columns as they have rows. One product then turns all the coefficients back.
Matrix resampled_coefficients(const Context& context, MatrixView x, MatrixView y, FoldPlan plan,
                              Index components, Progress progress) {
  const Index fits = plan.size() * y.cols;
  if (x.cols < 2 * x.rows || 4 * fits < x.rows)
    return on_all_columns(context, x, y, std::move(plan), components, progress);
  const Vector means = column_means(x);
  const Qr turned = qr(context, transposed(centred(context, x, means)));
  // The means go back in, since the engine judges rank by the size of the values.
  Matrix rows = transposed(turned.r);
  const Matrix shift = product(context, MatrixView::one_row(means), turned.q);
  const VectorOps ops(context);
  for (Index i = 0; i < rows.rows(); ++i) ops.add(1, shift.row(0), rows[i]);
  return product(context, on_all_columns(context, rows, y, std::move(plan), components, progress),
                 turned.q, Transpose::kNo, Transpose::kYes);
}

std::vector<Matrix> resampled_coefficients(const Context& context, MatrixView x, MatrixView y,
                                           FoldPlan plan, Index components,
                                           std::span<const Subset> subsets) {
  Indices used;
  for (const Subset& subset : subsets) used.insert(used.end(), subset.begin(), subset.end());
  std::ranges::sort(used);
  used.erase(std::unique(used.begin(), used.end()), used.end());
  const Matrix narrowed = take_columns(x, used);
  std::vector<Matrix> out;
  if (subsets.size() == 1) {
    out.push_back(resampled_coefficients(context, narrowed, y, std::move(plan), components));
    return out;
  }

  const Index each = plan.size() / std::ssize(subsets);
  for (const Subset& subset : subsets) out.push_back(Matrix::unset(each, std::ssize(subset)));
  const auto describe = [&](Index i, Variant& variant) {
    for (const int column : subsets[i / each])
      variant.columns.push_back(
          static_cast<int>(std::ranges::lower_bound(used, column) - used.begin()));
    variant.first_split = i;
    variant.last_split = i + 1;
  };
  fit_each(context, narrowed, y, std::move(plan), components, describe,
           [&](Index i, Span own) { std::ranges::copy(own, out[i / each][i % each]); });
  return out;
}

}  // namespace overtone
