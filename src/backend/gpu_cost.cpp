#include <algorithm>

#include "backend/pls_cost.h"

namespace overtone {
namespace {

double real(Index count) { return static_cast<double>(count); }

}  // namespace

// Gram matrices may take eight times as much memory as the data, or 2 GB.
bool PlsCosts::gpu_serves(Form form) const {
  if (form != Form::kGram) return form == Form::kData;
  const Index folds = std::ssize(problem_.plan.folds());
  const double p = real(problem_.x.cols);
  return folds <= 64 && real(problem_.plan.size() + folds) * p * p <=
                            8 * std::max(0x1p25, real(problem_.x.size()));
}

// The GPU multiplies by whole matrices, whatever columns a fit uses, and in tiles of 64 fits.
FormCost PlsCosts::gpu_cost(Form form, double k) const {
  const double n = real(problem_.x.rows);
  const double p = real(problem_.x.cols);
  const double a = real(problem_.components);
  const double splits = real(problem_.plan.size());
  const double variants = real(problem_.expected_variants);
  const double moments = 160 * n * p * splits;
  const double recursion = 80 * splits * a * (a + 12) * k;
  if (form == Form::kGram) {
    const double rows = problem_.plan.is_partition() ? n : train_rows_;
    const double padding = std::max(1.0, 64 / variants);
    return {form, moments + 1.4 * rows * p * p,
            1.4 * padding * a * p * (splits * p + test_rows_) + recursion};
  }
  const double padding = std::max(1.0, 64 / (variants * splits));
  return {form, moments, (2.8 * padding * p + 400) * a * splits * n + 2 * recursion};
}

}  // namespace overtone
