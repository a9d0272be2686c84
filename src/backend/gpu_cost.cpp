#include <algorithm>
#include <cmath>

#include "backend/pls_cost.h"
#include "core/real.h"

namespace overtone {
namespace {

// Measured on an H100 and an H200, in the multiply-adds that they could do in the same time.
constexpr double kMicrosecond = 3.3e7;
constexpr double kPerRead = 8 * kGpuOperationsPerByte;
constexpr double kPerTerm = 1.5;

}  // namespace

bool PlsCosts::gpu_serves(Form form, const Variant& variant, Outputs outputs) const {
  if (form == Form::kDual) {
    const bool small = problem_.x.rows <= kLongGpuDual && problem_.plan.size() <= 4096 &&
                       problem_.components <= kMostGpuDualComponents;
    // XX' of a few columns has too low a rank to hold the tolerance.
    const bool wide = 2 * variant.width() >= problem_.x.rows || problem_.form == Form::kDual;
    return gpu.dual && small && wide && !gpu.streams && problem_.responses == 1 &&
           !problem_.autoscale_x && variant.scale.empty() && !outputs.models;
  }
  if (form != Form::kGram) return form == Form::kData;
  // Gram matrices may take twice as much memory as the data, or 2 GB.
  const Index folds = std::ssize(problem_.plan.folds());
  const double p = real(problem_.x.cols);
  const Index matrices = problem_.plan.size() + (folds > 0 ? folds : problem_.plan.size());
  return gpu.gram && folds <= 1024 &&
         real(matrices) * p * p <= std::max(0x1p28, 2 * real(problem_.x.size()));
}

// Moments and Gram matrices take a pass each. So does each step of the Data form and each test, for
// a group of fits.
void PlsCosts::count_passes(FormCost& cost) const {
  const double together =
      std::clamp(real(kGpuGroupFits) / real(problem_.plan.size()), 1.0,
                 real(std::max<Index>(problem_.expected_variants / problem_.expected_calls, 1)));
  const bool gram = cost.form == Form::kGram;
  cost.setup_passes = gram ? 2 : 1;
  cost.variant_passes =
      ((gram ? 0 : real(problem_.components)) + (test_rows_ > 0 ? 1 : 0)) / together;
}

FormCost PlsCosts::gpu_cost(Form form, double k) const {
  const double n = real(problem_.x.rows);
  const double p = 64 * std::ceil(real(problem_.x.cols) / 64);
  const double a = real(problem_.components);
  const double q = real(problem_.responses);
  const double splits = real(problem_.plan.size());
  const double variants =
      real(std::max<Index>(problem_.expected_variants / problem_.expected_calls, 1));
  const bool partition = problem_.plan.is_partition();
  const double rows = partition ? n : train_rows_;

  const double listing =
      kMicrosecond *
      (250 + 0.02 * rows + (partition ? 0 : std::min(12 * splits, 600.0) + 1e-3 * splits * n));
  const double setup = listing + kPerRead * (2 * n + (1 + real(problem_.y.cols)) * rows) * p;
  if (form == Form::kDual) {
    // A block has a warp for each 16 rows, and a warp fits one split at a time.
    const double length = real(gpu_dual_length(problem_.x.rows));
    const double steps = a * std::ceil(16 * splits / length);
    const double busy = length * length * (kPerTerm * k + (20 + 2 * a) * steps);
    const double alone = kMicrosecond * (0.05 * k + (2 + 0.2 * a) * steps);
    return {form, setup, 0.15 * kMicrosecond + std::max(busy, alone / variants), 8, 0, busy};
  }

  const double launches = 4 * a + 20;
  const double testing = 3 * test_rows_ * (k + 32) * 16 * std::ceil(a / 16) * q;
  const double recursion = kPerRead * splits * a * (q * a + 12) * (k + 16);
  const double own = 0.15 * kMicrosecond + testing + recursion;
  // Products take whole rows, whatever columns a fit uses. However few fits there are, each step
  // also reads its matrices once, and waits for sums of p terms.
  const auto steps = [&](double work_per_fit, double reads) {
    const double least = kPerRead * reads + kMicrosecond * (3 + 0.09 * p);
    return a * std::max(splits * work_per_fit, least / variants);
  };

  if (form == Form::kGram) {
    const double pieces = partition ? real(std::ssize(problem_.plan.folds())) + 12 : 4;
    const double products = 0.8 * kPerTerm * rows * p * p;
    return {form,
            setup + products + 0.5 * kPerRead * splits * pieces * p * p,
            own + steps(kPerTerm * p * p, splits * p * p),
            launches,
            products,
            testing + a * splits * kPerTerm * p * p};
  }
  const double passes = variants * splits <= 1 ? 1 : 2;
  return {form,
          setup,
          own + a * kPerRead * splits * a * k / 2 +
              steps((2 * kPerTerm * p + 4 * kPerRead) * n, passes * n * p),
          launches,
          0,
          testing + a * splits * 2 * kPerTerm * p * n};
}

}  // namespace overtone
