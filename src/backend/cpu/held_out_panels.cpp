#include "backend/cpu/held_out_panels.h"

#include "backend/cpu/pls_forms.h"
#include "core/parallel.h"

namespace overtone::cpu {

HeldOutPanels::HeldOutPanels(const Context& context, const PlsProblem& problem)
    : simd_(kernels(context)), problem_(problem), folds_(problem.plan.folds().size()) {
  Variant all;
  all.use_columns(0, problem.x.cols);
  const auto pack = [&](const Indices& rows, Fold& fold) {
    const Index count = std::ssize(rows);
    const Index padded = round_up(count, Index{kStripVectors} * simd_.lanes);
    fold = {Storage(padded * problem.x.cols), Matrix(problem.y.cols + 1, padded)};
    std::vector<const double*> addresses;
    for (Index i = 0; i < count; ++i) {
      addresses.push_back(problem.x[rows[i]]);
      for (Index r = 0; r < problem.y.cols; ++r) fold.values[r][i] = problem.y[rows[i]][r];
      fold.values[problem.y.cols][i] =
          problem.sample_weight.empty() ? 1 : problem.sample_weight[rows[i]];
    }
    simd_.pack_across_rows(addresses.data(), count,
                           {all.columns.data(), all.width(), problem.origin.data(), nullptr},
                           fold.x.data());
  };
  const Index count = std::ssize(folds_);
  parallel_ranges(context, count, row_grain(problem.x.size() / count),
                  [&](Index first, Index last) {
                    for (Index f = first; f < last; ++f) pack(problem.plan.folds()[f], folds_[f]);
                  });
}

void HeldOutPanels::test(const ScoreModel& model, FitRef fit, Index response, FitResults& results,
                         Storage& scratch) const {
  const Index curve = problem_.curve_length();
  const Index column = results.list().job(fit).variant.first_response + response;
  double* predictions = results.predictions(fit);
  Index part = 0;
  for (const Index f : problem_.plan[fit.split].held_out) {
    const Fold& fold = folds_[f];
    const Index count = std::ssize(problem_.plan.folds()[f]);
    simd_.test_panels(
        model, {.x = fold.x.data(),
                .channels = problem_.x.cols,
                .y = fold.values[column],
                .weights = fold.values[problem_.y.cols],
                .count = count,
                .curve_length = curve,
                .errors = results.errors(fit, part++) + response * curve,
                .predictions = predictions != nullptr ? predictions + response * curve : nullptr,
                .prediction_stride = problem_.errors_per_part(),
                .scratch = reserve(scratch, curve * simd_.lanes)});
    if (predictions != nullptr) predictions += count * problem_.errors_per_part();
  }
}

}  // namespace overtone::cpu
