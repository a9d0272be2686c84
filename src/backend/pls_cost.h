#pragma once

#include "backend/pls_problem.h"
#include "overtone/context.h"

namespace overtone {

/// Work, in the multiply-adds that the device could do at its peak rate in the same time.
struct FormCost {
  Form form = Form::kData;
  /// Paid once for the problem.
  double setup = 0;
  /// Paid for a variant on all the splits.
  double variant = 0;
  /// On a GPU, in each call.
  double launches = 0;
  /// On a GPU, the parts of `setup` and `variant` that are arithmetic. The rest is memory traffic.
  double setup_arithmetic = 0;
  double variant_arithmetic = 0;
  /// How often X travels to a GPU: for the problem, and for each variant.
  double setup_passes = 1;
  double variant_passes = 0;
};

/// Of the GPU on which the counts were measured: the multiply-adds it could do while moving a byte.
inline constexpr double kGpuOperationsPerByte = 10;

/// Likewise, while a byte crosses the bus.
inline constexpr double kGpuOperationsPerSentByte = 800;

/// Whether X leaves a GPU room for the fits. If not, it passes through in slabs.
inline bool stays_on_gpu(MatrixView x, Index memory_bytes) {
  return x.size() * Index{sizeof(double)} <= memory_bytes / 4 * 3;
}

/// What a GPU offers besides the Data form, and whether X must pass through it in slabs.
struct GpuForms {
  bool gram = true;
  bool dual = true;
  bool streams = false;

  bool differs_from(const GpuForms& other) const {
    return gram != other.gram || dual != other.dual || streams != other.streams;
  }
};

/// Counts the operations of each form. It sees a problem's shape, and never a batch's contents.
class PlsCosts {
 public:
  explicit PlsCosts(const PlsProblem& problem);

  /// The problem's own choice of form if the device can serve it, else the cheapest.
  FormCost choose(Device device, const Variant& variant, Outputs outputs) const;
  FormCost cost(Device device, Form form, const Variant& variant) const;

  /// Set once the GPU is known.
  GpuForms gpu;

  /// Whether the CPU keeps a Gram matrix for each fold. If not, fits take held-out rows off the
  /// total one by one.
  static bool keeps_fold_grams(const PlsProblem& problem);
  /// Whether the CPU copies the folds into panels, to test fits on.
  static bool packs_folds(const PlsProblem& problem);

  /// Whether the CPU keeps XX' of each interval, so that a union's is their sum.
  static bool keeps_interval_kernels(const PlsProblem& problem);
  /// Whether the CPU keeps XX' of a base, and corrects it for each variant near that.
  static bool keeps_base_kernels(const PlsProblem& problem);

 private:
  bool serves(Device device, Form form, const Variant& variant, Outputs outputs) const;
  FormCost cpu_cost(Form form, double k, bool has_base) const;
  bool gpu_serves(Form form, const Variant& variant, Outputs outputs) const;
  FormCost gpu_cost(Form form, double k) const;
  void count_passes(FormCost& cost) const;

  const PlsProblem& problem_;
  // Totals over the splits.
  double train_rows_ = 0;
  double test_rows_ = 0;
  double parts_ = 0;
};

/// The CPU copies a fit's training rows if they make at most this many values, and streams them
/// from the caller's matrix otherwise.
inline constexpr Index kLargestCopiedFit = Index{1} << 17;
/// Up to this width, the CPU runs fits of the Gram form side by side in its lanes.
inline constexpr Index kWidestNarrowFit = 64;

/// Enough fits to fill a GPU, and few enough that it soon has some to start on.
inline constexpr Index kGpuGroupFits = 6000;
/// The GPU's Dual form pads the rows to one of two lengths.
inline constexpr Index kShortGpuDual = 80;
inline constexpr Index kLongGpuDual = 128;
inline constexpr Index kMostGpuDualComponents = 24;
inline Index gpu_dual_length(Index rows) {
  return rows <= kShortGpuDual ? kShortGpuDual : kLongGpuDual;
}

}  // namespace overtone
