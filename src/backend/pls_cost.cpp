#include "backend/pls_cost.h"

#include <algorithm>
#include <limits>

namespace overtone {
namespace {

double real(Index count) { return static_cast<double>(count); }

/// Shared matrices may take as much memory as the data, or 256 MB.
bool within_budget(const PlsProblem& problem, double matrices, Index order) {
  return matrices * real(order) * real(order) <= std::max(0x1p25, real(problem.x.size()));
}

}  // namespace

PlsCosts::PlsCosts(const PlsProblem& problem) : problem_(problem) {
  for (Index s = 0; s < problem.plan.size(); ++s) {
    train_rows_ += real(problem.plan.train_count(s));
    test_rows_ += real(problem.plan.test_count(s));
    parts_ += real(problem.plan.part_count(s));
  }
}

bool PlsCosts::keeps_fold_grams(const PlsProblem& problem) {
  const Index folds = std::ssize(problem.plan.folds());
  return folds > 1 && folds <= 32 && within_budget(problem, real(folds + 1), problem.x.cols);
}

bool PlsCosts::serves(Device device, Form form, const Variant& variant) const {
  const FoldPlan& plan = problem_.plan;
  if (device == Device::kCuda) return gpu_serves(form);
  if (form == Form::kDual) {
    return variant.view == nullptr && variant.rule == Rule::kNone && !problem_.simpls &&
           within_budget(problem_, 1, problem_.x.rows);
  }
  if (form != Form::kGram) return form == Form::kData;
  return within_budget(problem_, plan.is_partition() ? 2 : real(plan.size() + 1), problem_.x.cols);
}

FormCost PlsCosts::choose(Device device, const Variant& variant) const {
  if (device == Device::kScalar) return cost(device, Form::kDeflation, variant.width());
  if (serves(device, problem_.form, variant)) return cost(device, problem_.form, variant.width());
  FormCost best;
  double least = std::numeric_limits<double>::infinity();
  for (const Form form : {Form::kData, Form::kGram, Form::kDual}) {
    const FormCost own = cost(device, form, variant.width());
    const double share = own.variant + own.setup / real(problem_.expected_variants);
    if (share < least && serves(device, form, variant)) {
      least = share;
      best = own;
    }
  }
  return best;
}

FormCost PlsCosts::cost(Device device, Form form, Index width) const {
  return device == Device::kCuda ? gpu_cost(form, real(width)) : cpu_cost(form, real(width));
}

// The factors say how far below the peak rate each kernel runs, mostly for want of bandwidth.
FormCost PlsCosts::cpu_cost(Form form, double k) const {
  const double n = real(problem_.x.rows);
  const double p = real(problem_.x.cols);
  const double a = real(problem_.components);
  const double splits = real(problem_.plan.size());
  const double moments = 8 * n * p;
  const double testing = 1.3 * test_rows_ * k * (a + 1) * real(problem_.responses);
  const auto recursion = [&](double length) { return splits * a * (3 * a * length + 2000); };

  if (form == Form::kGram) {
    const bool partition = problem_.plan.is_partition();
    const bool kept = keeps_fold_grams(problem_);
    const double matrices =
        partition ? (kept ? real(std::ssize(problem_.plan.folds())) : 1) : splits;
    const double gathers = kept ? std::max(2 * parts_ - splits, splits) : splits;
    const double downdates = partition && !kept ? 4 * test_rows_ * k * a : 0;
    return {form, moments + (0.7 * (partition ? n : train_rows_) + 12 * matrices) * p * p,
            (1.5 * a * splits + 5 * gathers) * k * k + downdates + testing + recursion(k)};
  }
  if (form == Form::kDual) {
    const double kernels = problem_.autoscale_x ? splits : 1;
    const double steps = splits * a * real(problem_.responses);
    return {form, moments,
            kernels * (0.8 * n + 12) * n * k + 1.5 * steps * n * n + 2 * recursion(n)};
  }
  if (form == Form::kDeflation) return {form, 0, 40 * train_rows_ * k * (a + 1) + 8 * testing};
  const bool cached = train_rows_ / splits * k <= real(kLargestCopiedFit) || splits >= 4;
  return {form, moments, (cached ? 4 : 6) * train_rows_ * k * (a + 2) + testing + 2 * recursion(k)};
}

}  // namespace overtone
