#include "backend/pls_cost.h"

#include <algorithm>
#include <limits>

#include "core/real.h"

namespace overtone {
namespace {

/// Shared matrices may take as much memory as the data, or 256 MB.
bool within_budget(const PlsProblem& problem, double matrices, Index order) {
  return matrices * real(order) * real(order) <= std::max(0x1p25, real(problem.x.size()));
}

/// Of each value in a pass over so many: from the second cache, the third, or main memory.
double reading_cost(double values) {
  return values <= real(kLargestCopiedFit) ? 2.4 : values <= 0x1p19 ? 7 : 11;
}

/// Of packing a depth x order matrix and forming half of its cross-products.
double products_cost(double depth, double order) { return depth * order * (0.36 * order + 16); }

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

// The copy must be small, or be repaid by many fits. Folds of a few rows would be mostly padding.
bool PlsCosts::packs_folds(const PlsProblem& problem) {
  const Index folds = std::ssize(problem.plan.folds());
  const Index largest = Index{1} << (problem.expected_variants > 1 ? 22 : 16);
  return folds > 1 && folds <= 32 && (problem.x.rows + 12 * folds) * problem.x.cols <= largest;
}

bool PlsCosts::keeps_interval_kernels(const PlsProblem& problem) {
  const Index intervals = std::ssize(problem.interval_edges) - 1;
  return intervals > 1 && 4 * intervals <= problem.x.cols && !problem.autoscale_x &&
         within_budget(problem, real(intervals), problem.x.rows);
}

// With autoscaling, each thread holds one for each split.
bool PlsCosts::keeps_base_kernels(const PlsProblem& problem) {
  return !problem.autoscale_x ||
         within_budget(problem, 16 * real(problem.plan.size()), problem.x.rows);
}

bool PlsCosts::serves(Device device, Form form, const Variant& variant, Outputs outputs) const {
  const FoldPlan& plan = problem_.plan;
  const bool plain = !variant.has_view() && variant.rule == Rule::kNone && !problem_.simpls;
  if (form == Form::kDual && !plain) return false;
  if (is_gpu(device)) return gpu_serves(form, variant, outputs);
  if (form == Form::kDual) return within_budget(problem_, 1, problem_.x.rows);
  if (form != Form::kGram) return form == Form::kData;
  return within_budget(problem_, problem_.starts_from_totals() ? 2 : real(plan.size() + 1),
                       problem_.x.cols);
}

FormCost PlsCosts::choose(Device device, const Variant& variant, Outputs outputs) const {
  if (device == Device::kScalar) return cost(device, Form::kDeflation, variant);
  if (serves(device, problem_.form, variant, outputs)) return cost(device, problem_.form, variant);
  FormCost best;
  double least = std::numeric_limits<double>::infinity();
  for (const Form form : {Form::kData, Form::kGram, Form::kDual}) {
    const FormCost own = cost(device, form, variant);
    const double pass =
        gpu.streams && is_gpu(device) ? kGpuOperationsPerSentByte * 8 * real(problem_.x.size()) : 0;
    const double share = own.variant + pass * own.variant_passes +
                         (own.setup + pass * own.setup_passes) / real(problem_.expected_variants);
    if (share < least && serves(device, form, variant, outputs)) {
      least = share;
      best = own;
    }
  }
  return best;
}

FormCost PlsCosts::cost(Device device, Form form, const Variant& variant) const {
  const double k = real(variant.width());
  if (!is_gpu(device)) return cpu_cost(form, k, variant.base != nullptr);
  FormCost own = gpu_cost(form, k);
  if (gpu.streams) count_passes(own);
  return own;
}

// The factors were measured on one core. Most exceed the count of operations for want of bandwidth.
FormCost PlsCosts::cpu_cost(Form form, double k, bool has_base) const {
  const double n = real(problem_.x.rows);
  const double p = real(problem_.x.cols);
  const double a = real(problem_.components);
  const double splits = real(problem_.plan.size());
  const double moments = reading_cost(n * p) * n * p;
  const double testing = test_rows_ * k * (a + 1) * real(problem_.responses);
  const auto recursion = [&](double length) { return splits * a * (1.5 * a * length + 2000); };

  if (form == Form::kGram) {
    const bool totals = problem_.starts_from_totals();
    const bool kept = keeps_fold_grams(problem_);
    const double matrices = totals ? (kept ? real(std::ssize(problem_.plan.folds())) : 1) : splits;
    const bool shared = has_base && k > real(kWidestNarrowFit);
    const double gathers =
        (kept ? std::max(parts_, splits) : splits) / (shared || problem_.lists_most_rows ? 16 : 1);
    const double downdates = totals && !kept ? 4 * (splits * n - train_rows_) * k * a : 0;
    const double products =
        (shared ? 0.8 : std::max(0.8, reading_cost(k * k / 2) / 3)) * a * splits;
    // Matrices beyond the caches lie in fresh pages.
    const double storing = std::max(8.0, 2 * reading_cost(matrices * p * p / 2)) * matrices * p * p;
    return {form, moments + products_cost(totals ? n : train_rows_, p) + storing,
            (products + 6 * gathers) * k * k + downdates + testing + recursion(k)};
  }
  if (form == Form::kDual) {
    const double kernels = problem_.autoscale_x ? splits : 1;
    const double steps = splits * a * real(problem_.responses);
    // Splits that test nothing are there for their models, which take a product with X.
    const double models = test_rows_ == 0 ? splits * (2.5 * a + 15) * n * k : 0;
    const double passes = std::max(0.9, kernels / splits * reading_cost(n * n / 2) / 2);
    const bool derived =
        (has_base && keeps_base_kernels(problem_)) || keeps_interval_kernels(problem_);
    return {form, moments,
            kernels * ((derived ? 0 : products_cost(k, n)) + 8 * n * n) + passes * steps * n * n +
                models + 3 * recursion(n)};
  }
  if (form == Form::kDeflation) return {form, 0, 40 * train_rows_ * k * (a + 1) + 10 * testing};
  // Streamed splits share each reading of the rows.
  const double passes = std::max(4.0, reading_cost(train_rows_ / splits * k) / splits);
  return {form, moments, passes * train_rows_ * k * (a + 1) + testing + 2 * recursion(k)};
}

}  // namespace overtone
